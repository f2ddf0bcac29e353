// All batches share one BullMQ queue, and each has only as many jobs in it as it may run rows at once. Whoever ends a
// row admits the next. So the limit holds across workers with no coordinator, and a long batch starves no short one.
import { type Job, Queue, WaitingError } from "bullmq";
import * as z from "zod";
import type { Broker } from "../redis/broker.ts";
import type { JobFacts } from "../worker/presence.ts";
import type { WorkerContext } from "../worker/worker.ts";
import { batchKey, REPLACE } from "./store.ts";

const QUEUE = "rows";
/** Tries after errors, and after deaths of workers, before the row is taken to be at fault. */
const MAX_ERRORS = 5;
const MAX_STALLS = 10;
/** BullMQ must never give up by itself: the row would keep its place for ever. */
const UNBOUNDED = 1_000_000;

function isJsonText(key: string): boolean {
  try {
    return typeof JSON.parse(key) === "string";
  } catch {
    return false;
  }
}

/** `key` is the row's id as JSON. A ticket tells one admission of a row from the next. */
const Admission = z.object({ batchId: z.string(), key: z.string().refine(isJsonText), ticket: z.string() });
type Admission = z.infer<typeof Admission>;

/**
 * Frees the place of the row and ticket in `ARGV`, if any, and fills all places unless the batch is stopped. A row that
 * comes up while it has a place goes again afterwards. Gives every admitted row, so it is safe to repeat.
 */
const ADVANCE = `
local fields, waiting, admitted, again = unpack(KEYS)
if ARGV[1] and redis.call('HGET', admitted, ARGV[1]) == ARGV[2] then
  redis.call('HDEL', admitted, ARGV[1])
  if redis.call('SREM', again, ARGV[1]) == 1 then redis.call('LPUSH', waiting, ARGV[1]) end
end
local terms, stop = unpack(redis.call('HMGET', fields, 'terms', 'stop'))
local places = (terms and not stop) and cjson.decode(terms).concurrency or 0
while redis.call('HLEN', admitted) < places do
  local key = redis.call('LPOP', waiting)
  if not key then break end
  local ticket = redis.call('HINCRBY', fields, 'tickets', 1)
  if redis.call('HSETNX', admitted, key, ticket) == 0 then redis.call('SADD', again, key) end
end
return redis.call('HGETALL', admitted)`;

/** Puts a row at the head of the queue, as long as some row has a place, whose end will admit the next. */
const WAKE = `
local waiting, admitted = unpack(KEYS)
if redis.call('EXISTS', admitted) == 0 then return 0 end
return redis.call('LPUSH', waiting, ARGV[1])`;

const rowIdOf = ({ key }: Admission): string => z.string().parse(JSON.parse(key));

function describe({ data }: Job): JobFacts {
  const admission = Admission.safeParse(data).data;
  if (!admission) return { label: "an unknown job" };
  const { batchId, key } = admission;
  return { label: `row ${key} of ${batchId}`, row: { batchId, rowId: rowIdOf(admission) } };
}

const jobIdOf = ({ batchId, ticket }: Admission): string => `${batchId}.${ticket}`;

export interface RowJob {
  batchId: string;
  rowId: string;
  /** Tells the row to stop at once. */
  signal: AbortSignal;
  /** Whether a rejection leads to another try. */
  retried: boolean;
  /** How often the row's worker has died, if that is too often to try again. */
  deaths?: number;
}

export class RowQueue {
  readonly #broker: Broker;
  readonly #queue: Queue<Admission>;

  constructor(broker: Broker) {
    this.#broker = broker;
    const defaultJobOptions = { attempts: UNBOUNDED, backoff: 1000, removeOnComplete: true, removeOnFail: true };
    this.#queue = new Queue(QUEUE, { ...broker.bull, defaultJobOptions, streams: { events: { maxLen: 100 } } });
    // The broker reports an outage.
    this.#queue.on("error", () => {});
  }

  /** Replaces the rows that wait. */
  async submit(batchId: string, rowIds: readonly string[]): Promise<void> {
    const keys = rowIds.map((rowId) => JSON.stringify(rowId));
    await this.#broker.script(REPLACE, [batchKey(batchId, "waiting")], keys);
    await this.advance(batchId);
  }

  /** Adds to the rows that wait. They get their places when the row that calls this gives up its own. */
  async add(batchId: string, rowIds: readonly string[]): Promise<void> {
    const keys = rowIds.map((rowId) => JSON.stringify(rowId));
    if (keys.length > 0) await this.#broker.client.rpush(batchKey(batchId, "waiting"), ...keys);
  }

  /** Runs a row next, or again. False if the batch's rows have all ended. */
  async wake(batchId: string, rowId: string): Promise<boolean> {
    const keys = [batchKey(batchId, "waiting"), batchKey(batchId, "admitted")];
    if ((await this.#broker.script(WAKE, keys, [JSON.stringify(rowId)])) === 0) return false;
    await this.advance(batchId);
    return true;
  }

  /** Makes sure that each free place has a row, and each admitted row a job. */
  async advance(batchId: string, done?: Admission): Promise<Admission[]> {
    const admitted = await this.#advance(batchId, done);
    await this.#queue.addBulk(admitted.map((data) => ({ name: "row", data, opts: { jobId: jobIdOf(data) } })));
    return admitted;
  }

  async isBusy(batchId: string): Promise<boolean> {
    return (await this.#broker.client.exists(batchKey(batchId, "admitted"))) === 1;
  }

  /** How many rows have a place and no worker yet. */
  depth(): Promise<number> {
    return this.#queue.count();
  }

  /** For a batch that is stopped: removes the jobs that no live worker holds. */
  async withdraw(batchId: string): Promise<void> {
    for (const admission of await this.#advance(batchId)) {
      if ((await this.#queue.remove(jobIdOf(admission))) === 1) await this.#advance(batchId, admission);
    }
  }

  /** Has a worker take rows. `run` gives `false` to hand the row to another worker. */
  async serve(worker: WorkerContext, run: (row: RowJob) => Promise<boolean>): Promise<void> {
    await worker.consume({
      queue: QUEUE,
      describe,
      options: { maxStalledCount: UNBOUNDED },
      process: (job, token, signal) => this.#process(job, token, (row) => run({ ...row, signal })),
    });
  }

  close(): Promise<void> {
    return this.#queue.close();
  }

  async #advance(batchId: string, done?: Admission): Promise<Admission[]> {
    const keys = (["fields", "waiting", "admitted", "again"] as const).map((part) => batchKey(batchId, part));
    const flat = z
      .array(z.string())
      .parse(await this.#broker.script(ADVANCE, keys, done ? [done.key, done.ticket] : []));
    return flat.flatMap((key, n) => (n % 2 === 0 ? { batchId, key, ticket: flat[n + 1] ?? "" } : []));
  }

  async #process(job: Job, token: string, run: (row: Omit<RowJob, "signal">) => Promise<boolean>): Promise<void> {
    const { data: admission } = Admission.safeParse(job.data);
    if (!admission) return;
    const { batchId, key, ticket } = admission;
    if ((await this.#broker.client.hget(batchKey(batchId, "admitted"), key)) === ticket) {
      const rowId = rowIdOf(admission);
      const deaths = job.stalledCounter >= MAX_STALLS ? job.stalledCounter : undefined;
      if (!(await run({ batchId, rowId, retried: job.attemptsMade < MAX_ERRORS, deaths }))) {
        await job.moveToWait(token);
        throw new WaitingError();
      }
    }
    await this.advance(batchId, admission);
  }
}
