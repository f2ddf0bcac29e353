import { type Ending, given, type TaskContext } from "@troupe/machines";
import { type CallState, failureOf, type Mistake, type Outcome, type TaskState, taskOf } from "@troupe/protocol";
import { childOutcome } from "../children/outcome.ts";
import { dropCopy, saveAndDropCopy } from "../folders/copies.ts";
import type { RunContext } from "../run/context.ts";
import { finalResult } from "./result.ts";

const MISTAKES: Record<Mistake, string> = {
  empty: "gave an empty reply",
  no_tool: "called no tool",
  call_as_text: "wrote a call as text",
  invalid: "made only invalid calls",
  repeat: "repeated a call and got the same result",
  cut_short: "was cut off by the output limit",
};

/** A result in plain text has no call to answer. */
export function answerCall({ log }: RunContext, task: TaskState, callId: string | undefined, outcome: Outcome): void {
  if (callId !== undefined) log.record({ type: "call.settled", taskId: task.id, callId, outcome });
}

/** Ends a task whose work is delivered or held, unless a message has come for it. */
export async function complete(
  run: RunContext,
  task: TaskState,
  { proposal }: Pick<TaskContext, "proposal">,
): Promise<void> {
  const { result, callId } = given(proposal);
  if (task.queued.length === 0) {
    await run.host.release(task.id);
    if (task.isolation) await dropCopy(run, task, task.isolation.head);
  }
  if (task.queued.length > 0) {
    answerCall(run, task, callId, { status: "ok", text: "A message has come. Deal with it, then complete again." });
  } else {
    answerCall(run, task, callId, { status: "ok", text: "Your result was delivered." });
    closeCalls(run, task, () => ({ status: "interrupted", text: "The task had already completed." }));
    run.log.record({ type: "task.ended", taskId: task.id, status: "completed", ...finalResult(run, task, result) });
  }
  await run.log.commit();
}

/** Ends a task that has failed or was cancelled. Its children have ended, unless an earlier run left them halted. */
export async function end(run: RunContext, task: TaskState, context: Pick<TaskContext, "ending" | "proposal">) {
  const ending = given(context.ending);
  for (const child of task.childIds.map((id) => taskOf(run.state, id))) {
    if (!child.ending) await end(run, child, { ending: { reason: "cancelled" } });
  }
  for (const { call, childId, outcome } of task.reply?.calls ?? []) {
    const told = childId !== undefined && !outcome && (await childOutcome(run, taskOf(run.state, childId)));
    if (told) answerCall(run, task, call.id, told);
  }
  await run.host.release(task.id);
  await saveAndDropCopy(run, task);

  const error = errorOf(task, ending);
  closeCalls(run, task, ({ intent }) => ({
    status: ending.reason === "undelivered" ? "error" : "interrupted",
    text: intent ? `${error} The outcome of this call is unknown.` : error,
  }));
  if (task.opening && task.queued.length > 0) {
    const texts = task.queued.map(({ text }) => text).join("\n");
    run.feed.warn(task.id, `${task.id} ended before it read this, and gets it if it is continued: ${texts}`);
  }
  const status = ending.reason === "cancelled" ? "interrupted" : ending.reason === "discarded" ? "cancelled" : "failed";
  // Work that only failed its check keeps its result, since it may yet pass another.
  const failure = ending.reason === "undelivered" && task.checks.last && failureOf(task.checks.last);
  const result = failure ? finalResult(run, task, given(context.proposal).result) : undefined;
  run.log.record({
    type: "task.ended",
    taskId: task.id,
    status,
    error: failure ? `The check ${failure}` : error,
    cause: ending.reason === "no_result" ? task.pendingFailure?.cause : undefined,
    ...result,
  });
  await run.log.commit();
}

function errorOf(task: TaskState, ending: Ending): string {
  if (ending.reason === "no_result") return given(task.pendingFailure).error;
  if (ending.reason === "cancelled") return "The user cancelled this subtask.";
  if (ending.reason === "discarded") return "The user reviewed its work, and discarded it.";
  if (ending.reason === "mistakes")
    return `Three replies in a row got nowhere. The last one ${MISTAKES[ending.mistake]}.`;
  return ending.message;
}

/** Every call gets a result, so that the conversation can go on if the task is reopened. */
function closeCalls(run: RunContext, task: TaskState, outcomeOf: (state: CallState) => Outcome): void {
  for (const state of task.reply?.calls ?? []) {
    if (!state.outcome) answerCall(run, task, state.call.id, outcomeOf(state));
  }
}
