import * as z from "zod";
import { type Broker, keyOf } from "../redis/broker.ts";

export const BEAT_MS = 1000;
/** A worker that has been silent for so long counts as dead. */
export const SILENT_MS = 8000;

/** For so long after that, it is listed as dead. */
const REMEMBERED_MS = 3_600_000;

const WORKERS = keyOf("workers");

const JobFacts = z.object({
  label: z.string(),
  row: z.object({ batchId: z.string(), rowId: z.string() }).optional(),
  /** The task whose call it is. */
  taskId: z.string().optional(),
});
export type JobFacts = z.infer<typeof JobFacts>;

export const WorkerInfo = z.object({
  id: z.string(),
  host: z.string(),
  pid: z.int(),
  startedAt: z.number(),
  concurrency: z.int(),
  /** It finishes what it has, and takes nothing new. */
  draining: z.boolean(),
  jobs: z.array(JobFacts.extend({ startedAt: z.number() })),
  /** The copies of projects on its disk. One that names no `tree` is warm, and free for the next. */
  folders: z.array(z.object({ project: z.string(), tree: z.string().optional() })),
});
export type WorkerInfo = z.infer<typeof WorkerInfo>;

const DeadWorker = WorkerInfo.extend({ seenAt: z.number() });
export type DeadWorker = z.infer<typeof DeadWorker>;

/** The first lapses when the worker falls silent. The second outlasts it, unless the worker signs off. */
const aliveKey = (id: string): string => keyOf("worker", id);
const lastSeenKey = (id: string): string => keyOf("worker-seen", id);

export async function announce({ client }: Broker, info: WorkerInfo, silentMs: number): Promise<void> {
  await Promise.all([
    client.set(aliveKey(info.id), JSON.stringify(info), "PX", silentMs),
    client.set(lastSeenKey(info.id), JSON.stringify({ ...info, seenAt: Date.now() }), "PX", REMEMBERED_MS),
    client.sadd(WORKERS, info.id),
  ]);
}

export async function retire({ client }: Broker, id: string): Promise<void> {
  await Promise.all([client.del(aliveKey(id), lastSeenKey(id)), client.srem(WORKERS, id)]);
}

/** The workers that are alive, oldest first, and those that have died, latest first. */
export async function surveyWorkers({ client }: Broker): Promise<{ workers: WorkerInfo[]; dead: DeadWorker[] }> {
  const read = async (keys: string[]) => (keys.length > 0 ? client.mget(keys) : []);
  const parse = <Info>(schema: z.ZodType<Info>, reports: (string | null)[]) =>
    reports.flatMap((json) => schema.safeParse(JSON.parse(json ?? "null")).data ?? []);
  const ids = await client.smembers(WORKERS);
  const reports = await read(ids.map(aliveKey));
  const silent = ids.filter((_, index) => reports[index] === null);
  const lastReports = await read(silent.map(lastSeenKey));
  // One that was only slow adds itself again.
  const forgotten = silent.filter((_, index) => lastReports[index] === null);
  if (forgotten.length > 0) await client.srem(WORKERS, forgotten);
  return {
    workers: parse(WorkerInfo, reports).sort((a, b) => a.startedAt - b.startedAt),
    dead: parse(DeadWorker, lastReports).sort((a, b) => b.seenAt - a.seenAt),
  };
}

export const listWorkers = async (broker: Broker): Promise<WorkerInfo[]> => (await surveyWorkers(broker)).workers;
