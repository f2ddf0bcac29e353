import { setTimeout as sleep } from "node:timers/promises";
import { type BatchSummary, Ledger, type StoredRow, summariseBatch, withTotalUsage, writeReports } from "@troupe/batch";
import { type Lease, UsageError } from "@troupe/protocol";
import { hashOf } from "@troupe/workspace";
import type { Site } from "./site.ts";

/**
 * A batch's coordinator holds the lease on a tree that never gets an event. The journal lists no such tree, and frees
 * its id when the holder dies, which is all that a lock needs.
 */
const lockIdOf = (batchId: string): string => `batch-lock-${hashOf(batchId).slice(0, 32)}`;

/** In Redis, the lock of a process that was killed takes some seconds to lapse. */
const LAPSE_MS = 10_000;

export async function lockBatch({ journal, remote }: Site, batchId: string): Promise<Lease> {
  const deadline = performance.now() + (remote ? LAPSE_MS : 0);
  for (;;) {
    try {
      return await journal.create(lockIdOf(batchId));
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      if (performance.now() >= deadline) throw runningError(batchId);
      await sleep(200);
    }
  }
}

export const runningError = (batchId: string): UsageError =>
  new UsageError(`The batch ${batchId} is running. Cancel it or let it finish first.`);

export const isLive = async (site: Site, batchId: string): Promise<boolean> =>
  (await site.journal.find(lockIdOf(batchId)))?.held || site.isBusy(batchId);

export async function summaryOf(ledger: Ledger, live: boolean): Promise<BatchSummary> {
  const [head, tally] = await Promise.all([ledger.head(), ledger.tally()]);
  return summariseBatch(ledger.id, head, tally, { live });
}

/** Asked first whether it is live: a run that ends between the two questions must not look killed. */
export const currentSummary = async (site: Site, batchId: string): Promise<BatchSummary> =>
  summaryOf(new Ledger(site.store, batchId), await isLive(site, batchId));

export const asItStands = (row: StoredRow, { status }: BatchSummary): StoredRow =>
  withTotalUsage(row.status === "running" && status !== "running" ? { ...row, status: "interrupted" } : row);

export async function patchOf(site: Site, row: StoredRow): Promise<Uint8Array> {
  if (!row.changes || row.head === undefined) return new Uint8Array();
  return (await site.snapshotsOf(row)).patch(row.base, row.head, row.prefix);
}

export function report(site: Site, summary: BatchSummary, out: string): Promise<void> {
  const rows = {
    async *[Symbol.asyncIterator]() {
      for await (const row of new Ledger(site.store, summary.id)) yield asItStands(row, summary);
    },
  };
  return writeReports(out, { summary, rows, patchOf: (row) => patchOf(site, row) });
}
