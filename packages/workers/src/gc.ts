import { type BatchBackend, isLive, Ledger, lockBatch, ownerOf } from "@troupe/batch";
import type { GcItem, GcOptions } from "@troupe/engine";
import { GcInput, parsed } from "@troupe/engine";
import { type Journal, messageOf, UsageError } from "@troupe/protocol";
import type { Leftover } from "./calls/leftovers.ts";
import { deadQueuesIn, isRunOwner, runsIn } from "./calls/leftovers.ts";
import { SnapshotExchange } from "./exchange.ts";
import type { Broker } from "./redis/broker.ts";

type Verdict = Pick<GcItem, "kind" | "name" | "reason"> & { remove?(): Promise<unknown> };

/** Clears a Redis of what is over. Batches go only by name or by age, as tasks do on a machine. */
export async function gcRedis(broker: Broker, backend: BatchBackend, input: GcOptions): Promise<GcItem[]> {
  const options = parsed(GcInput, input);
  const exchange = new SnapshotExchange(broker);
  const items: GcItem[] = [];
  async function carryOut({ remove, ...item }: Verdict): Promise<void> {
    try {
      if (!options.dryRun) await remove?.();
      items.push({ ...item, outcome: remove ? "removed" : "kept" });
    } catch (error) {
      items.push({ ...item, outcome: "failed", reason: messageOf(error) });
    }
  }

  // Listed before the batches: whatever a batch adds meanwhile must not look like nobody's.
  const [owners, trees] = await Promise.all([exchange.owners(), backend.journal.list()]);
  const strays = new Set([...owners, ...trees.map(({ rootId }) => rootId)]);
  const ids = await backend.store.ids();
  const unknown = options.taskIds?.find((id) => !ids.includes(id));
  if (unknown !== undefined) throw new UsageError(`There is no batch with the id ${unknown} in ${broker.address}.`);

  for (const id of ids) {
    const names = [ownerOf(id)];
    for await (const { taskId } of new Ledger(backend.store, id)) names.push(taskId);
    for (const name of names) strays.delete(name);
    await carryOut(await judgeBatch({ backend, exchange }, id, names, options));
  }
  for (const run of await runsIn(broker)) await carryOut(judgeRun(run, options));
  for (const name of strays) {
    if (isRunOwner(name) || (await backend.journal.find(name))?.held) continue;
    const remove = () => forget(backend.journal, exchange, name);
    await carryOut({ kind: "task", name, reason: "it belongs to no batch", remove });
  }
  for (const queue of await deadQueuesIn(broker)) {
    await carryOut({ kind: "queue", ...queue, reason: "its worker is dead" });
  }
  return items;
}

async function judgeBatch(
  { backend, exchange }: { backend: BatchBackend; exchange: SnapshotExchange },
  name: string,
  names: readonly string[],
  options: GcOptions,
): Promise<Verdict> {
  const batch = { kind: "batch", name } as const;
  if (await isLive(backend, name)) return { ...batch, reason: "it is running" };
  const record = await new Ledger(backend.store, name).find();
  if (record?.landing) return { ...batch, reason: "a change to your files was cut off, which batch retry mends" };
  const isNamed = options.taskIds?.includes(name);
  if (!isNamed) {
    const times = await Promise.all(
      names.map(async (one) => (await backend.journal.find(one))?.summary?.updatedAt ?? 0),
    );
    const activeAt = times.reduce((a, b) => Math.max(a, b), record?.move?.at ?? record?.createdAt ?? 0);
    const isOld = Date.now() - activeAt > (options.olderThanMs ?? Number.POSITIVE_INFINITY);
    if (!isOld) return { ...batch, reason: "name it, or use --older-than" };
  }

  async function remove(): Promise<void> {
    const lock = await lockBatch(backend, name);
    try {
      // The record goes first: a batch whose snapshots are gone could not be run again.
      await backend.store.remove(name);
      for (const one of names) await forget(backend.journal, exchange, one);
    } finally {
      await lock.release();
    }
  }
  return { ...batch, reason: isNamed ? "as asked" : "it is old", remove };
}

function judgeRun({ name, state, remove }: Leftover, options: GcOptions): Verdict {
  const run = { kind: "run", name } as const;
  if (state === "running") return { ...run, reason: "it is running" };
  if (state === "over") return { ...run, reason: "its own machine has all of its work", remove };
  const reason = "a command's result waits for its task to be resumed";
  return options.force ? { ...run, reason, remove } : { ...run, reason };
}

async function forget(journal: Journal, exchange: SnapshotExchange, name: string): Promise<void> {
  if (await journal.find(name)) await journal.remove(name);
  await exchange.drop(name);
}
