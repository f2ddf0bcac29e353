import type { TaskState } from "@troupe/protocol";
import type { IdleTree } from "./idle-tree.ts";

/** Gives each open call a result, so that the model decides afresh and nothing runs a second time unasked. */
export function closeOpenCalls({ log }: IdleTree, { id: taskId, reply }: TaskState): void {
  const text =
    "The user took the task back to a point before this call had a result. Call again if it is still needed.";
  for (const { call, outcome } of reply?.calls ?? []) {
    if (!outcome)
      log.record({ type: "call.settled", taskId, callId: call.id, outcome: { status: "interrupted", text } });
  }
}

/** Takes the root's conversation back. Children that were still at work end, since no call waits for them any more. */
export function rewind(idle: IdleTree, root: TaskState, to: number): void {
  const { state, log } = idle;
  log.record({ type: "task.rewound", taskId: root.id, to });
  closeOpenCalls(idle, root);
  for (const task of state.tasks.values()) {
    if (task === root || task.ending) continue;
    closeOpenCalls(idle, task);
    log.record({ type: "task.ended", taskId: task.id, status: "interrupted", error: "The user took the task back." });
  }
}
