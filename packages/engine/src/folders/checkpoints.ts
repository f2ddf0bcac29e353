import { folderOwner, type PlannedWrite, type TaskState } from "@troupe/protocol";
import { SnapshotRefusedError } from "@troupe/workspace";
import type { RunContext } from "../run/context.ts";
import { changedAfterCrash, movedIntoView } from "./authorship.ts";
import { takeRepository } from "./repositories.ts";

type Scope = Pick<RunContext, "folders" | "log" | "state">;

/** The task's files before a change, or nothing if its folder is one that cannot be snapshotted. */
export async function snapshotBefore(run: RunContext, taskId: string, writes: readonly PlannedWrite[] = []) {
  const { folders, feed } = run;
  const { root, originals } = folders.of(taskId);
  const wasRefused = folders.refused.has(root);
  // Finding out again is slow. But a copy was fit when it was made, and has to be so again before it can merge.
  if (wasRefused && originals.length === 0) return undefined;
  folders.changeBegan.set(taskId, Date.now());
  const taken = await folders.trySnapshot(taskId, { include: writes.map(({ path }) => path) });
  if (typeof taken === "string") return taken;
  folders.refused.add(root);
  if (!wasRefused) feed.warn(taskId, `${taken.message} Changes here have no checkpoints, so they cannot be restored.`);
  return undefined;
}

/** The events that say what a change has led to. */
export async function takeCheckpoint(scope: Scope, task: TaskState, { afterCrash = false } = {}) {
  const { id: taskId, unsaved } = task;
  if (!unsaved) return [];
  const { folders } = scope;
  const { before } = unsaved;
  const snapshot = folders.exists(taskId) ? await folders.snapshot(taskId, { alongside: [before] }) : before;
  const repository = await takeRepository(scope, taskId, snapshot);
  // Nobody else works in a copy.
  const isShared = snapshot !== before && !folderOwner(scope.state, taskId).isolation;
  const left = isShared ? await (afterCrash ? changedAfterCrash : movedIntoView)(scope, task, before, snapshot) : [];
  const saved = { type: "checkpoint.saved", taskId, snapshot, ...(left.length > 0 && { left }) } as const;
  return [...(repository ? [repository] : []), saved];
}

export async function saveCheckpoint(scope: Scope, task: TaskState, options?: { afterCrash: boolean }): Promise<void> {
  for (const event of await takeCheckpoint(scope, task, options)) scope.log.record(event);
}

/** A call that leaves its folder unfit for a snapshot, as by a huge download, loses its checkpoint but not the task. */
export async function trySaveCheckpoint(run: RunContext, task: TaskState): Promise<void> {
  try {
    await saveCheckpoint(run, task);
  } catch (error) {
    if (!(error instanceof SnapshotRefusedError) || !task.unsaved) throw error;
    run.feed.warn(task.id, `${error.message} The last change has no checkpoint, so it cannot be restored.`);
    run.log.record({ type: "checkpoint.saved", taskId: task.id, snapshot: task.unsaved.before });
  }
}
