import * as z from "zod";
import { type Broker, keyOf } from "../redis/broker.ts";

export const BEAT_MS = 1000;
/** A worker that has been silent for so long counts as dead. */
export const SILENT_MS = 8000;

const WORKERS = keyOf("workers");

export const WorkerInfo = z.object({
  id: z.string(),
  host: z.string(),
  pid: z.int(),
  startedAt: z.number(),
  concurrency: z.int(),
  /** It finishes what it has, and takes nothing new. */
  draining: z.boolean(),
  jobs: z.array(z.object({ label: z.string(), startedAt: z.number() })),
  /** The copies of projects on its disk. One that names no `tree` is warm, and free for the next. */
  folders: z.array(z.object({ project: z.string(), tree: z.string().optional() })),
});
export type WorkerInfo = z.infer<typeof WorkerInfo>;

export async function announce({ client }: Broker, info: WorkerInfo, silentMs: number): Promise<void> {
  await Promise.all([
    client.set(keyOf("worker", info.id), JSON.stringify(info), "PX", silentMs),
    client.sadd(WORKERS, info.id),
  ]);
}

export async function retire({ client }: Broker, id: string): Promise<void> {
  await Promise.all([client.del(keyOf("worker", id)), client.srem(WORKERS, id)]);
}

/** The workers that are alive, oldest first. */
export async function listWorkers({ client }: Broker): Promise<WorkerInfo[]> {
  const ids = await client.smembers(WORKERS);
  const reports = ids.length > 0 ? await client.mget(ids.map((id) => keyOf("worker", id))) : [];
  // One that was only slow adds itself again.
  const silent = ids.filter((_, index) => reports[index] === null);
  if (silent.length > 0) await client.srem(WORKERS, silent);
  return reports
    .flatMap((json) => WorkerInfo.safeParse(JSON.parse(json ?? "null")).data ?? [])
    .sort((a, b) => a.startedAt - b.startedAt);
}
