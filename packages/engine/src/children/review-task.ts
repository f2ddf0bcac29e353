// What a model can do with finished work: see its diff, and accept or discard the work that it holds.
import {
  isHeld,
  MAX_RESULT_CHARS,
  type Outcome,
  type Plan,
  type TaskState,
  taskOf,
  UsageError,
} from "@troupe/protocol";
import type { RunContext } from "../run/context.ts";
import { diffForModel } from "./diff.ts";
import { spawn } from "./spawn.ts";

/** Those that the task has yet to decide about. A workflow may leave its drafts as they are. */
export const heldChildren = ({ state }: RunContext, { childIds, workflow }: TaskState): string[] =>
  workflow ? [] : childIds.filter((id) => isHeld(taskOf(state, id)));

/** Gives no outcome for `accept`, because the call then waits for the child, to which a conflict would go back. */
export async function reviewTask(
  run: RunContext,
  task: TaskState,
  callId: string,
  { taskId = run.state.rootId, decision, path }: Extract<Plan, { step: "review" }>,
): Promise<Outcome | undefined> {
  if (decision === "diff") {
    const author = run.state.tasks.get(taskId);
    if (!author) throw new UsageError(`There is no task ${taskId}.`);
    return { status: "ok", text: await diffForModel(run, author, { path, chars: MAX_RESULT_CHARS }) };
  }
  const held = heldChildren(run, task);
  if (!held.includes(taskId)) {
    throw new UsageError(`You hold no work of ${taskId}. You hold that of: ${held.join(", ") || "no subtask"}.`);
  }
  if (decision === "accept") return void spawn(run, task, callId, { taskId, callId });
  run.log.record({ type: "task.ended", taskId, status: "cancelled", error: `${task.id} discarded its work.` });
  return { status: "ok", text: `The work of ${taskId} is discarded.` };
}
