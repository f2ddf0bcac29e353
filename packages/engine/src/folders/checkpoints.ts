import { folderOwner, type PlannedWrite, type TaskState } from "@troupe/protocol";
import { SnapshotRefusedError } from "@troupe/workspace";
import type { RunContext } from "../run/context.ts";
import { changedAfterCrash, changedByOthers } from "./authorship.ts";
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

/** The ignored files that a command is about to have in its reach, if it runs in the user's own folder. */
export async function snapshotIgnored({ folders, state, hostSetsUp }: RunContext, taskId: string, besides: string) {
  // A copy and a worker deliver their changes to ignored files, and what those replace is stored then.
  if (hostSetsUp || folderOwner(state, taskId).isolation) return undefined;
  return folders.store.snapshotIgnored(folders.of(taskId).root, { owner: state.rootId, besides });
}

/** The events that say what a change has led to. */
export async function takeCheckpoint(scope: Scope, task: TaskState, { afterCrash = false } = {}) {
  const { id: taskId, unsaved } = task;
  if (!unsaved) return [];
  const { before, after: snapshot } = await spanOf(scope, taskId, unsaved);
  const repository = await takeRepository(scope, taskId, snapshot);
  // Nobody else works in a copy.
  const isShared = snapshot !== before && !folderOwner(scope.state, taskId).isolation;
  const left = isShared ? await (afterCrash ? changedAfterCrash : changedByOthers)(scope, task, before, snapshot) : [];
  const details = { ...(before !== unsaved.before && { before }), ...(left.length > 0 && { left }) };
  return [...(repository ? [repository] : []), { type: "checkpoint.saved", taskId, snapshot, ...details } as const];
}

async function spanOf({ folders, state }: Scope, taskId: string, start: { before: string; ignored?: string }) {
  const { before, ignored } = start;
  if (!folders.exists(taskId)) return { before, after: before };
  const span = { before, after: await folders.snapshot(taskId, { alongside: [before] }) };
  if (!ignored || !(await folders.store.has(ignored))) return span;
  return folders.store.withReplaced(span, { owner: state.rootId, folder: folders.of(taskId).root, ignored });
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
