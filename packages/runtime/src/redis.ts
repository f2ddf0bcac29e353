import { createEngine } from "@troupe/engine";
import { rootIdOf, UsageError } from "@troupe/protocol";
import { Broker, gcRedis, openRedisJournal, redisBackend, SnapshotExchange, snapshotsIn } from "@troupe/workers";
import { openStore } from "@troupe/workspace";
import type { Runtime, RuntimeOptions } from "./api.ts";
import { runtimeOver } from "./runtime.ts";

/** A runtime for the batches in a Redis, and for looking at their rows' tasks. */
export async function connectRuntime(options: RuntimeOptions, redis: NonNullable<RuntimeOptions["redis"]>) {
  const broker = await Broker.connect(redis.url, { warn: redis.warn ?? (() => {}) });
  const engine = await createEngine(options, { journal: openRedisJournal(broker) }).catch((error) => {
    broker.close();
    throw error;
  });
  const backend = redisBackend(engine, broker);
  const refuse = async (): Promise<never> => {
    throw new UsageError("Only workers change the tasks in a Redis. For any other task, open a runtime without one.");
  };
  const refused = { start: refuse, resume: refuse, restore: refuse, fork: refuse, importTree: refuse };
  const runtime = runtimeOver(engine, backend, { ...engine.tasks, ...refused });

  async function fetchSnapshots(taskId: string): Promise<void> {
    const { env, home } = engine.services;
    const [{ workspace }, events] = await Promise.all([runtime.show(taskId), runtime.history(taskId)]);
    const store = openStore({ home, workspace, env });
    const exchange = new SnapshotExchange(broker);
    for (const snapshot of snapshotsIn(events)) await exchange.pull(store, snapshot, { owner: rootIdOf(taskId) });
  }

  return {
    ...runtime,
    workflows: { start: refuse },
    gc: (options = {}) => gcRedis(broker, backend, options),
    diff: (taskId, options) => fetchSnapshots(taskId).then(() => runtime.diff(taskId, options)),
    checkpoints: (taskId) => fetchSnapshots(taskId).then(() => runtime.checkpoints(taskId)),
    close: () => runtime.close().finally(() => broker.close()),
  } satisfies Runtime;
}
