import { setTimeout as sleep } from "node:timers/promises";
import { findSecrets, type SharedServices } from "@troupe/engine";
import { type Lease, UsageError } from "@troupe/protocol";
import { hashOf } from "@troupe/workspace";
import type { BatchBackend } from "./backend.ts";
import { Ledger } from "./ledger.ts";
import { html } from "./report/html.ts";
import { writeReports } from "./report/write.ts";
import type { StoredRow } from "./row.ts";
import { withTotalUsage } from "./row.ts";
import type { BatchSummary } from "./summary.ts";
import { summariseBatch } from "./summary.ts";
import { upgradeRows } from "./upgrade.ts";

/**
 * A batch's coordinator holds the lease on a tree that never gets an event. The journal lists no such tree, and frees
 * its id when the holder dies, which is all that a lock needs.
 */
const lockIdOf = (batchId: string): string => `batch-lock-${hashOf(batchId).slice(0, 32)}`;

/** In Redis, the lock of a process that was killed takes some seconds to lapse. */
const LAPSE_MS = 10_000;

export async function lockBatch({ journal, remote }: BatchBackend, batchId: string): Promise<Lease> {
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

export const isLive = async (backend: BatchBackend, batchId: string): Promise<boolean> =>
  (await backend.journal.find(lockIdOf(batchId)))?.held || backend.isBusy(batchId);

export async function summaryOf(ledger: Ledger, live: boolean): Promise<BatchSummary> {
  const [record, tally] = await Promise.all([ledger.record(), ledger.tally()]);
  return summariseBatch(ledger.id, record, tally, { live });
}

/** Asked first whether it is live: a run that ends between the two questions must not look killed. */
export async function currentSummary(backend: BatchBackend, batchId: string): Promise<BatchSummary> {
  const ledger = new Ledger(backend.store, batchId);
  await upgradeRows(ledger, backend.journal);
  return summaryOf(ledger, await isLive(backend, batchId));
}

/** A row of a batch that was killed is still stored as running. */
export function rowAsShown(row: StoredRow, batch: BatchSummary): StoredRow {
  if (row.status !== "running" || batch.status === "running") return withTotalUsage(row);
  return withTotalUsage({ ...row, status: row.waiting.length > 0 ? "blocked" : "interrupted" });
}

export async function patchOf(backend: BatchBackend, row: StoredRow): Promise<Uint8Array> {
  if (!row.changes || row.head === undefined) return new Uint8Array();
  const store = await backend.fetchSnapshots(row);
  const from = row.ownBase ?? row.base;
  // A patch is made to be committed, and ignored files must not be.
  const paths = (await store.ignoredChanges(from, row.head)).map(({ path }) => path);
  const head = paths.length > 0 ? await store.pick(row.head, { owner: row.taskId, from, paths }) : row.head;
  return store.patch(from, head, row.prefix);
}

const shownRows = (backend: BatchBackend, summary: BatchSummary): AsyncIterable<StoredRow> => ({
  async *[Symbol.asyncIterator]() {
    for await (const row of new Ledger(backend.store, summary.id)) yield rowAsShown(row, summary);
  },
});

/** A report gets passed around, so the patches in it are masked. Those in `patches/` have to apply. */
const maskFor = ({ env }: SharedServices) => findSecrets(env, {}, []).masker.redact;

export function report(services: SharedServices, backend: BatchBackend, summary: BatchSummary, out: string) {
  const rows = shownRows(backend, summary);
  return writeReports(out, { summary, rows, patchOf: (row) => patchOf(backend, row), mask: maskFor(services) });
}

export function reportPage(services: SharedServices, backend: BatchBackend, summary: BatchSummary) {
  const mask = maskFor(services);
  const shown = async (row: StoredRow) => mask(new TextDecoder().decode(await patchOf(backend, row)));
  return html(summary, shownRows(backend, summary), shown);
}
