import { randomBytes } from "node:crypto";
import { mkdir, mkdtemp, readdir, rm, stat, utimes } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { KeyedLock } from "@troupe/protocol";
import { type Environment, type Masker, openStore, type SnapshotStore } from "@troupe/workspace";
import { SnapshotExchange } from "../../exchange.ts";
import type { WorkerInfo } from "../../worker/presence.ts";
import type { WorkerContext } from "../../worker/worker.ts";
import { ASSIGNMENT_RENEWAL_MS, assignmentKey, type Job } from "../job.ts";
import { Checkout } from "./checkout.ts";
import { CheckoutSession } from "./session.ts";

const DAY_MS = 86_400_000;
const GONE = { recursive: true, force: true };

export interface PoolOptions {
  home: string;
  /** What commands inherit. It must already lack provider keys. */
  env: Environment;
  /** Takes this worker's secrets out of all that it sends. */
  masker: Masker;
}

/** A checkout, and the caller's folder that last used it. Without a session it is free. */
interface PoolEntry extends Pick<Job, "tree" | "folder" | "assignment"> {
  checkout: Checkout;
  session: CheckoutSession | undefined;
  jobs: number;
}

/** All that a worker keeps on disk for tool calls. It goes when the worker does. */
export class CheckoutPool {
  readonly #worker: WorkerContext;
  readonly #options: PoolOptions;
  readonly #exchange: SnapshotExchange;
  readonly #dir: string;
  /** For scratch folders, whose path is put into commands, and so should need no quoting. */
  readonly #temp: string;
  readonly #stores = new Map<string, SnapshotStore>();
  /** The least recently freed come first. */
  readonly #entries = new Set<PoolEntry>();
  readonly #lock = new KeyedLock();

  static async open(worker: WorkerContext, options: PoolOptions): Promise<CheckoutPool> {
    const dir = join(options.home, "workers", worker.id);
    await mkdir(dir, { recursive: true, mode: 0o700 });
    const pool = new CheckoutPool(worker, options, dir, await mkdtemp(join(tmpdir(), "troupe-worker-")));
    await pool.tidy();
    return pool;
  }

  private constructor(worker: WorkerContext, options: PoolOptions, dir: string, temp: string) {
    this.#worker = worker;
    this.#options = options;
    this.#exchange = new SnapshotExchange(worker.broker);
    this.#dir = dir;
    this.#temp = temp;
  }

  folders(): WorkerInfo["folders"] {
    return [...this.#entries].map(({ checkout, session, tree }) => ({
      project: checkout.project,
      ...(session && { tree }),
    }));
  }

  /** Lends the session that a job belongs to, and begins it if need be. */
  async withSession<Result>(job: Job, work: (session: CheckoutSession) => Promise<Result>): Promise<Result> {
    const { entry, session } = this.#join(job) ?? (await this.#lock.run(() => this.#assign(job)));
    return work(session).finally(() => entry.jobs--);
  }

  /** Ends the sessions whose callers have left or died. */
  sweep(): Promise<void> {
    return this.#lock.run(() => this.#sweep());
  }

  /** Frees disk space: snapshots that nobody needs, and what killed workers left a day ago or more. */
  async tidy(): Promise<void> {
    await utimes(this.#dir, new Date(), new Date());
    for (const name of await readdir(dirname(this.#dir))) {
      const other = join(dirname(this.#dir), name);
      const stats = await stat(other).catch(() => undefined);
      if (stats && stats.mtimeMs < Date.now() - DAY_MS) await rm(other, GONE);
    }
    for (const store of this.#stores.values()) await store.collect();
  }

  close(): Promise<void> {
    return this.#lock.run(async () => {
      await Promise.all([...this.#entries].map(({ session }) => session?.end()));
      await Promise.all([rm(this.#dir, GONE), rm(this.#temp, GONE)]);
    });
  }

  #join({ assignment }: Job): { entry: PoolEntry; session: CheckoutSession } | undefined {
    const entry = [...this.#entries].find((one) => one.assignment === assignment);
    if (!entry?.session) return undefined;
    entry.jobs++;
    return { entry, session: entry.session };
  }

  async #assign(job: Job): Promise<{ entry: PoolEntry; session: CheckoutSession }> {
    const joined = this.#join(job);
    if (joined) return joined;
    await this.#sweep();
    const { tree, folder, assignment, project } = job;
    const free = [...this.#entries].filter(({ session, checkout }) => !session && checkout.project === project);
    const old = free.find((one) => one.folder === folder) ?? free.at(-1);
    const checkout = old?.checkout ?? this.#newCheckout(job);
    const { env, masker } = this.#options;
    const session = new CheckoutSession({
      checkout,
      stateDir: join(this.#temp, tree),
      env,
      masker,
      exchange: this.#exchange,
    });
    const entry = { tree, folder, assignment, checkout, session, jobs: 1 };
    this.#entries.add(entry);
    if (old) await this.#forget(old);
    return { entry, session };
  }

  #newCheckout({ project, workspace: userPath }: Job): Checkout {
    const [env, home] = [this.#options.env, this.#dir];
    const store = this.#stores.get(project) ?? openStore({ home, workspace: join(home, project), userPath, env });
    this.#stores.set(project, store);
    const root = join(home, "checkouts", randomBytes(4).toString("hex"));
    return new Checkout({ root, project, store, exchange: this.#exchange });
  }

  async #sweep(): Promise<void> {
    const { broker, id, concurrency } = this.#worker;
    for (const entry of [...this.#entries].filter(({ session }) => session)) {
      const holder = await broker.client.get(assignmentKey(entry.folder));
      // After an outage, callers need time to renew what has lapsed.
      const wanted = holder
        ? holder === `${id} ${entry.assignment}`
        : broker.connectedForMs < 3 * ASSIGNMENT_RENEWAL_MS;
      if (wanted || entry.jobs > 0) continue;
      const { session } = entry;
      entry.session = undefined;
      this.#entries.delete(entry);
      this.#entries.add(entry);
      await session?.end();
    }
    const free = [...this.#entries].filter(({ session }) => !session);
    for (const entry of free.slice(0, -concurrency)) await Promise.all([this.#forget(entry), entry.checkout.remove()]);
  }

  async #forget(entry: PoolEntry): Promise<void> {
    this.#entries.delete(entry);
    if (![...this.#entries].some(({ tree }) => tree === entry.tree)) await rm(join(this.#temp, entry.tree), GONE);
  }
}
