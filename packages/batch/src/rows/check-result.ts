import type { SharedServices } from "@troupe/engine";
import { withIdleTree } from "@troupe/engine";
import { type Summary, taskOf } from "@troupe/protocol";

/** Ends a completed task as failed, so that it shows as failed wherever tasks are shown. */
export function recordFailedCheck(services: SharedServices, taskId: string, error: string): Promise<void> {
  return withIdleTree(services, taskId, async ({ log }) => {
    log.record({ type: "task.ended", taskId, status: "failed", error });
  });
}

/** If only its check failed the task, completes it again, so that its work is checked anew without a request. */
export async function clearFailedCheck(services: SharedServices, { id: taskId, status }: Summary): Promise<void> {
  if (status !== "failed") return;
  await withIdleTree(services, taskId, async ({ log, state }) => {
    // A task that fails in any other way was reopened after it last completed.
    const before = taskOf(state, taskId).past.at(-2);
    if (before?.type !== "task.ended" || before.status !== "completed") return;
    log.record({ type: "task.ended", taskId, status: "completed", result: before.result });
  });
}
