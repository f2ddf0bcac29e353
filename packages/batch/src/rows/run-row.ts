import { copyFolder, keepUnsaved } from "@troupe/engine";
import { messageOf, UsageError } from "@troupe/protocol";
import { exhaustMap, interval } from "rxjs";
import type { Ledger } from "../ledger.ts";
import { INTERRUPTED, type StoredRow } from "../row.ts";
import { Claim } from "./claim.ts";
import { findStop } from "./limits.ts";
import { buildOnNeeds, NeedsConflictError } from "./needed-work.ts";
import { judge, saveWork, unresolved } from "./outcome.ts";
import { type RowRun, runTask } from "./task.ts";

const WATCH_MS = 500;

type RowServices = Pick<RowRun, "engine" | "services" | "project" | "resultType" | "publish" | "fetch" | "warn">;

/** Provides a row with its project and services, here or in a worker's checkout, for as long as `work` takes. */
export type RowEnvironment = (row: StoredRow, work: (rowServices: RowServices) => Promise<void>) => Promise<void>;

interface Signals extends Pick<RowRun, "signal" | "handOver"> {
  /** The caller will try again, so an error rejects rather than fail the row. */
  retried?: boolean;
}

/** Runs a row until its task ends or stops, from wherever an earlier run left it. Gives the row as it is then, if it was due. */
export async function runRow(environment: RowEnvironment, ledger: Ledger, rowId: string, signals: Signals) {
  if ((await findStop(ledger)) || (await ledger.isCancelled(rowId))) {
    return ledger.update(rowId, (row) => (row?.status === "running" ? { ...row, ...INTERRUPTED } : undefined));
  }
  const claim = await Claim.take(ledger, rowId);
  if (!claim) return undefined;

  const interruption = new AbortController();
  const signal = AbortSignal.any([signals.signal, interruption.signal]);
  const isStopped = async () =>
    (await ledger.runState()).stop?.status === "interrupted" || (await ledger.isCancelled(rowId)) || claim.isLost();
  const watch = interval(WATCH_MS)
    .pipe(exhaustMap(isStopped))
    .subscribe({ next: (stopped) => stopped && interruption.abort(), error: () => interruption.abort() });
  const [startedAt, earlierMs] = [performance.now(), claim.row.durationMs];
  const end = async (outcome: Partial<StoredRow>, { isRetried = false } = {}) => {
    const isHandedOn = outcome.status === "interrupted" && (signals.handOver?.aborted || isRetried);
    const ending = claim.row.onto === undefined || isHandedOn ? outcome : unresolved(claim.row, outcome);
    const durationMs = earlierMs + Math.round(performance.now() - startedAt);
    await claim.save({ outage: false, waiting: [], ...ending, durationMs });
    if (outcome.status !== "interrupted") await ledger.announceEnd(rowId);
  };

  try {
    await environment(claim.row, (rowServices) => work(rowServices, claim, { ...signals, signal }, end));
  } catch (error) {
    // The row has its outcome, and only tidying up failed.
    if (claim.row.status !== "running") return claim.row;
    // Such as a worker without a key: every other row would meet the same.
    const pauses = error instanceof UsageError;
    const isRetried = signals.retried && !pauses && !(error instanceof NeedsConflictError);
    const resumable = pauses || signal.aborted || isRetried;
    const status = resumable ? "interrupted" : "failed";
    await end({ status, error: signal.aborted ? null : messageOf(error) }, { isRetried });
    if (pauses) await ledger.stop({ status: "paused", error: error.message });
    else if (isRetried) throw error;
  } finally {
    watch.unsubscribe();
  }
  return claim.row;
}

async function work(
  rowServices: RowServices,
  claim: Claim,
  signals: Signals,
  end: (outcome: Partial<StoredRow>) => Promise<void>,
) {
  const { services, warn } = rowServices;
  const { home } = services;
  const { taskId, homes } = claim.row;
  const { config } = await claim.ledger.runState();
  const row = { ...rowServices, ...signals, claim, config };
  await buildOnNeeds(row);
  await claim.save({ homes: [...new Set([...homes, home])] });
  const run = await runTask(row);
  const { store } = await saveWork(row, run);
  const outcome = await judge(row, run);
  await end(outcome);
  // A row that will go on keeps its copy, with all that no snapshot holds. But not on a worker: it may go on elsewhere.
  const goesOn = outcome.status === "interrupted" || outcome.status === "blocked";
  if (!goesOn || rowServices.publish) {
    const kept = await keepUnsaved({ store, home }, taskId, claim.row.head ?? claim.row.base);
    if (kept) warn(kept);
    await store.removeCopy(copyFolder(home, taskId)).catch((error) => warn(messageOf(error)));
  }
}
