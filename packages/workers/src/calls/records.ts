// What became of each job. A worker must claim one before it acts, and a caller can withdraw only what is unclaimed.
// So a command runs at most once, whatever the queue, the network or a paused process does with its job.
import { randomUUID } from "node:crypto";
import * as z from "zod";
import { type Broker, keyOf } from "../redis/broker.ts";
import { type Envelope, JobResult } from "./job.ts";

/** How long a result waits for a caller that died. */
const KEEP_SECONDS = 30 * 86_400;
const HEARD_SECONDS = 86_400;

const State = z.enum(["queued", "withdrawn", "started"]);

const OPEN = `
if redis.call('HGET', KEYS[1], 'attempt') == ARGV[1] then return end
redis.call('DEL', KEYS[1])
redis.call('HSET', KEYS[1], 'attempt', ARGV[1], 'worker', ARGV[2], 'tree', ARGV[3], 'state', 'queued')
redis.call('EXPIRE', KEYS[1], ${KEEP_SECONDS})`;

const IF_CURRENT = `
local attempt, state, claim = unpack(redis.call('HMGET', KEYS[1], 'attempt', 'state', 'claim'))
if attempt ~= ARGV[1] then return 0 end`;

const CLAIM = `${IF_CURRENT}
if state ~= 'queued' then return claim == ARGV[2] and 1 or 0 end
redis.call('HSET', KEYS[1], 'state', 'started', 'claim', ARGV[2])
return 1`;

const WITHDRAW = `${IF_CURRENT}
if state == 'started' then return 0 end
redis.call('HSET', KEYS[1], 'state', 'withdrawn')
return 1`;

const SET = `${IF_CURRENT}
redis.call('HSET', KEYS[1], ARGV[2], ARGV[3])`;

type Ref = Pick<Envelope, "record" | "attempt">;

export class JobRecords {
  readonly #broker: Broker;

  constructor(broker: Broker) {
    this.#broker = broker;
  }

  open(job: Envelope, worker: string): Promise<unknown> {
    return this.#run(OPEN, job, worker, job.tree);
  }

  claim(ref: Ref): Promise<boolean> {
    return this.#run(CLAIM, ref, randomUUID());
  }

  /** True if it has not begun, and now never will. */
  withdraw(ref: Ref): Promise<boolean> {
    return this.#run(WITHDRAW, ref);
  }

  cancel(ref: Ref): Promise<unknown> {
    return this.#run(SET, ref, "cancelled", "1");
  }

  finish(ref: Ref, report: JobResult): Promise<unknown> {
    return this.#run(SET, ref, "report", JSON.stringify(report));
  }

  async read(record: string) {
    const { attempt, worker, state, cancelled, report } = await this.#broker.client.hgetall(keyOf("call", record));
    if (!attempt || !worker) return undefined;
    const parsed = report === undefined ? undefined : JobResult.parse(JSON.parse(report));
    return { attempt, worker, state: State.parse(state), cancelled: Boolean(cancelled), report: parsed };
  }

  async list() {
    const { client } = this.#broker;
    const prefix = keyOf("call", "");
    const summaryOf = async (key: string) => {
      const [[tree, state], seconds] = await Promise.all([client.hmget(key, "tree", "state"), client.ttl(key)]);
      return { record: key.slice(prefix.length), tree, state, acknowledged: seconds <= HEARD_SECONDS };
    };
    return Promise.all((await this.#broker.keys(`${prefix}*`)).map(summaryOf));
  }

  /** The record stays a while, in case the caller dies before it has journalled the result. */
  acknowledge(record: string): Promise<unknown> {
    return this.#broker.client.expire(keyOf("call", record), HEARD_SECONDS);
  }

  remove(record: string): Promise<unknown> {
    return this.#broker.client.del(keyOf("call", record));
  }

  async #run(script: string, { record, attempt }: Ref, ...args: string[]): Promise<boolean> {
    return (await this.#broker.script(script, [keyOf("call", record)], [attempt, ...args])) === 1;
  }
}
