// How a row goes on once a person has decided what it waited for.
import { setTimeout as sleep } from "node:timers/promises";
import { foldTree, rootIdOf } from "@troupe/protocol";
import type { BatchRun, RowRef } from "./api.ts";
import { type BatchBackend, batchIdOf } from "./backend.ts";
import { Ledger } from "./ledger.ts";
import { isLive } from "./records.ts";
import { PENDING, type StoredRow } from "./row.ts";

const POLL_MS = 200;

export async function findOpenRow({ journal, store }: BatchBackend, taskId: string): Promise<RowRef | undefined> {
  const rootId = rootIdOf(taskId);
  const tree = await journal.find(rootId);
  const root = tree && (tree.summary ?? foldTree(rootId, await journal.read(rootId)).tasks.get(rootId));
  const batchId = batchIdOf(root?.partOf);
  if (batchId === undefined) return undefined;
  const row = await new Ledger(store, batchId).rowOfTask(rootId);
  // Someone may have resumed the task by itself, outside its batch.
  return !row || row.ended || (tree?.held && row.status !== "running") ? undefined : { batchId, rowId: row.id };
}

/** A running row's record belongs to whoever runs it. */
function withoutWaits(row: StoredRow | undefined): StoredRow | undefined {
  if (!row || row.status === "running") return undefined;
  return row.status === "blocked" ? { ...row, ...PENDING } : { ...row, waiting: [] };
}

/** Hands the row to the batch's run. If there is none, or once that has ended without it, `start` begins one. */
export async function continueRow(
  backend: BatchBackend,
  { batchId, rowId }: RowRef,
  start: (row: StoredRow) => Promise<BatchRun>,
): Promise<BatchRun | undefined> {
  const ledger = new Ledger(backend.store, batchId);
  await ledger.update(rowId, withoutWaits);
  for (; ; await sleep(POLL_MS)) {
    const live = await isLive(backend, batchId);
    const row = await ledger.row(rowId);
    if (!row || row.ended) return undefined;
    if (live) {
      // A row that stopped while it resolved a conflict counts as completed, and goes on only when it is applied.
      if (row.status !== "completed" && (await backend.wake(ledger, rowId))) return undefined;
      continue;
    }
    try {
      return await start(row);
    } catch (error) {
      if (!(await isLive(backend, batchId))) throw error;
    }
  }
}
