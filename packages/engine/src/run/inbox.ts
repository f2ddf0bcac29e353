// A person's commands reach a tree through its inbox. The process that runs the tree turns them into events, in order.
import {
  applyEvent,
  awaitsPerson,
  type CallState,
  type Command,
  callOf,
  type Decision,
  type EventDraft,
  type InboxEntry,
  openReviewOf,
  type TaskState,
  type TreeState,
  taskOf,
} from "@troupe/protocol";
import type { RunContext } from "./context.ts";

const DECIDED = { approve: "approved", deny: "refused", answer: "answered" };

const isAlways = (decision: Decision) => decision.type === "approve" && decision.always;
const prefixesOf = ({ ask }: CallState) => (ask?.reason === "approval" ? ask.prefixes : undefined);
const isPlainEdit = ({ ask }: CallState) => ask?.reason === "approval" && ask.isPlainEdit;

/** Gives the reason if the command can have no effect on the tree in this state. */
export function whyRejected(command: Command, state: TreeState): string | undefined {
  const task = state.tasks.get(command.taskId);
  if (!task) return `There is no task with the id ${command.taskId}.`;
  if (command.type === "cancel") return task.ending && `There is nothing to cancel: ${task.id} has ended.`;
  if (command.type === "message") {
    if (task.workflow) return `${task.id} is a workflow, which reads no messages. Tell one of its agents instead.`;
    const remedy = `Tell ${state.rootId} instead, which can have it continued.`;
    const isOver = (task.ending || task.cancelled) && task.id !== state.rootId;
    return isOver ? `The subtask ${task.id} has ended. ${remedy}` : undefined;
  }
  if (isReview(command, state)) return whyReviewRejected(command, task);
  const call = callOf(task, command.callId);
  const subject = `call ${command.callId} of ${task.id}`;
  if (call?.decision) return `That came too late: the ${subject} has been ${DECIDED[call.decision.type]} already.`;
  if (call ? call.ask && !awaitsPerson(call) : task.callIds.has(command.callId)) {
    return `That came too late: the ${subject} is no longer waiting for a person.`;
  }
  if (!call?.ask) return `The ${subject} is not waiting for a person.`;
  const { type } = command.decision;
  if (call.ask.reason === "approval" && type === "answer") return "That call needs an approval, not an answer.";
  if (call.ask.reason === "question" && type === "approve") return "That call needs an answer, not an approval.";
  if (isAlways(command.decision) && !isPlainEdit(call) && !prefixesOf(call))
    return "No prefix covers that call: approve it once.";
  return undefined;
}

type Decide = Extract<Command, { type: "decide" }>;

const isReview = ({ taskId, callId }: Decide, state: TreeState): boolean =>
  callId.startsWith("review-") && !taskOf(state, taskId).callIds.has(callId);

function whyReviewRejected({ callId, decision }: Decide, task: TaskState): string | undefined {
  const made = task.review?.reviewId === callId && task.review.decision;
  if (made) return `That came too late: the work of ${task.id} has been ${DECIDED[made.type]} already.`;
  if (openReviewOf(task)?.reviewId !== callId) {
    return `That came too late: ${task.id} no longer offers the work that was shown.`;
  }
  const fits = decision.type !== "answer" && !isAlways(decision);
  return fits ? undefined : "A review takes an approval, or a refusal with or without a reason.";
}

/** Cancelling a root only interrupts its run, so that alone has no event. */
function eventFor(command: Command, state: TreeState): EventDraft | undefined {
  if (command.type === "message") return { ...command, type: "message.queued" };
  if (command.type === "decide" && isReview(command, state)) {
    return { type: "review.decided", taskId: command.taskId, reviewId: command.callId, decision: command.decision };
  }
  if (command.type === "decide") return { ...command, type: "call.decided" };
  return command.taskId === state.rootId ? undefined : { type: "task.cancelled", taskId: command.taskId };
}

/** Changes `state` to what it will be once these commands are read. It must not be the state of a running tree. */
export function previewCommands(state: TreeState, entries: readonly InboxEntry[]): TreeState {
  for (const { command } of entries) {
    const event = whyRejected(command, state) ? undefined : eventFor(command, state);
    if (event) applyEvent(state, { ...event, seq: state.seq, at: state.lastEventAt });
  }
  return state;
}

/** Gives a command its effect. The tree may have moved on since it was sent, so it is checked again. */
export function readCommand({ state, log, feed }: RunContext, { seq, command }: InboxEntry): void {
  const rejected = whyRejected(command, state);
  const event = rejected ? undefined : eventFor(command, state);
  if (event) log.record(event);
  const text = command.type === "message" ? ` The message was: ${command.text}` : "";
  if (rejected) feed.warn(state.rootId, `A ${command.type} command had no effect. ${rejected}${text}`);
  log.record({ type: "inbox.read", taskId: state.rootId, through: seq, rejected });
}

/** For a command that arrives while the tasks are running, and so has to wake or stop them. */
export function readLiveCommand(run: RunContext, entry: InboxEntry): void {
  const { command } = entry;
  readCommand(run, entry);
  if (command.type === "decide" && command.decision.type === "approve") approveCovered(run);
  if (command.type !== "cancel") return;
  if (command.taskId === run.state.rootId) run.stops.halt({ status: "interrupted" });
  else run.stops.recheck();
}

/** Approves the other waiting calls that the newly allowed prefixes, host or edits cover. */
function approveCovered({ state, log }: RunContext): void {
  for (const { id: taskId, reply } of state.tasks.values()) {
    for (const waiting of reply?.calls.filter(awaitsPerson) ?? []) {
      if (!isCovered(waiting, state)) continue;
      log.record({ type: "call.decided", taskId, callId: waiting.call.id, decision: { type: "approve" } });
    }
  }
}

function isCovered(call: CallState, { allowedCommands, approvedHosts, allowsEdits = false }: TreeState): boolean {
  if (call.hooked?.permission === "ask") return false;
  if (isPlainEdit(call)) return allowsEdits;
  const host = call.ask?.reason === "approval" && call.ask.host;
  if (host) return approvedHosts.includes(host);
  return prefixesOf(call)?.every((prefix) => allowedCommands.includes(prefix)) ?? false;
}
