import { type CallContext, given, SLOT_GRANTED } from "@troupe/machines";
import {
  type Call,
  type ClearedCall,
  callOf,
  messageOf,
  type Outcome,
  type Plan,
  type TaskState,
  taskOf,
} from "@troupe/protocol";
import { filter, fromEvent, lastValueFrom, map, of, take, takeUntil, tap } from "rxjs";
import { judgeResult } from "../delivery/result.ts";
import { snapshotBefore, snapshotIgnored, takeCheckpoint, trySaveCheckpoint } from "../folders/checkpoints.ts";
import { outcomeWithHooks, planWithHooks } from "../hooks/around-calls.ts";
import { refusalByMode } from "../hooks/tool-rules.ts";
import { usesOf } from "../hooks/tool-uses.ts";
import { crash, modeOf, type RunContext } from "../run/context.ts";
import { decidedOutcome } from "./decision.ts";
import { locateCall, outcomeOf } from "./host.ts";
import { switchMode } from "./switch-mode.ts";
import { findUnseenLoss } from "./unseen-loss.ts";

const failed = (text: string): Outcome => ({ status: "error", text });

/** A read can be done before its reply is journalled, and has to wait for that. False if the reply was given up. */
export async function replyRecorded(run: RunContext, task: TaskState, { call }: CallContext, abandoned: AbortSignal) {
  if (!callOf(task, call.id) && !abandoned.aborted) {
    const recorded$ = run.log.recorded$.pipe(
      filter(() => callOf(task, call.id) !== undefined),
      take(1),
      takeUntil(fromEvent(abandoned, "abort")),
    );
    await lastValueFrom(recorded$, { defaultValue: undefined });
  }
  return !abandoned.aborted;
}

/** A command that follows such an edit would test, build or commit the wrong files. */
function failedEditBefore({ host }: RunContext, { reply }: TaskState, callId: string) {
  const calls = reply?.calls ?? [];
  return calls
    .slice(
      0,
      calls.findIndex(({ call }) => call.id === callId),
    )
    .find(({ call, outcome }) => host.editsFiles(call.name) && outcome?.status !== "ok");
}

export async function planCall(
  run: RunContext,
  task: TaskState,
  context: CallContext,
  abandoned: AbortSignal,
): Promise<Plan> {
  const { call } = context;
  const decided = decidedOutcome(run, task, call.id);
  if (decided) return { step: "refuse", outcome: decided };
  const edit = run.host.startsProcess(call.name) && failedEditBefore(run, task, call.id);
  if (edit) {
    const text = `Not run, because ${edit.call.name} failed earlier in this reply, and the files are not as you meant them. Mend that, then send this again.`;
    return { step: "refuse", outcome: failed(text) };
  }
  const planAgain = () => planByRules(run, task, asHooked(task, call));
  const isRecorded = () => replyRecorded(run, task, context, abandoned);
  const plan = await planWithHooks(run, task, asHooked(task, call), await planAgain(), { isRecorded, planAgain });
  const mishap = task.reply?.calls.find(({ outcome }) => outcome && outcome.status !== "ok");
  if (plan.step !== "complete") return plan;
  if (!mishap) return judgeResult(run, task, call, plan);
  const text = `Not completed: you wrote this result before you saw that ${mishap.call.name} did not succeed.`;
  return { step: "refuse", outcome: failed(text) };
}

const asHooked = (task: TaskState, call: Call): Call => ({
  ...call,
  args: callOf(task, call.id)?.hooked?.args ?? call.args,
});

async function planByRules(run: RunContext, task: TaskState, call: Call): Promise<Plan> {
  const plan = await locateCall(run, task, call).then(
    (placed) => run.host.plan(placed),
    (error): Plan => ({ step: "refuse", outcome: failed(messageOf(error)) }),
  );
  const mode = modeOf(run.project, task.mode);
  // A workflow's mode is only the default of its agents.
  if (mode.toolRules && !task.workflow && (plan.step === "run" || plan.step === "delegate")) {
    const uses = usesOf(run, task, call, plan.step === "run" ? plan.writes : []);
    const text = await refusalByMode(mode, uses, run.folders.of(task.id));
    if (text) return { step: "refuse", outcome: { status: "denied", text } };
  }
  const loss = await findUnseenLoss(run, task, call, plan);
  return loss ? { step: "refuse", outcome: failed(loss) } : plan;
}

export const commandSlot = ({ host, commandSlots, config }: RunContext, _: TaskState, { call }: CallContext) =>
  (host.startsProcess(call.name) ? commandSlots.take(config.maxCommands) : of(undefined)).pipe(map(() => SLOT_GRANTED));

export async function declareIntent(run: RunContext, task: TaskState, { call, plan }: CallContext) {
  const writes = plan?.step === "run" ? plan.writes : undefined;
  const usesFolder = run.host.usesFolder(call.name);
  const snapshot = usesFolder ? await snapshotBefore(run, task.id, writes) : undefined;
  const ignored = snapshot && !writes?.length ? await snapshotIgnored(run, task.id, snapshot) : undefined;
  const refused = decidedOutcome(run, task, call.id);
  if (refused) return refused;
  run.log.record({
    type: "call.started",
    taskId: task.id,
    callId: call.id,
    writes,
    snapshot,
    ...(ignored && { ignored }),
  });
  await run.log.commit({ sync: true });
  return undefined;
}

async function clearedCall(run: RunContext, task: TaskState, { call, approved }: CallContext): Promise<ClearedCall> {
  return {
    ...(await locateCall(run, task, asHooked(task, call))),
    approved,
    writes: callOf(task, call.id)?.intent?.writes,
  };
}

export async function runCall(run: RunContext, task: TaskState, context: CallContext, abandoned: AbortSignal) {
  const { host, feed, stops } = run;
  const cleared = await clearedCall(run, task, context);
  const show = (text: string) => feed.delta({ type: "output.delta", taskId: task.id, callId: context.call.id, text });
  const work = (signal: AbortSignal) =>
    outcomeOf(host.run(cleared, signal).pipe(tap((event) => event.type === "output" && show(event.text))));
  const running = () => stops.during(task.id, work, abandoned);
  // A file tool says what it writes, so after a crash its files speak for themselves.
  return task.unsaved && !task.isolation && !cleared.writes?.length ? run.folders.heartbeat.during(running) : running();
}

export const recoverCall = async (
  run: RunContext,
  task: TaskState,
  context: CallContext,
): Promise<Outcome | undefined> => run.host.recover(await clearedCall(run, task, context));

export async function settleCall(
  run: RunContext,
  task: TaskState,
  context: CallContext,
  abandoned: AbortSignal,
): Promise<void> {
  if (!(await replyRecorded(run, task, context, abandoned))) return;
  // A read has no intent, so it can be refused until here. The model then never sees what it found.
  const decided = () => decidedOutcome(run, task, context.call.id);
  // Before the checkpoint, which then holds what a hook such as a formatter changes.
  const hasRun = context.plan?.step !== "refuse" && !decided();
  const result = hasRun ? await outcomeWithHooks(run, task, context.call.id, given(context.outcome)) : context.outcome;
  const outcome = decided() ?? given(result);
  const problem = outcome.mode && switchMode(run, task, outcome.mode);
  const settled = problem ? failed(problem) : outcome;
  // A root in a copy may go on elsewhere, with only its snapshots. So none of its results is stored without one.
  const needsSnapshot = context.kind !== "read" && taskOf(run.state, run.state.rootId).isolation;
  const saved = needsSnapshot ? await takeCheckpoint(run, task).catch((error) => crash(run, error)) : undefined;
  run.log.record({ type: "call.settled", taskId: task.id, callId: context.call.id, outcome: settled });
  for (const event of saved ?? []) run.log.record(event);
  // A read that is lost is simply repeated.
  if (context.kind === "read") return;
  await run.log.commit();
  await trySaveCheckpoint(run, task).catch((error) => crash(run, error));
}
