import { type FolderUpdate, parentIdOf, type TaskState } from "@troupe/protocol";
import type { Applied } from "@troupe/workspace";
import type { RunContext } from "../run/context.ts";

type Scope = Pick<RunContext, "folders" | "log" | "state">;

/** Intent, effect, result. The folder changes whole or not at all, and not at all where someone else has changed it. */
export async function updateFolder(scope: Scope, task: TaskState, planned: FolderUpdate): Promise<Applied> {
  scope.log.record({ type: "move.planned", taskId: task.id, move: planned });
  await scope.log.commit({ sync: true });
  return finishUpdate(scope, task);
}

/** If it throws, the move stays planned, and the next run tries it again. */
export async function finishUpdate({ folders, log, state }: Scope, task: TaskState): Promise<Applied> {
  if (!task.update) return { applied: true };
  const { kind } = task.update;
  const isOwn = kind === "catch_up" || kind === "arrive";
  const target = isOwn ? task.id : ((kind === "land" ? parentIdOf(task.id) : undefined) ?? state.rootId);
  const result: Applied = folders.exists(target)
    ? await folders.store.apply(folders.of(target).root, task.update)
    : { applied: false, blocked: [] };
  log.record({ type: "move.ended", taskId: task.id, applied: result.applied });
  await log.commit();
  return result;
}
