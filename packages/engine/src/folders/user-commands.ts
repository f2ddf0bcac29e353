import type { Span, TaskState } from "@troupe/protocol";
import { changedManifests } from "@troupe/workspace";
import type { RunContext } from "../run/context.ts";
import { folderToRun, targetOf } from "./dependencies.ts";
import { updateDependencies } from "./install.ts";
import { runJournalledCommand } from "./journalled-command.ts";

/** Runs one of the user's commands in the task's folder, once that has its dependencies. Gives how it failed, if it did. */
export const runUserCommand: typeof runJournalledCommand = async (run, task, ...command) => {
  await folderToRun(run, task.id);
  return runJournalledCommand(run, task, ...command);
};

/** After a merge has changed the task's folder, installs what its manifests now ask for. */
export async function setUpAfter(run: RunContext, task: TaskState, { before, after }: Span): Promise<void> {
  const { folders, project } = run;
  if (run.hostSetsUp) return;
  const changes = await changedManifests(folders.store, before, after);
  if (changes.length === 0) return;
  if (task.isolation && !folders.ready.has(task.id)) {
    // Its first command is preceded by `setup` in any case.
    if (project.settings.setup) return;
    await folderToRun(run, task.id);
  }
  const target = targetOf(run, task, after);
  await folders.dependencyLock.write(target.folder, () => updateDependencies(target, changes));
}
