import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "@troupe/protocol";
import { type Job, Worker, type WorkerOptions } from "bullmq";
import type { Broker } from "../redis/broker.ts";
import type { Capacity } from "./capacity.ts";
import type { JobFacts } from "./presence.ts";

export interface Consumption {
  queue: string;
  /** For `troupe workers`. The job's data has not been checked yet. */
  describe(job: Job): JobFacts;
  /** A BullMQ processor. Its signal fires when the worker is told to stop at once. */
  process(job: Job, token: string, signal: AbortSignal): Promise<unknown>;
  /** By default a job whose worker dies fails, and is not run again. To have it retried, raise `maxStalledCount`. */
  options?: Partial<Omit<WorkerOptions, "connection" | "concurrency" | "autorun">>;
}

/** A dead worker's job is noticed in 14 s at most, and not before its journal's lease has lapsed. */
const DEFAULTS = { lockDuration: 10_000, lockRenewTime: 2000, stalledInterval: 2000, runRetryDelay: 500 };
const IDLE_MS = 50;

/** A BullMQ worker that takes a job only while its process has room, which BullMQ alone counts for each queue. */
export class Consumer extends Worker {
  readonly #describe: Consumption["describe"];
  readonly #stopping = new AbortController();
  readonly #running = new Set<Promise<unknown>>();
  #fetching: Promise<void> | undefined;

  constructor(broker: Broker, { queue, describe, process, options }: Consumption, aborted: AbortSignal) {
    const settings = { ...DEFAULTS, maxStalledCount: 0, ...options, ...broker.bull, autorun: false };
    super(queue, (job, token = "") => process(job, token, aborted), settings);
    this.#describe = describe;
    this.on("error", (error) => {
      // The broker reports an outage, and what follows from one, by itself.
      if (broker.connectedForMs > DEFAULTS.lockDuration && !this.#stopping.signal.aborted) {
        broker.warn(`Queue ${queue}: ${messageOf(error)}`);
      }
    });
  }

  async start(capacity: Capacity): Promise<void> {
    await this.waitUntilReady();
    await this.startStalledCheckTimer();
    this.lockManager.start();
    this.#fetching = this.#fetch(capacity);
  }

  /** Takes no more jobs, and resolves when those that it has are done. */
  async drain(): Promise<void> {
    this.#stopping.abort();
    await this.backend.disconnectBlocking(true);
    await this.#fetching;
    await Promise.all(this.#running);
    await this.close();
  }

  async #fetch(capacity: Capacity): Promise<void> {
    const { signal } = this.#stopping;
    for (let misses = 0; ; ) {
      await capacity.vacancy(signal);
      if (signal.aborted) return;
      const found = await this.#takeOne(capacity).catch((error) => void this.emit("error", error));
      misses = found ? 0 : misses + 1;
      // Under a rate limit, or after an error, BullMQ answers at once instead of waiting.
      if (misses > 3) await sleep(IDLE_MS);
    }
  }

  async #takeOne(capacity: Capacity): Promise<boolean> {
    const token = randomUUID();
    const job = await this.getNextJob(token);
    if (!job) return false;
    // Another queue may have filled the place during the wait.
    const free = this.#stopping.signal.aborted ? undefined : capacity.take(this.#describe(job));
    if (!free) return job.moveToWait(token).then(() => true);
    const done = this.processJob(job, token, () => false).finally(() => {
      this.#running.delete(done);
      free();
    });
    this.#running.add(done);
    return true;
  }
}
