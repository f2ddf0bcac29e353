import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import type { RunOptions } from "@troupe/engine";
import { findSecrets, resolveConfig, type Secrets } from "@troupe/engine";
import type { Env, Project } from "@troupe/project";
import { commandSetting } from "@troupe/tools";
import { openStore, runCommand, type SnapshotStore } from "@troupe/workspace";

interface Surroundings {
  project: Project;
  home: string;
  env: Env;
  options: RunOptions;
  signal: AbortSignal;
  warn(message: string): void;
}

/** A copy of a workspace in which the batch itself runs commands. */
export class Copy {
  readonly store: SnapshotStore;
  readonly #folder: string;
  readonly #owner: string;
  readonly #surroundings: Surroundings;
  readonly #secrets: Secrets;

  constructor(folder: string, owner: string, surroundings: Surroundings) {
    const { project, home, env, options } = surroundings;
    this.#secrets = findSecrets(env, project.settings, [options.apiKeyEnv]);
    this.store = openStore({ home, workspace: project.root, env: this.#secrets.commandEnv });
    this.#folder = folder;
    this.#owner = owner;
    this.#surroundings = surroundings;
  }

  /** Makes the copy if there is none, and otherwise undoes whatever has happened there since the snapshot. */
  async show(snapshot: string): Promise<void> {
    const { project } = this.#surroundings;
    if (existsSync(this.#folder)) {
      const from = await this.store.snapshot(this.#folder, { owner: this.#owner, alongside: [snapshot] });
      await this.store.apply(this.#folder, { from, to: snapshot });
      return;
    }
    await this.store.createCopy({ from: project.root, snapshot, to: this.#folder });
    await this.setUp();
  }

  async setUp(): Promise<void> {
    const { project, signal, warn } = this.#surroundings;
    const { setup } = project.settings;
    const problem = setup && (await this.run(setup));
    // A setup that was cut short has to run again.
    if (signal.aborted) await this.remove();
    else if (problem) warn(`The project's setup command, \`${setup}\`, ${problem}`);
  }

  /** Gives how the command failed, if it did. */
  async run(command: string, variables: Record<string, string> = {}): Promise<string | undefined> {
    const { project, options, signal } = this.#surroundings;
    const folder = { root: this.#folder, originals: [project.root] };
    const { policy } = resolveConfig(options, project, {});
    const { commandEnv, masker } = this.#secrets;
    const scratch = await mkdtemp(`${this.#folder}.scratch-`);
    const { exit, output } = await commandSetting(folder, policy, scratch, commandEnv)
      .then(({ env, launcher }) =>
        runCommand(command, { cwd: this.#folder, env: { ...env, ...variables }, launcher, masker, signal }),
      )
      .finally(() => rm(scratch, { recursive: true, force: true }));
    if (exit === 0) return undefined;
    const ending = typeof exit === "number" ? `exited with code ${exit}` : `was stopped (${exit})`;
    return masker.redact(output.trim() ? `${ending}:\n${output.trimEnd()}` : `${ending}.`);
  }

  masksIn(output: string | undefined): string[] {
    return this.#secrets.masker.masksIn(output);
  }

  remove(): Promise<void> {
    return this.store.removeCopy(this.#folder);
  }
}
