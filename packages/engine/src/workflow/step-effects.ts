// What the tool executor's states do for a workflow's step, where that differs from a model's call.
import { type CallContext, type CallInput, given, SLOT_GRANTED, type StopEvent } from "@troupe/machines";
import {
  callFor,
  folderOwner,
  messageOf,
  type Outcome,
  type Plan,
  startsAgent,
  stepOf,
  type TaskState,
  taskOf,
  UsageError,
} from "@troupe/protocol";
import { fromEvent, map, merge, type Observable, switchMap } from "rxjs";
import * as calls from "../calls/call.ts";
import { decidedOutcome } from "../calls/decision.ts";
import { locateCall } from "../calls/host.ts";
import { snapshotForChildren, spawn } from "../children/spawn.ts";
import { screenCommand } from "../hooks/around-calls.ts";
import type { RunContext } from "../run/context.ts";
import { agentSpec } from "./agent-spec.ts";
import { runningStepsOf } from "./running-steps.ts";

const runningOf = (task: TaskState, { call }: CallInput) => runningStepsOf(task).get(call.id);

const DELEGATE = { step: "delegate", delegation: {} } as const;

export function stepStops(run: RunContext, task: TaskState, context: CallInput): Observable<StopEvent> {
  const cancelled$ = fromEvent(runningOf(task, context).cancellation.signal, "abort");
  return merge(run.stops.of(task.id), cancelled$.pipe(map((): StopEvent => ({ type: "stop", kind: "cancel" }))));
}

async function plan(run: RunContext, task: TaskState, context: CallContext, abandoned: AbortSignal): Promise<Plan> {
  const { step } = runningOf(task, context);
  if (step.kind === "sh") return calls.planCall(run, task, context, abandoned);
  const decided = decidedOutcome(run, task, context.call.id);
  if (decided) return { step: "refuse", outcome: decided };
  if (step.kind === "ask") {
    return { step: "ask", question: { reason: "question", question: step.question, suggestions: [] } };
  }
  const command = startsAgent(step) ? step.options.verify : undefined;
  if (command === undefined) return DELEGATE;
  const call = callFor(context.call.id, { kind: "sh", command });
  const allowed = await screenCommand(run, task, call, await run.host.plan(await locateCall(run, task, call)));
  if (allowed.step !== "run") return allowed;
  const { approval } = allowed;
  return {
    ...DELEGATE,
    approval: approval && { ...approval, why: `It is verified with: ${command}\n${approval.why}` },
  };
}

/** A task has one checkout on a worker, so there its commands take turns. */
function slot(run: RunContext, task: TaskState, context: CallContext) {
  const slot$ = calls.commandSlot(run, task, context);
  if (!run.hostSetsUp) return slot$;
  return run.folders.mergeLock.hold(`${task.id} on a worker`).pipe(
    switchMap(() => slot$),
    map(() => SLOT_GRANTED),
  );
}

/** Commands overlap with each other and with merges, so the snapshots around them are taken in turn with those. */
const inTurn = <Result>({ state, folders }: RunContext, task: TaskState, work: () => Promise<Result>) =>
  folders.mergeLock.run(work, folderOwner(state, task.id).id);

const declareIntent = (run: RunContext, task: TaskState, context: CallContext) =>
  inTurn(run, task, () => calls.declareIntent(run, task, context));

async function run(run: RunContext, task: TaskState, context: CallContext): Promise<Outcome> {
  const { signal } = runningOf(task, context).cancellation;
  return calls.runCall(run, task, context, signal);
}

async function openChild(run: RunContext, task: TaskState, context: CallContext): Promise<Outcome | undefined> {
  const { state, step, isAlone, cancellation } = runningOf(task, context);
  const { id: callId } = state.call;
  try {
    if (step.kind === "accept") return acceptDraft(run, task, callId, step);
    if (!startsAgent(step)) throw new Error(`The step ${callId} has no agent.`);
    const spec = await agentSpec(run, task, step);
    const start = spec.hold || !isAlone || run.state.review ? await snapshotForChildren(run, task) : undefined;
    if (cancellation.signal.aborted) return { status: "interrupted", text: "It was cancelled before it began." };
    const refused = decidedOutcome(run, task, callId);
    if (!refused) spawn(run, task, callId, { ...spec, ...start, ordinal: state.ordinal, callId });
    return refused;
  } catch (error) {
    return { status: error instanceof UsageError ? "invalid" : "error", text: messageOf(error) };
  }
}

/** A merge is the draft's own delivery, so a conflict goes back to its agent. Shipping follows when the step ends. */
function acceptDraft(
  run: RunContext,
  task: TaskState,
  callId: string,
  { draft: taskId, branch }: { draft: string; branch?: string },
): Outcome | undefined {
  if (!task.childIds.includes(taskId)) throw new UsageError(`${taskId} is no draft of this workflow.`);
  if (taskOf(run.state, taskId).ending?.result === undefined) {
    return { status: "error", text: `${taskId} has no finished work to accept.` };
  }
  if (branch !== undefined) return { status: "ok", text: `The work of ${taskId} is to go on ${branch}.` };
  return void spawn(run, task, callId, { taskId, callId });
}

async function childOutcome(run: RunContext, task: TaskState, { call }: CallContext) {
  const { ending } = taskOf(run.state, given(stepOf(task, call.id).childId));
  if (!ending) return undefined;
  return { status: ending.status === "completed" ? "ok" : "error", text: ending.error ?? ending.result ?? "" } as const;
}

async function settle(run: RunContext, task: TaskState, context: CallContext, abandoned: AbortSignal) {
  const { call, outcome } = context;
  if (stepOf(task, call.id).intent) return inTurn(run, task, () => calls.settleCall(run, task, context, abandoned));
  // It needs no commit: if it is lost, it follows again from what the journal has.
  run.log.record({ type: "call.settled", taskId: task.id, callId: call.id, outcome: given(outcome) });
}

export const stepEffects = { plan, slot, declareIntent, run, openChild, childOutcome, settle };
