import { firstChars } from "@troupe/protocol";
import type { Queue } from "bullmq";
import { filter, firstValueFrom, fromEvent, map, merge, NEVER, ReplaySubject, Subject, timer } from "rxjs";
import type { Broker } from "../../redis/broker.ts";
import { openQueue } from "../../redis/queues.ts";
import { cancelChannel, type Envelope, News, newsChannel, type Order, queueOf, type Report } from "../order.ts";
import { Records } from "../records.ts";
import { POLL_MS, type Roster } from "./roster.ts";

const SLOW_MS = 5000;
const LABEL_CHARS = 100;

/** `withdrawn` never began. `lost` began, or may have, and no report will come. */
export type Fate = Report | "withdrawn" | "lost";

export interface Watch {
  /** Cancels the order. */
  signal: AbortSignal;
  output?(text: string): void;
}

interface Delivery extends Pick<Envelope, "record" | "attempt"> {
  worker: string;
  queue: Queue;
}

/** Takes orders to workers, and finds out what became of each. */
export class Courier {
  readonly records: Records;
  readonly #broker: Broker;
  readonly #roster: Roster;
  readonly #queues = new Map<string, Queue>();
  readonly #news$ = new Subject<News>();

  constructor(broker: Broker, roster: Roster) {
    this.records = new Records(broker);
    this.#broker = broker;
    this.#roster = roster;
  }

  listen(tree: string): Promise<() => void> {
    return this.#broker.listen(newsChannel(tree), (message) => {
      const news = News.safeParse(JSON.parse(message)).data;
      if (news) this.#news$.next(news);
    });
  }

  send(worker: string, order: Order, watch: Watch): Promise<Fate> {
    const { record, attempt, step } = order;
    const queue = this.#queue(queueOf(worker, step.type));
    const options = { jobId: attempt, removeOnComplete: true, removeOnFail: true };
    const sent = Promise.all([this.records.open(order, worker), queue.add(labelOf(order), order, options)]);
    return this.#follow({ record, attempt, worker, queue }, watch, sent);
  }

  /** Takes up an order that an earlier run sent. */
  async resume(record: string, watch: Watch): Promise<Fate> {
    const [found] = await Promise.all([this.records.read(record), this.#roster.refresh()]);
    if (!found) return "lost";
    const { attempt, worker, report } = found;
    // What has not begun is planned afresh, under the rules of this run.
    if (await this.records.withdraw({ record, attempt })) return "withdrawn";
    return report ?? this.#follow({ record, attempt, worker, queue: this.#queue(queueOf(worker, "run")) }, watch);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#queues.values()].map((queue) => queue.close()));
  }

  async #follow(delivery: Delivery, { signal, output }: Watch, sent?: Promise<unknown>): Promise<Fate> {
    const report$ = new ReplaySubject<Report>(1);
    const hearing = this.#news$.pipe(filter(({ attempt }) => attempt === delivery.attempt)).subscribe((news) => {
      if (news.output) output?.(news.output);
      if (news.report) report$.next(news.report);
    });
    try {
      await sent;
      for (let round = 1, cancelled = false; ; round++) {
        if (signal.aborted && !cancelled) {
          cancelled = true;
          if (await this.#cancel(delivery)) return "withdrawn";
        }
        const wake$ = merge(timer(POLL_MS), cancelled ? NEVER : fromEvent(signal, "abort")).pipe(map(() => undefined));
        const fate = (await firstValueFrom(merge(report$, wake$))) ?? (await this.#inquire(delivery, round));
        if (fate) return fate;
      }
    } finally {
      hearing.unsubscribe();
    }
  }

  /** News can be missed, and a dead worker sends none. */
  async #inquire(delivery: Delivery, round: number): Promise<Fate | undefined> {
    const { record, attempt, worker, queue } = delivery;
    // Asked first: a worker that leaves has stored its reports by then.
    const isDead = this.#roster.isDead(worker);
    const found = await this.records.read(record);
    if (found?.report) return found.report;
    if (!found || isDead) return (await this.#cancel(delivery)) ? "withdrawn" : "lost";
    if (found.state === "started") return undefined;

    const state = await queue.getJobState(attempt);
    if (state === "waiting" && round * POLL_MS === SLOW_MS && this.#roster.find(worker)) {
      this.#broker.warn(`Waiting for worker ${worker}, which has this task's files and is busy or slow.`);
    }
    const isStranded = state === "unknown" || !this.#roster.takesWork(worker);
    return isStranded && (await this.records.withdraw(delivery)) ? "withdrawn" : undefined;
  }

  /** True if it never began. A worker that is only paused finds the mark when it wakes. */
  async #cancel(delivery: Delivery): Promise<boolean> {
    const [withdrawn] = await Promise.all([this.records.withdraw(delivery), this.records.cancel(delivery)]);
    this.#broker.publish(cancelChannel(delivery.worker), delivery.attempt);
    return withdrawn;
  }

  #queue(name: string): Queue {
    const queue = this.#queues.get(name) ?? openQueue(this.#broker, name);
    this.#queues.set(name, queue);
    return queue;
  }
}

function labelOf({ step }: Order): string {
  if (step.type === "check") return `${step.taskId}: background commands`;
  if (step.type === "command") return firstChars(step.command, LABEL_CHARS);
  const { taskId, call } = step.call;
  const subject = call.args.command ?? call.args.path ?? call.args.file_path ?? "";
  return firstChars(`${taskId}: ${call.name} ${subject}`, LABEL_CHARS).trim();
}
