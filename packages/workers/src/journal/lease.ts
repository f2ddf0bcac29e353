import { randomUUID } from "node:crypto";
import { Command, type InboxEntry, type JournalEvent, KeyedLock, type Lease, type Summary } from "@troupe/protocol";
import { filter, type Observable, ReplaySubject, takeUntil } from "rxjs";
import * as z from "zod";
import { type Argument, type Broker, keyOf } from "../redis/broker.ts";
import { APPEND, keysOf, RELEASE, RENEW } from "./scripts.ts";

export const inboxChannel = (rootId: string): string => keyOf("posted", rootId);

const Mail = z.array(z.string()).nullable();
const Appended = z.tuple([z.enum(["ok", "lost", "gap"])], z.unknown());

export class RedisLease implements Lease {
  readonly token = randomUUID();
  readonly #broker: Broker;
  readonly #rootId: string;
  readonly #lapseMs: number;
  readonly #inbox$ = new ReplaySubject<InboxEntry>();
  readonly #released$ = new ReplaySubject<void>(1);
  #delivered = 0;
  readonly #lock = new KeyedLock();
  #released: Promise<void> | undefined;

  constructor(broker: Broker, rootId: string, lapseMs: number) {
    this.#broker = broker;
    this.#rootId = rootId;
    this.#lapseMs = lapseMs;
  }

  /** For a lease whose token now owns the tree. Fetches the backlog, which a subscriber to the inbox gets at once. */
  async begin(onRelease: () => void): Promise<void> {
    const renew = () => this.#renew();
    const stopListening = await this.#broker.listen(inboxChannel(this.#rootId), () => renew().catch(() => {}));
    const stopRenewing = this.#broker.every(this.#lapseMs / 4, renew);
    for (const end of [stopListening, stopRenewing, onRelease]) this.#released$.subscribe(end);
    await renew();
  }

  async append(events: readonly JournalEvent[]): Promise<void> {
    if (this.#released) throw this.#lost();
    const pairs = events.flatMap((event) => [event.seq, JSON.stringify(event)]);
    const [answer, next, given] = Appended.parse(await this.#write(APPEND, [randomUUID(), ...pairs]));
    if (answer === "lost") throw this.#lost();
    if (answer === "gap") throw new Error(`The next event of task ${this.#rootId} must be ${next}, not ${given}.`);
  }

  /** Fails once the lease is found to be lost, so that a tree which only waits learns of it too. */
  inbox(seq: number): Observable<InboxEntry> {
    return this.#inbox$.pipe(
      filter((entry) => entry.seq > seq),
      takeUntil(this.#released$),
    );
  }

  release(summary?: Summary): Promise<void> {
    if (this.#released) return this.#released.catch(() => {});
    this.#released = this.#write(RELEASE, summary ? [JSON.stringify(summary)] : []).then(() => {});
    this.#released$.next();
    return this.#released;
  }

  /** One at a time: only the last append is known again if it comes twice. */
  #write(script: string, args: Argument[]): Promise<unknown> {
    return this.#lock.run(() => this.#run(script, args));
  }

  #run(script: string, args: Argument[]): Promise<unknown> {
    return this.#broker.script(script, keysOf(this.#rootId), [this.#rootId, this.token, ...args]);
  }

  async #renew(): Promise<void> {
    const after = this.#delivered;
    const mail = Mail.parse(await this.#run(RENEW, [this.#lapseMs, after]));
    if (mail === null) return this.#inbox$.error(this.#lost());
    for (const json of mail.slice(this.#delivered - after)) {
      this.#inbox$.next({ command: Command.parse(JSON.parse(json)), seq: ++this.#delivered });
    }
  }

  #lost(): Error {
    return new Error(`This process no longer holds the lease on task ${this.#rootId}.`);
  }
}
