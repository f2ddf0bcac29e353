import { firstChars } from "@troupe/protocol";
import type { Queue } from "bullmq";
import { filter, firstValueFrom, fromEvent, map, merge, NEVER, ReplaySubject, Subject, timer } from "rxjs";
import type { Broker } from "../../redis/broker.ts";
import { openQueue } from "../../redis/queues.ts";
import { cancelChannel, type Envelope, type Job, type JobResult, JobUpdate, queueOf, updatesChannel } from "../job.ts";
import { JobRecords } from "../records.ts";
import { POLL_MS, type WorkerRegistry } from "./registry.ts";

const SLOW_MS = 5000;
const LABEL_CHARS = 100;

/** `withdrawn` never began. `lost` began, or may have, and no result will come. */
export type JobOutcome = JobResult | "withdrawn" | "lost";

export interface Watch {
  /** Cancels the job. */
  signal: AbortSignal;
  output?(text: string): void;
}

interface SentJob extends Pick<Envelope, "record" | "attempt"> {
  worker: string;
  queue: Queue;
}

/** Sends jobs to workers, and finds out what became of each. */
export class JobClient {
  readonly records: JobRecords;
  readonly #broker: Broker;
  readonly #registry: WorkerRegistry;
  readonly #queues = new Map<string, Queue>();
  readonly #updates$ = new Subject<JobUpdate>();

  constructor(broker: Broker, registry: WorkerRegistry) {
    this.records = new JobRecords(broker);
    this.#broker = broker;
    this.#registry = registry;
  }

  listen(tree: string): Promise<() => void> {
    return this.#broker.listen(updatesChannel(tree), (message) => {
      const update = JobUpdate.safeParse(JSON.parse(message)).data;
      if (update) this.#updates$.next(update);
    });
  }

  send(worker: string, job: Job, watch: Watch): Promise<JobOutcome> {
    const { record, attempt, step } = job;
    const queue = this.#queue(queueOf(worker, step.type));
    const options = { jobId: attempt, removeOnComplete: true, removeOnFail: true };
    const sent = Promise.all([this.records.open(job, worker), queue.add(labelOf(job), job, options)]);
    return this.#follow({ record, attempt, worker, queue }, watch, sent);
  }

  /** Waits for a job that an earlier run sent. */
  async resume(record: string, watch: Watch): Promise<JobOutcome> {
    const [found] = await Promise.all([this.records.read(record), this.#registry.refresh()]);
    if (!found) return "lost";
    const { attempt, worker, report } = found;
    // What has not begun is planned afresh, under the rules of this run.
    if (await this.records.withdraw({ record, attempt })) return "withdrawn";
    return report ?? this.#follow({ record, attempt, worker, queue: this.#queue(queueOf(worker, "run")) }, watch);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#queues.values()].map((queue) => queue.close()));
  }

  async #follow(sentJob: SentJob, { signal, output }: Watch, sent?: Promise<unknown>): Promise<JobOutcome> {
    const report$ = new ReplaySubject<JobResult>(1);
    const subscription = this.#updates$
      .pipe(filter(({ attempt }) => attempt === sentJob.attempt))
      .subscribe((update) => {
        if (update.output) output?.(update.output);
        if (update.report) report$.next(update.report);
      });
    try {
      await sent;
      for (let round = 1, cancelled = false; ; round++) {
        if (signal.aborted && !cancelled) {
          cancelled = true;
          if (await this.#cancel(sentJob)) return "withdrawn";
        }
        const wake$ = merge(timer(POLL_MS), cancelled ? NEVER : fromEvent(signal, "abort")).pipe(map(() => undefined));
        const result = (await firstValueFrom(merge(report$, wake$))) ?? (await this.#poll(sentJob, round));
        if (result) return result;
      }
    } finally {
      subscription.unsubscribe();
    }
  }

  /** Asks Redis, since a published update can be missed and a dead worker publishes none. */
  async #poll(sentJob: SentJob, round: number): Promise<JobOutcome | undefined> {
    const { record, attempt, worker, queue } = sentJob;
    // Asked first: a worker that leaves has stored its results by then.
    const isDead = this.#registry.isDead(worker);
    const found = await this.records.read(record);
    if (found?.report) return found.report;
    if (!found || isDead) return (await this.#cancel(sentJob)) ? "withdrawn" : "lost";
    if (found.state === "started") return undefined;

    const state = await queue.getJobState(attempt);
    if (state === "waiting" && round * POLL_MS === SLOW_MS && this.#registry.find(worker)) {
      this.#broker.warn(`Waiting for worker ${worker}, which has this task's files and is busy or slow.`);
    }
    const isStranded = state === "unknown" || !this.#registry.takesWork(worker);
    return isStranded && (await this.records.withdraw(sentJob)) ? "withdrawn" : undefined;
  }

  /** True if it never began. A worker that is only paused finds the mark when it wakes. */
  async #cancel(sentJob: SentJob): Promise<boolean> {
    const [withdrawn] = await Promise.all([this.records.withdraw(sentJob), this.records.cancel(sentJob)]);
    this.#broker.publish(cancelChannel(sentJob.worker), sentJob.attempt);
    return withdrawn;
  }

  #queue(name: string): Queue {
    const queue = this.#queues.get(name) ?? openQueue(this.#broker, name);
    this.#queues.set(name, queue);
    return queue;
  }
}

function labelOf({ step }: Job): string {
  if (step.type === "check") return `${step.taskId}: background commands`;
  if (step.type === "command") return firstChars(step.command, LABEL_CHARS);
  const { taskId, call } = step.call;
  const subject = call.args.command ?? call.args.path ?? call.args.file_path ?? "";
  return firstChars(`${taskId}: ${call.name} ${subject}`, LABEL_CHARS).trim();
}
