import type { Env, Project } from "@troupe/project";
import type { UserCommand } from "@troupe/protocol";
import { isLockfile, type ManifestChange, planInstalls, type SnapshotStore } from "@troupe/workspace";

export interface InstallTarget {
  project: Project;
  env: Env;
  store: SnapshotStore;
  folder: string;
  /** The folder's files. */
  snapshot: string;
  /** Runs a command in the folder. Gives how it failed, if it did. */
  run(command: UserCommand): Promise<string | undefined>;
  warn(message: string): void;
}

/** A failed setup leaves a folder that may still serve, so it is a warning. */
export async function runSetup({ project, run, warn }: InstallTarget): Promise<void> {
  const { setup: command } = project.settings;
  const failure = command && (await run({ command }));
  if (failure) warn(setupNotice(command, failure));
}

export const setupNotice = (command: string, failure: string): string =>
  `The project's setup command, \`${command}\`, ${failure}`;

/** Makes a folder's dependencies fit its changed manifests: with `setup`, or else with the project's package manager. */
export async function updateDependencies(target: InstallTarget, changes: readonly ManifestChange[]): Promise<void> {
  const { project, env, store, folder, snapshot, warn } = target;
  if (project.settings.setup) return changes.some(({ path }) => isLockfile(path)) ? runSetup(target) : undefined;

  const isProjectFile = async (path: string) => (await store.read(snapshot, path)) !== null;
  const installs = await planInstalls(changes, { folder, env, trusted: project.trusted, isProjectFile });
  for (const { run: command, untrusted } of installs) {
    const failure = command && (await target.run(command));
    if (failure) warn(`The dependencies have changed, but \`${command.shown}\` ${failure}`);
    else if (untrusted && command) {
      warn(
        `Installed the new dependencies, but ran no install script or build, since the project is not trusted. If one is needed: ${untrusted}`,
      );
    } else if (untrusted) {
      warn(
        `The dependencies have changed. Installing them would run code of a project that is not trusted. To do so: ${untrusted}`,
      );
    }
  }
}

export const tooLargeNotice = (path: string): string =>
  `Copies lack the ignored ${path}, which is over 1 GiB or 100,000 files. To copy it, name it in .worktreeinclude.`;
