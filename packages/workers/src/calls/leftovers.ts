import { SnapshotExchange } from "../exchange.ts";
import { type Broker, keyOf } from "../redis/broker.ts";
import { removeQueue } from "../redis/queues.ts";
import { listWorkers } from "../worker/presence.ts";
import { ownerOf, queueOf, updatesChannel } from "./job.ts";
import { JobRecords } from "./records.ts";

export interface Leftover {
  name: string;
  /** `awaited`: a caller died, and has not come back for the result of a command. */
  state: "running" | "awaited" | "over";
  remove(): Promise<unknown>;
}

export const isRunOwner = (owner: string): boolean => owner.startsWith(ownerOf(""));

/** What each tree whose calls ran on workers has in Redis. Its journal and its files are on its own machine. */
export async function runsIn(broker: Broker): Promise<Leftover[]> {
  const [exchange, records] = [new SnapshotExchange(broker), new JobRecords(broker)];
  const owners = (await exchange.owners()).filter(isRunOwner);
  const all = await records.list();
  return Promise.all(
    owners.map(async (owner) => {
      const tree = owner.slice(ownerOf("").length);
      const own = all.filter((record) => record.tree === tree);
      const isAwaited = own.some(({ state, acknowledged }) => state === "started" && !acknowledged);
      const state = (await broker.isHeard(updatesChannel(tree))) ? "running" : isAwaited ? "awaited" : "over";
      const remove = () => Promise.all([...own.map(({ record }) => records.remove(record)), exchange.drop(owner)]);
      return { name: tree, state, remove };
    }),
  );
}

/** The queues of workers that were killed. */
export async function deadQueuesIn(broker: Broker): Promise<Pick<Leftover, "name" | "remove">[]> {
  const queues = new Set((await broker.keys(keyOf("queue", "*"))).map((key) => key.split(":")[2] ?? ""));
  const alive = await listWorkers(broker);
  const types = ["run", "check"] as const;
  return [...queues]
    .filter((name) => types.some((type) => name.startsWith(queueOf("", type))))
    .filter((name) => !alive.some(({ id }) => types.some((type) => name === queueOf(id, type))))
    .map((name) => ({ name, remove: () => removeQueue(broker, name) }));
}
