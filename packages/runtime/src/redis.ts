import { openBatches } from "@troupe/batch";
import { createEngine, type Tasks } from "@troupe/engine";
import { rootIdOf, UsageError } from "@troupe/protocol";
import { Broker, gcRedis, openRedisJournal, redisBackend, SnapshotExchange, snapshotsIn } from "@troupe/workers";
import { openStore } from "@troupe/workspace";
import type { Runtime, RuntimeOptions } from "./api.ts";
import { createLocalEngine, runtimeOver } from "./runtime.ts";

/** A runtime for a fleet: the batches in its Redis and their rows' tasks, beside the tasks of this machine. */
export async function connectRuntime(
  options: RuntimeOptions,
  { url, warn = () => {} }: NonNullable<RuntimeOptions["redis"]>,
): Promise<Runtime> {
  const broker = await Broker.connect(url, { warn });
  const engines = Promise.all([
    createLocalEngine(options),
    createEngine(options, { journal: openRedisJournal(broker) }),
  ]);
  const [local, remote] = await engines.catch((error) => {
    broker.close();
    throw error;
  });
  const backend = redisBackend(remote, broker);

  const isLocal = async (taskId: string) => (await local.services.journal.find(rootIdOf(taskId))) !== undefined;
  const toRead = async (taskId: string): Promise<Tasks> => ((await isLocal(taskId)) ? local : remote).tasks;

  async function withSnapshots(taskId: string): Promise<Tasks> {
    if (await isLocal(taskId)) return local.tasks;
    const { env, home } = remote.services;
    const [{ workspace }, events] = await Promise.all([remote.tasks.show(taskId), remote.tasks.history(taskId)]);
    const store = openStore({ home, workspace, env });
    const exchange = new SnapshotExchange(broker);
    for (const snapshot of snapshotsIn(events)) await exchange.pull(store, snapshot, { owner: rootIdOf(taskId) });
    return remote.tasks;
  }

  async function toChange(taskId: string): Promise<Tasks> {
    if (await isLocal(taskId)) return local.tasks;
    const { partOf } = await remote.tasks.show(rootIdOf(taskId));
    throw new UsageError(`${taskId} is a row of the ${partOf}, which only workers run. It goes on with its batch.`);
  }

  /** A task that has worked on this machine stays here, where its ignored files are. */
  async function asLastRun<Options extends { redis?: string }>(taskId: string, given: Options): Promise<Options> {
    const last = (await local.tasks.history(taskId)).findLast((event) => event.type === "run.started");
    return { ...given, redis: given.redis ?? (last?.options?.redis && url) };
  }

  const tasks: Tasks = {
    ...local.tasks,
    start: (given) => local.tasks.start({ ...given, redis: given.redis ?? url }),
    resume: async (id, given = {}) => (await toChange(id)).resume(id, await asLastRun(id, given)),
    fork: async (id, given) => (await toChange(id)).fork(id, await asLastRun(id, given)),
    restore: async (id, given) => (await toChange(id)).restore(id, given),
    compact: async (id, given) => (await toChange(id)).compact(id, given),
    remove: async (id, given) => (await toChange(id)).remove(id, given),
    ship: async (id, given) => (await withSnapshots(id)).ship(id, given),
    diff: async (id, given) => (await withSnapshots(id)).diff(id, given),
    checkpoints: async (id) => (await withSnapshots(id)).checkpoints(id),
    show: async (id) => (await toRead(id)).show(id),
    history: async (id, after) => (await toRead(id)).history(id, after),
    isRunning: async (id) => (await toRead(id)).isRunning(id),
    send: async (command) => (await toRead(command.taskId)).send(command),
    async list() {
      const lists = await Promise.all([local.tasks.list(), remote.tasks.list()]);
      return lists.flat().sort((a, b) => b.createdAt - a.createdAt);
    },
    gc: (given = {}) => gcRedis(broker, backend, given),
    async close() {
      await Promise.all([local.tasks.close(), remote.tasks.close()]).finally(() => broker.close());
    },
  };
  const runtime = runtimeOver(local, openBatches(remote, backend), tasks);
  return {
    ...runtime,
    workflows: { start: (given) => runtime.workflows.start({ ...given, redis: given.redis ?? url }) },
  };
}
