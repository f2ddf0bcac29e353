import { messageOf, UsageError } from "@troupe/protocol";
import { Redis } from "ioredis";
import { filter, fromEvent, map, type Observable, Subject, takeUntil } from "rxjs";
import { type Address, parseAddress } from "./address.ts";
import { durabilityWarnings } from "./durability.ts";

const CONNECT_MS = 5000;
const RETRY_MS = 250;
/** A connection that a network dropped without a word shows only by its silence. */
const SILENCE_MS = 30_000;
/** What `reconnectOnError` gives to have ioredis connect anew and send the command again. */
const RECONNECT_AND_RESEND = 2;

export interface BrokerOptions {
  /** Takes a line for the user: a setting that risks work, or an outage. */
  warn(message: string): void;
  /** How long commands wait for a Redis that has gone away, before all of them fail for good. Five minutes by default. */
  patienceMs?: number;
}

export type Argument = string | number | Buffer;

/** All of Troupe's keys and channels start with `troupe:`. */
export const keyOf = (...parts: (string | number)[]): string => ["troupe", ...parts].join(":");

/**
 * The connections to one Redis. While it is away commands wait, and those that were in flight are sent again,
 * so every write must be safe to repeat, and a transaction must be a script.
 */
export class Broker {
  /** The URL without its password. */
  readonly address: string;
  readonly client: Redis;
  readonly warn: (message: string) => void;
  readonly #subscriber: Redis;
  readonly #db: number;
  readonly #listeners = new Map<string, number>();
  readonly #scripts = new Map<string, string>();
  readonly #closed$ = new Subject<void>();
  #connectedAt: number | undefined;
  #lostAt: number | undefined;
  #isWatched = false;
  /** The server has become a replica, and the address does not lead to a primary yet. */
  #isDemoted = false;

  /** Rejects with a `UsageError` within five seconds if Redis cannot be reached. */
  static async connect(url: string, options: BrokerOptions): Promise<Broker> {
    const broker = new Broker(parseAddress(url), options);
    try {
      await Promise.all([open(broker.client), open(broker.#subscriber)]);
      await broker.#assertUsable();
    } catch (error) {
      broker.close();
      throw new UsageError(
        `Cannot ${unfitnessOf(error) ? "use" : "reach"} Redis at ${broker.address}: ${reasonOf(error)}`,
      );
    }
    broker.#watch();
    for (const warning of await durabilityWarnings(broker.client)) broker.warn(`Redis at ${broker.address} ${warning}`);
    return broker;
  }

  private constructor({ shown, options }: Address, { warn, patienceMs = 300_000 }: BrokerOptions) {
    this.address = shown;
    this.warn = warn;
    this.#db = options.db ?? 0;
    this.client = new Redis({
      ...options,
      lazyConnect: true,
      maxRetriesPerRequest: null,
      socketTimeout: SILENCE_MS,
      retryStrategy: () => (performance.now() - (this.#lostAt ?? performance.now()) < patienceMs ? RETRY_MS : null),
      reconnectOnError: ({ message }) => this.#isWatched && /\bREADONLY\b/.test(message) && this.#followFailover(),
    });
    this.#subscriber = this.client.duplicate();
    // An outage is reported once, by `#watch`, and not for each attempt to connect.
    for (const client of [this.client, this.#subscriber])
      client.on("error", () => {}).setMaxListeners(Number.POSITIVE_INFINITY);
  }

  /** For the constructors of BullMQ, whose own checks would repeat the warnings on the console. */
  get bull() {
    return { connection: this.client, prefix: keyOf("queue"), skipVersionCheck: true };
  }

  /** For how long Redis has answered without a break. Just after one, nobody has had time to show that they live. */
  get connectedForMs(): number {
    return this.#connectedAt === undefined ? 0 : performance.now() - this.#connectedAt;
  }

  /** Runs a Lua script, which is sent once a connection. */
  script(lua: string, keys: readonly string[], args: readonly Argument[] = []): Promise<unknown> {
    const name = this.#scripts.get(lua) ?? `troupe${this.#scripts.size}`;
    if (!this.#scripts.has(lua)) this.client.defineCommand(name, { lua });
    this.#scripts.set(lua, name);
    return Reflect.get(this.client, name).call(this.client, keys.length, [...keys, ...args]);
  }

  /** Reaches only those who listen just now. What must not be missed is stored too, and polled for. */
  publish(channel: string, message: string): void {
    if (this.client.status === "ready") this.client.publish(this.#scoped(channel), message).catch(() => {});
  }

  /** Resolves once Redis has the subscription, to a function that ends it. */
  async listen(channel: string, hear: (message: string) => void): Promise<() => void> {
    const name = this.#scoped(channel);
    const count = (change: number) => this.#listeners.set(name, (this.#listeners.get(name) ?? 0) + change).get(name);
    const subscription = this.#messagesOf(name).subscribe(hear);
    count(1);
    subscription.add(() => {
      if (count(-1) !== 0) return;
      this.#listeners.delete(name);
      this.#subscriber.unsubscribe(name).catch(() => {});
    });
    await this.#subscriber.subscribe(name);
    return () => subscription.unsubscribe();
  }

  async isHeard(channel: string): Promise<boolean> {
    const [, listeners] = await this.client.pubsub("NUMSUB", this.#scoped(channel));
    return Number(listeners) > 0;
  }

  /** Unlike `KEYS`, it does not hold Redis up. */
  async keys(match: string): Promise<string[]> {
    return [...new Set<string>((await this.client.scanStream({ match, count: 1000 }).toArray()).flat())];
  }

  /** Does `work` again and again, `ms` apart, until the returned function is called. A round that fails is skipped. */
  every(ms: number, work: () => Promise<unknown>): () => void {
    const round = async () => {
      await work().catch(() => {});
      if (!subscription.closed) timer.refresh();
    };
    const timer = setTimeout(round, ms);
    const subscription = this.#closed$.subscribe();
    subscription.add(() => clearTimeout(timer));
    return () => subscription.unsubscribe();
  }

  /** At once: what has not been awaited may be lost. */
  close(): void {
    this.#isWatched = false;
    this.#connectedAt = undefined;
    this.#closed$.next();
    this.#closed$.complete();
    this.client.disconnect();
    this.#subscriber.disconnect();
  }

  /** Unlike keys, channels are common to all databases of a server. */
  #scoped(channel: string): string {
    return `${channel}@${this.#db}`;
  }

  #messagesOf(name: string): Observable<string> {
    return fromEvent(this.#subscriber, "message", (from: string, message: string) => ({ from, message })).pipe(
      filter(({ from }) => from === name),
      map(({ message }) => message),
      takeUntil(this.#closed$),
    );
  }

  /** A cluster, a replica or a user with too few rights would otherwise fail only in the middle of a task. */
  async #assertUsable(): Promise<void> {
    const tries = [this.#tryWrite(), this.client.publish(keyOf("probe"), ""), this.client.eval("return 0", 0)];
    // Other errors, such as a full disk, still leave it possible to read.
    await Promise.all(tries.map((tried) => tried.catch((error) => (unfitnessOf(error) ? Promise.reject(error) : 0))));
  }

  /** Changes nothing. The two keys lie in different slots of a cluster. */
  #tryWrite(): Promise<unknown> {
    return this.client.del(keyOf("probe", 1), keyOf("probe", 2));
  }

  /** A hosted Redis moves its name to the new primary, and leaves open the connections to the old one. */
  #followFailover(): typeof RECONNECT_AND_RESEND {
    if (this.#isDemoted) return RECONNECT_AND_RESEND;
    this.#isDemoted = true;
    this.#lose(
      `Redis at ${this.address} has become a read-only replica. Waiting for its address to lead to a primary.`,
    );
    const resume = () => {
      this.#isDemoted = false;
      if (!this.#isWatched || this.client.status !== "ready") return;
      this.#regain();
      this.#subscriber.disconnect(true);
    };
    this.#tryWrite().then(resume, resume);
    return RECONNECT_AND_RESEND;
  }

  #lose(warning: string): void {
    if (this.#connectedAt === undefined) return;
    this.#connectedAt = undefined;
    this.#lostAt = performance.now();
    this.warn(warning);
  }

  #regain(): void {
    this.#connectedAt = performance.now();
    this.#lostAt = undefined;
  }

  #watch(): void {
    this.#isWatched = true;
    this.#regain();
    this.client.on("close", () =>
      this.#lose(`Lost the connection to Redis at ${this.address}. Waiting for it to come back.`),
    );
    this.client.on("ready", () => this.#isDemoted || this.#regain());
  }
}

/** ioredis gives the cause as an event, and rejects only with "Connection is closed". */
function open(client: Redis): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`no answer in ${CONNECT_MS / 1000} s`)), CONNECT_MS);
    client.once("error", reject);
    client
      .connect()
      .then(() => client.ping())
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}

/** Why a server that answers cannot serve Troupe, if the error shows that. */
function unfitnessOf(error: unknown): string | undefined {
  const reason = messageOf(error);
  if (/^(CROSSSLOT|MOVED|CLUSTERDOWN)|in cluster mode/.test(reason)) {
    return "it is a Redis Cluster, which Troupe does not support. Use a single primary.";
  }
  if (/^READONLY/.test(reason)) return "it is a read-only replica. Name its primary.";
  if (!/^NOPERM/.test(reason)) return undefined;
  return `its user lacks a permission (${reason}). Troupe needs the ACL rules ~troupe:* &troupe:* +@all -@dangerous +info`;
}

function reasonOf(error: unknown): string {
  const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  if (/NOAUTH/.test(reason)) return "it needs a password, as in redis://:PASSWORD@HOST.";
  if (/WRONGPASS|invalid password/.test(reason)) return "it refused the user name or the password.";
  // A server that does not know a command quotes its arguments, and the first one sent holds the password.
  return unfitnessOf(error) ?? reason.replace(/, with args beginning with:.*/s, "");
}
