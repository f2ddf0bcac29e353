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

/** The task in whose folder the update is made. */
function targetOf({ rootId }: Scope["state"], task: TaskState, { kind }: FolderUpdate): string {
  if (kind === "catch_up" || kind === "arrive") return task.id;
  return kind === "land" ? (parentIdOf(task.id) ?? rootId) : rootId;
}

/** If it throws, the update stays planned, and the next run tries it again. */
export async function finishUpdate({ folders, log, state }: Scope, task: TaskState): Promise<string[] | undefined> {
  if (!task.update) return undefined;
  const target = targetOf(state, task, task.update);
  const blocked = folders.exists(target)
    ? blockedIn(await folders.store.apply(folders.of(target).root, task.update))
    : [];
  log.record({ type: "move.ended", taskId: task.id, applied: !blocked });
  await log.commit();
  return blocked;
}

export const blockedIn = (result: Applied): string[] | undefined => (result.applied ? undefined : result.blocked);

/** A landing that was cut off and cannot be finished may have changed some files, which the next merge will count on. */
async function saveTargetCopy({ folders, log, state }: Scope, target: string): Promise<void> {
  const { id: taskId, isolation } = folderOwner(state, target);
  if (!isolation || !folders.exists(taskId)) return;
  const head = await folders.trySnapshot(taskId, { alongside: [isolation.base] });
  if (typeof head === "string" && head !== isolation.head) log.record({ type: "copy.saved", taskId, head });
}

/** Finishes what an earlier run was doing to folders when it was killed, before anything else looks at them. */
export async function recoverFolders(scope: Scope): Promise<void> {
  for (const task of scope.state.tasks.values()) {
    const { update } = task;
    const blocked = await finishUpdate(scope, task);
    if (blocked && update?.kind === "land") await saveTargetCopy(scope, targetOf(scope.state, task, update));
    if (task.unsaved) await saveCheckpoint(scope, task, { afterCrash: true });
    const name = task.settingUp ? "setup" : task.verifying;
    if (!name) continue;
    await discardOutput(scope, task);
    scope.log.record({ type: "command.ended", taskId: task.id, name, exit: "aborted", output: "" });
  }
}
