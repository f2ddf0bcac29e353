import type { RunTask } from "@troupe/machines";
import { messageOf, type Summary, summarise, taskOf } from "@troupe/protocol";
import { lastValueFrom, Subscription } from "rxjs";
import { repairSnapshots } from "../folders/repair.ts";
import { recoverFolders } from "../folders/updates.ts";
import { endSession, startSession } from "../hooks/around-turns.ts";
import { onlySleeps } from "../workflow/running-steps.ts";
import { outOfTime } from "./budget.ts";
import { crash, type RunContext } from "./context.ts";
import { readCommand, readLiveCommand } from "./inbox.ts";

/** A longer timer would overflow, and fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Runs a tree until it ends or halts, and leaves nothing of it running. Never rejects. */
export async function supervise(run: RunContext, runTask: RunTask): Promise<Summary> {
  const { state, clock, feed, host, folders } = run;
  const watching = new Subscription();
  try {
    watching.add(readInbox(run));
    // The caller subscribes to the run's events as soon as it has the run.
    await new Promise<void>((resolve) => clock.setTimeout(resolve, 0));
    feed.open();
    watching.add(limitTime(run));
    await repairSnapshots(run);
    await recoverFolders(run);
    reopenRoot(run);
    await startSession(run);
    watching.add(haltAtRest(run));
    const { interactive, maxRetries } = run.config;
    await lastValueFrom(runTask({ taskId: state.rootId, interactive, maxRetries }), { defaultValue: undefined });
  } catch (error) {
    crash(run, error);
  }
  watching.unsubscribe();
  await endSession(run).catch((error) =>
    feed.warn(state.rootId, `A SessionEnd hook could not run: ${messageOf(error)}`),
  );
  // A task is released when it ends, but the root's last hook runs after that.
  const unreleased = [...state.tasks.values()].filter(({ id, ending }) => !ending || id === state.rootId);
  await Promise.allSettled(unreleased.map(({ id }) => host.release(id)));
  await Promise.allSettled([folders.idle(), run.close()]);
  const summary = await endRun(run);
  feed.close();
  return summary;
}

function readInbox(run: RunContext): Subscription {
  const { state, log, lease } = run;
  let isBacklog = true;
  const subscription = lease.inbox(state.inboxSeq).subscribe({
    next(entry) {
      // What came before this run finds nothing running. An interruption was meant for the run that it was sent to.
      (isBacklog ? readCommand : readLiveCommand)(run, entry);
      void log.commit();
    },
    error: (error) => crash(run, error),
  });
  isBacklog = false;
  return subscription;
}

function limitTime({ state, config, clock, stops }: RunContext): () => void {
  const seconds = config.budget.maxTimeSeconds;
  if (seconds === undefined) return () => {};
  const leftMs = Math.min(seconds * 1000 - state.runningMs, LONGEST_TIMER_MS);
  const halt = () => stops.halt(outOfTime(seconds));
  if (leftMs <= 0) halt();
  const timer = clock.setTimeout(halt, Math.max(0, leftMs));
  return () => clock.clearTimeout(timer);
}

function reopenRoot({ state, log }: RunContext): void {
  const { id: taskId, ending, queued } = taskOf(state, state.rootId);
  if (ending && (ending.status !== "completed" || queued.length > 0)) log.record({ type: "task.reopened", taskId });
}

/** When nothing can go on by itself, the run ends, unless it is one that waits for a person. */
const haltAtRest = ({ state, activity, stops, config }: RunContext): Subscription =>
  activity.rested$.subscribe(() => {
    if (stops.pause) stops.halt(stops.pause);
    else if (config.onAsk !== "wait" && !onlySleeps(state)) stops.halt({ status: "blocked" });
  });

async function endRun({ state, log, stops, lease }: RunContext): Promise<Summary> {
  const { rootId } = state;
  const { status, error } = taskOf(state, rootId).ending ?? stops.halted ?? { status: "interrupted" };
  log.record({ type: "run.ended", taskId: rootId, status: status === "cancelled" ? "interrupted" : status, error });
  const summary = summarise(state, rootId, { held: false });
  // A row's copy may be removed once its run has ended, and then only the journal says where its work is.
  const failure = await log.commit({ sync: taskOf(state, rootId).isolation?.hasCopy }).catch(messageOf);
  // A lease that cannot be given back lapses with this process.
  await lease.release(failure ? undefined : summary).catch(() => {});
  return failure ? { ...summary, status: "failed", error: failure } : summary;
}
