import type { CallContext } from "@troupe/machines";
import { type ClearedCall, callOf, messageOf, type Outcome, type Plan, type TaskState, taskOf } from "@troupe/protocol";
import { filter, fromEvent, lastValueFrom, type Observable, of, take, takeUntil, tap } from "rxjs";
import { checkpointOf, saveCheckpointIfFit, snapshotBefore } from "../files/checkpoints.ts";
import { crash, type Tree } from "../tree/tree.ts";
import { decidedOutcome } from "./decision.ts";
import { outcomeOf, placeCall } from "./host.ts";
import { switchMode } from "./switch-mode.ts";
import { unseenLoss } from "./unseen-loss.ts";

const failed = (text: string): Outcome => ({ status: "error", text });

/** A read can be done before its reply is journalled, and has to wait for that. False if the reply was given up. */
export async function replyRecorded(tree: Tree, task: TaskState, { call }: CallContext, abandoned: AbortSignal) {
  if (!callOf(task, call.id) && !abandoned.aborted) {
    const recorded$ = tree.log.recorded$.pipe(
      filter(() => callOf(task, call.id) !== undefined),
      take(1),
      takeUntil(fromEvent(abandoned, "abort")),
    );
    await lastValueFrom(recorded$, { defaultValue: undefined });
  }
  return !abandoned.aborted;
}

export async function planCall(tree: Tree, task: TaskState, { call }: CallContext): Promise<Plan> {
  const decided = decidedOutcome(tree, task, call.id);
  if (decided) return { step: "refuse", outcome: decided };
  const plan = await placeCall(tree, task, call).then(
    (placed) => tree.host.plan(placed),
    (error): Plan => ({ step: "refuse", outcome: failed(messageOf(error)) }),
  );
  const loss = await unseenLoss(tree, task, call, plan);
  if (loss) return { step: "refuse", outcome: failed(loss) };
  const mishap = task.reply?.calls.find(({ outcome }) => outcome && outcome.status !== "ok");
  if (plan.step !== "complete" || !mishap) return plan;
  const text = `Not completed: you wrote this result before you saw that ${mishap.call.name} did not succeed.`;
  return { step: "refuse", outcome: failed(text) };
}

export const commandSlot = ({ host, commandSlots, config }: Tree, { call }: CallContext): Observable<unknown> =>
  host.startsProcess(call.name) ? commandSlots.take(config.maxCommands) : of(undefined);

export async function declareIntent(tree: Tree, task: TaskState, { call, plan }: CallContext) {
  const writes = plan?.step === "run" ? plan.writes : undefined;
  const usesFolder = tree.host.usesFolder(call.name);
  const snapshot = usesFolder ? await snapshotBefore(tree, task.id, writes) : undefined;
  const refused = decidedOutcome(tree, task, call.id);
  if (refused) return refused;
  tree.log.record({ type: "call.started", taskId: task.id, callId: call.id, writes, snapshot });
  await tree.log.commit({ sync: true });
  return undefined;
}

async function clearedCall(tree: Tree, task: TaskState, { call, approved }: CallContext): Promise<ClearedCall> {
  return { ...(await placeCall(tree, task, call)), approved, writes: callOf(task, call.id)?.intent?.writes };
}

export async function runCall(tree: Tree, task: TaskState, context: CallContext, abandoned: AbortSignal) {
  const { host, feed, stops } = tree;
  const cleared = await clearedCall(tree, task, context);
  const show = (text: string) => feed.delta({ type: "output.delta", taskId: task.id, callId: context.call.id, text });
  const run = (signal: AbortSignal) =>
    outcomeOf(host.run(cleared, signal).pipe(tap((event) => event.type === "output" && show(event.text))));
  return stops.during(task.id, run, abandoned);
}

export const recoverCall = async (tree: Tree, task: TaskState, context: CallContext): Promise<Outcome | undefined> =>
  tree.host.recover(await clearedCall(tree, task, context));

export async function settleCall(
  tree: Tree,
  task: TaskState,
  context: CallContext,
  result: Outcome,
  abandoned: AbortSignal,
): Promise<void> {
  if (!(await replyRecorded(tree, task, context, abandoned))) return;
  // A read has no intent, so it can be refused until here. The model then never sees what it found.
  const outcome = decidedOutcome(tree, task, context.call.id) ?? result;
  const problem = outcome.mode && switchMode(tree, task, outcome.mode);
  const settled = problem ? failed(problem) : outcome;
  // A batch's row may go on elsewhere, with only its snapshots. So none of its results is stored without one.
  const isRow = taskOf(tree.state, tree.state.rootId).isolation !== undefined;
  const saved =
    isRow && context.kind !== "read" ? await checkpointOf(tree, task).catch((error) => crash(tree, error)) : undefined;
  tree.log.record({ type: "call.settled", taskId: task.id, callId: context.call.id, outcome: settled });
  if (saved) tree.log.record(saved);
  // A read that is lost is simply repeated.
  if (context.kind === "read") return;
  await tree.log.commit();
  await saveCheckpointIfFit(tree, task).catch((error) => crash(tree, error));
}
