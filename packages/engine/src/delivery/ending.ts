import type { Ending, MergeVerdict, Proposal } from "@troupe/machines";
import { type CallState, type Mistake, type Outcome, type TaskState, taskOf } from "@troupe/protocol";
import { childOutcome, inParentPaths } from "../children/new-task.ts";
import { dropCopy } from "../folders/copies.ts";
import type { RunContext } from "../run/context.ts";
import { land } from "./steps.ts";

/** How often a child's completion goes back to it before it fails. */
const MAX_RETURNS = 2;

const MISTAKES: Record<Mistake, string> = {
  no_tool: "called no tool",
  call_as_text: "wrote a call as text",
  invalid: "made only invalid calls",
  repeat: "repeated a call and got the same result",
  cut_short: "was cut off by the output limit",
};

function answer({ log }: RunContext, task: TaskState, callId: string | undefined, outcome: Outcome): void {
  if (callId !== undefined) log.record({ type: "call.settled", taskId: task.id, callId, outcome });
}

export async function merge(run: RunContext, task: TaskState, { callId }: Proposal): Promise<MergeVerdict> {
  // A message keeps the task open, and unfinished work is not merged.
  if (task.queued.length > 0) return { status: "landed" };
  await run.host.release(task.id);
  const landing = await land(run, task);
  if (landing.status !== "objection") return { status: landing.status === "landed" ? "landed" : "returned" };

  const { text } = landing;
  if ((task.isolation?.returns ?? 0) >= MAX_RETURNS) return { status: "failed", problem: text };
  run.log.record({ type: "merge.returned", taskId: task.id, text });
  answer(run, task, callId, { status: "error", text });
  await run.log.commit();
  return { status: "returned" };
}

export async function complete(run: RunContext, task: TaskState, { result, callId }: Proposal): Promise<void> {
  if (task.queued.length === 0) {
    await run.host.release(task.id);
    await dropCopy(run, task, { merged: true });
  }
  if (task.queued.length > 0) {
    answer(run, task, callId, { status: "ok", text: "A message has come. Deal with it, then complete again." });
  } else {
    answer(run, task, callId, { status: "ok", text: "Your result was delivered." });
    closeCalls(run, task, () => ({ status: "interrupted", text: "The task had already completed." }));
    run.log.record({
      type: "task.ended",
      taskId: task.id,
      status: "completed",
      result: inParentPaths(run, task, result),
    });
  }
  await run.log.commit();
}

/** Ends a task without a result. Its children have ended, unless an earlier run left them halted. */
export async function end(run: RunContext, task: TaskState, ending: Ending): Promise<void> {
  for (const { call, childId, outcome } of task.reply?.calls ?? []) {
    if (childId === undefined || outcome) continue;
    const child = taskOf(run.state, childId);
    if (!child.ending) await end(run, child, { reason: "cancelled" });
    const told = await childOutcome(run, child);
    if (told) answer(run, task, call.id, told);
  }
  await run.host.release(task.id);
  await dropCopy(run, task, { merged: false });

  const error = errorOf(ending);
  closeCalls(run, task, ({ intent }) => ({
    status: ending.reason === "unmerged" ? "error" : "interrupted",
    text: intent ? `${error} The outcome of this call is unknown.` : error,
  }));
  if (task.opening && task.queued.length > 0) {
    const texts = task.queued.map(({ text }) => text).join("\n");
    run.feed.warn(task.id, `${task.id} ended before it read this, and gets it if it is continued: ${texts}`);
  }
  const status = ending.reason === "cancelled" ? "interrupted" : "failed";
  run.log.record({ type: "task.ended", taskId: task.id, status, error });
  await run.log.commit();
}

function errorOf(ending: Ending): string {
  if (ending.reason === "cancelled") return "The user cancelled this subtask.";
  if (ending.reason === "mistakes")
    return `Three replies in a row got nowhere. The last one ${MISTAKES[ending.mistake]}.`;
  return ending.message;
}

/** Every call gets a result, so that the conversation can go on if the task is reopened. */
function closeCalls(run: RunContext, task: TaskState, outcomeOf: (state: CallState) => Outcome): void {
  for (const state of task.reply?.calls ?? []) {
    if (!state.outcome) answer(run, task, state.call.id, outcomeOf(state));
  }
}
