import type { TaskState } from "@troupe/protocol";
import type { RunContext } from "../run/context.ts";
import { nearestFolderAbove } from "./copies.ts";

/** If the store has lost snapshots that unfinished work builds on, that work goes on from the files on the disk. */
export async function repairSnapshots(run: RunContext): Promise<void> {
  const { state, folders, log } = run;
  for (const task of state.tasks.values()) {
    const { id: taskId, update, unsaved } = task;
    // Its delivery starts again, and finds whatever had arrived.
    if (update && !(await areWhole(run, update.from, update.to)))
      log.record({ type: "move.ended", taskId, applied: false });
    if (unsaved && !(await areWhole(run, unsaved.before)))
      log.record({ type: "checkpoint.saved", taskId, snapshot: unsaved.before });
    if (!task.ending || folders.exists(taskId)) await rebuildCopy(run, task);
  }
}

async function rebuildCopy(run: RunContext, { id: taskId, isolation }: TaskState): Promise<void> {
  if (!isolation) return;
  const { folders, log, feed } = run;
  if (await areWhole(run, isolation.base, isolation.head)) {
    if (folders.exists(taskId)) await folders.store.refillEmptied(folders.of(taskId).root, isolation.head);
    return;
  }
  const [owner, parent] = [run.state.rootId, nearestFolderAbove(run, taskId)];
  const continueFrom = ({ base, head }: { base: string; head: string }) => {
    log.record({ type: "copy.saved", taskId, head });
    if (base === isolation.base) return;
    // No file changes: the task only catches up with another base.
    log.record({ type: "move.planned", taskId, move: { kind: "catch_up", from: head, to: head, base } });
    log.record({ type: "move.ended", taskId, applied: true });
  };
  if (folders.exists(taskId)) {
    const { base } = isolation;
    const rebuilt = await folders.store.rebuild({
      owner,
      base,
      parent,
      copy: folders.of(taskId).root,
      written: [...run.state.written],
    });
    continueFrom(rebuilt);
    feed.warn(
      taskId,
      `The snapshot store has lost files. ${taskId} goes on from its copy, but its earlier checkpoints may be gone.`,
    );
  } else if (isolation.head === isolation.base) {
    const base = await folders.store.snapshot(parent, { owner });
    continueFrom({ base, head: base });
  }
}

async function areWhole({ folders }: RunContext, ...snapshots: string[]): Promise<boolean> {
  return (await Promise.all(snapshots.map((snapshot) => folders.store.has(snapshot)))).every(Boolean);
}
