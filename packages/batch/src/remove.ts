import {
  listKept,
  parsed,
  type Removal,
  RemoveInput,
  type RemoveOptions,
  removeTree,
  type SharedServices,
} from "@troupe/engine";
import { UsageError } from "@troupe/protocol";
import { flatten } from "@troupe/view";
import { openStore } from "@troupe/workspace";
import { type BatchBackend, ownerOf } from "./backend.ts";
import { Ledger } from "./ledger.ts";
import { isLive, lockBatch, runningError } from "./records.ts";
import { hasSucceeded, type StoredRow } from "./row.ts";

/** Whether a row may have work that is neither in its workspace nor on a branch. */
async function hasUnmergedWork({ journal }: BatchBackend, row: StoredRow): Promise<boolean> {
  const isDelivered = row.merge === "applied" || row.merge === "unchanged" || (hasSucceeded(row) && row.shipped);
  if (row.changes && !isDelivered) return true;
  // The row knows nothing of what its task did before a kill, or when it was resumed by itself, or of its subtasks' work.
  const tree = await journal.find(row.taskId);
  if (!tree) return false;
  const { summary } = tree;
  if (!summary || row.status === "running" || summary.usage.requests > row.usage.requests) return true;
  return flatten(summary).some((task) => task !== summary && (task.unmerged || (!row.ended && task.checkpoints > 0)));
}

async function lossesOf({ home }: SharedServices, backend: BatchBackend, ledger: Ledger) {
  const losses: Omit<Removal, "removed"> = { unmerged: [], ignored: [] };
  for await (const row of ledger) {
    if (await hasUnmergedWork(backend, row)) losses.unmerged.push(row.id);
    losses.ignored.push(...listKept(home, row.taskId));
  }
  return losses;
}

export async function removeBatch(
  services: SharedServices,
  backend: BatchBackend,
  id: string,
  input: RemoveOptions = {},
): Promise<Removal> {
  const { force, dryRun } = parsed(RemoveInput, input);
  const ledger = new Ledger(backend.store, id);
  const { bases, landing } = await ledger.record();
  if (await isLive(backend, id)) throw runningError(id);
  if (landing) throw new UsageError(`The batch ${id} was cut off while it changed your files. Retry it to mend that.`);
  if (dryRun) return { removed: false, ...(await lossesOf(services, backend, ledger)) };
  const lock = await lockBatch(backend, id);
  try {
    const losses = await lossesOf(services, backend, ledger);
    if (!force && losses.unmerged.length + losses.ignored.length > 0) return { removed: false, ...losses };
    for await (const { taskId, workspace, homes } of ledger) {
      if (homes.length > 0) await removeTree(services, taskId, workspace);
    }
    // The record goes first: a batch whose snapshots are gone could not be run again.
    await backend.store.remove(id);
    for (const workspace of Object.keys(bases)) {
      await openStore({ home: services.home, workspace, env: services.env }).drop(ownerOf(id));
    }
    return { removed: true, ...losses };
  } finally {
    await lock.release();
  }
}
