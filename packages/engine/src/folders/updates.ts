import { type FolderUpdate, folderOwner, parentIdOf, type TaskState } from "@troupe/protocol";
import type { Applied } from "@troupe/workspace";
import type { RunContext } from "../run/context.ts";
import { saveCheckpoint } from "./checkpoints.ts";
import { discardOutput } from "./journalled-command.ts";

type Scope = Pick<RunContext, "folders" | "log" | "state">;

/**
 * Intent, effect, result. The folder changes whole or not at all, and not at all where someone else has changed it:
 * then this gives the paths that were in the way.
 */
export async function updateFolder(scope: Scope, task: TaskState, update: FolderUpdate): Promise<string[] | undefined> {
  scope.log.record({ type: "move.planned", taskId: task.id, move: update });
  await scope.log.commit({ sync: true });
  return finishUpdate(scope, task);
}

/** If it throws, the update stays planned, and the next run tries it again. */
export async function finishUpdate({ folders, log, state }: Scope, task: TaskState): Promise<string[] | undefined> {
  if (!task.update) return undefined;
  const { kind } = task.update;
  const isOwn = kind === "catch_up" || kind === "arrive";
  const target = isOwn ? task.id : ((kind === "land" ? parentIdOf(task.id) : undefined) ?? state.rootId);
  const blocked = folders.exists(target)
    ? blockedIn(await folders.store.apply(folders.of(target).root, task.update))
    : [];
  log.record({ type: "move.ended", taskId: task.id, applied: !blocked });
  await log.commit();
  return blocked;
}

export const blockedIn = (result: Applied): string[] | undefined => (result.applied ? undefined : result.blocked);

/** A landing that was cut off and cannot be finished may have changed some files, which the next merge will count on. */
async function saveTargetCopy({ folders, log, state }: Scope, task: TaskState): Promise<void> {
  const { id: taskId, isolation } = folderOwner(state, parentIdOf(task.id) ?? state.rootId);
  if (!isolation || !folders.exists(taskId)) return;
  const head = await folders.trySnapshot(taskId, { alongside: [isolation.base] });
  if (typeof head === "string" && head !== isolation.head) log.record({ type: "copy.saved", taskId, head });
}

/** Finishes what an earlier run was doing to folders when it was killed, before anything else looks at them. */
export async function recoverFolders(scope: Scope): Promise<void> {
  for (const task of scope.state.tasks.values()) {
    const isLanding = task.update?.kind === "land";
    if ((await finishUpdate(scope, task)) && isLanding) await saveTargetCopy(scope, task);
    if (task.unsaved) await saveCheckpoint(scope, task, { afterCrash: true });
    const name = task.settingUp ? "setup" : task.verifying;
    if (!name) continue;
    await discardOutput(scope, task);
    scope.log.record({ type: "command.ended", taskId: task.id, name, exit: "aborted", output: "" });
  }
}
