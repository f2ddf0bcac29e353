import type { PlannedWrite, TaskState } from "@troupe/protocol";
import { SnapshotRefusedError } from "@troupe/workspace";
import type { RunContext } from "../run/context.ts";

type Scope = Pick<RunContext, "folders" | "log">;

/** The task's files before a change, or nothing if its folder is one that cannot be snapshotted. */
export async function snapshotBefore(run: RunContext, taskId: string, writes: readonly PlannedWrite[] = []) {
  const { folders, feed } = run;
  const { root, originals } = folders.of(taskId);
  const wasRefused = folders.refused.has(root);
  // Finding out again is slow. But a copy was fit when it was made, and has to be so again before it can merge.
  if (wasRefused && originals.length === 0) return undefined;
  const taken = await folders.trySnapshot(taskId, { include: writes.map(({ path }) => path) });
  if (typeof taken === "string") return taken;
  folders.refused.add(root);
  if (!wasRefused) feed.warn(taskId, `${taken.message} Changes here have no checkpoints, so they cannot be restored.`);
  return undefined;
}

export async function takeCheckpoint({ folders }: Scope, { id: taskId, unsaved }: TaskState) {
  if (!unsaved) return undefined;
  const { before } = unsaved;
  const snapshot = folders.exists(taskId) ? await folders.snapshot(taskId, { alongside: [before] }) : before;
  return { type: "checkpoint.saved", taskId, snapshot } as const;
}

export async function saveCheckpoint(scope: Scope, task: TaskState): Promise<void> {
  const saved = await takeCheckpoint(scope, task);
  if (saved) scope.log.record(saved);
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
