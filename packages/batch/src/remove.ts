import type { SharedServices } from "@troupe/engine";
import { removeTree } from "@troupe/engine";
import { UsageError } from "@troupe/protocol";
import { openStore } from "@troupe/workspace";
import { type BatchBackend, ownerOf } from "./backend.ts";
import { Ledger } from "./ledger.ts";
import { isLive, lockBatch, runningError } from "./records.ts";

export async function removeBatch(services: SharedServices, backend: BatchBackend, id: string): Promise<void> {
  const ledger = new Ledger(backend.store, id);
  const { bases, landing } = await ledger.record();
  if (await isLive(backend, id)) throw runningError(id);
  if (landing) throw new UsageError(`The batch ${id} was cut off while it changed your files. Retry it to mend that.`);
  const lock = await lockBatch(backend, id);
  try {
    for await (const { taskId, workspace, homes } of ledger) {
      if (homes.length > 0) await removeTree(services, taskId, workspace);
    }
    // The record goes first: a batch whose snapshots are gone could not be run again.
    await backend.store.remove(id);
    for (const workspace of Object.keys(bases)) {
      await openStore({ home: services.home, workspace, env: services.env }).drop(ownerOf(id));
    }
  } finally {
    await lock.release();
  }
}
