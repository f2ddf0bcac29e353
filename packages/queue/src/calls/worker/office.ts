import { randomBytes } from "node:crypto";
import { mkdir, mkdtemp, readdir, rm, stat, utimes } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type Environment, type Masker, openStore, type SnapshotStore } from "@troupe/workspace";
import { SnapshotExchange } from "../../exchange.ts";
import type { WorkerInfo } from "../../worker/presence.ts";
import type { WorkerContext } from "../../worker/worker.ts";
import { type Order, SEAT_RENEWAL_MS, seatKey } from "../order.ts";
import { Desk } from "./desk.ts";
import { Stay } from "./stay.ts";

const DAY_MS = 86_400_000;
const GONE = { recursive: true, force: true };

export interface OfficeOptions {
  home: string;
  /** What commands inherit. It must already lack provider keys. */
  env: Environment;
  /** Takes this worker's secrets out of all that it sends. */
  masker: Masker;
}

/** A desk and its last user. Without a stay it is free. */
interface Booking extends Pick<Order, "tree" | "folder" | "seat"> {
  desk: Desk;
  stay: Stay | undefined;
  orders: number;
}

/** All that a worker keeps on disk for tool calls. It goes when the worker does. */
export class Office {
  readonly #worker: WorkerContext;
  readonly #options: OfficeOptions;
  readonly #exchange: SnapshotExchange;
  readonly #dir: string;
  /** For scratch folders, whose path is put into commands, and so should need no quoting. */
  readonly #temp: string;
  readonly #stores = new Map<string, SnapshotStore>();
  /** The least recently freed come first. */
  readonly #bookings = new Set<Booking>();
  #turn: Promise<unknown> = Promise.resolve();

  static async open(worker: WorkerContext, options: OfficeOptions): Promise<Office> {
    const dir = join(options.home, "workers", worker.id);
    await mkdir(dir, { recursive: true, mode: 0o700 });
    const office = new Office(worker, options, dir, await mkdtemp(join(tmpdir(), "troupe-worker-")));
    await office.tidy();
    return office;
  }

  private constructor(worker: WorkerContext, options: OfficeOptions, dir: string, temp: string) {
    this.#worker = worker;
    this.#options = options;
    this.#exchange = new SnapshotExchange(worker.broker);
    this.#dir = dir;
    this.#temp = temp;
  }

  folders(): WorkerInfo["folders"] {
    return [...this.#bookings].map(({ desk, stay, tree }) => ({ project: desk.project, ...(stay && { tree }) }));
  }

  /** Lends the stay that an order belongs to, and begins it if need be. */
  async withStay<Result>(order: Order, work: (stay: Stay) => Promise<Result>): Promise<Result> {
    const { booking, stay } = this.#join(order) ?? (await this.#inTurn(() => this.#book(order)));
    return work(stay).finally(() => booking.orders--);
  }

  /** Ends the stays whose callers have left or died. */
  sweep(): Promise<void> {
    return this.#inTurn(() => this.#sweep());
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
    return this.#inTurn(async () => {
      await Promise.all([...this.#bookings].map(({ stay }) => stay?.end()));
      await Promise.all([rm(this.#dir, GONE), rm(this.#temp, GONE)]);
    });
  }

  #join({ seat }: Order): { booking: Booking; stay: Stay } | undefined {
    const booking = [...this.#bookings].find((one) => one.seat === seat);
    if (!booking?.stay) return undefined;
    booking.orders++;
    return { booking, stay: booking.stay };
  }

  async #book(order: Order): Promise<{ booking: Booking; stay: Stay }> {
    const joined = this.#join(order);
    if (joined) return joined;
    await this.#sweep();
    const { tree, folder, seat, project } = order;
    const free = [...this.#bookings].filter(({ stay, desk }) => !stay && desk.project === project);
    const old = free.find((one) => one.folder === folder) ?? free.at(-1);
    const desk = old?.desk ?? this.#newDesk(project);
    const { env, masker } = this.#options;
    const stay = new Stay({ desk, stateDir: join(this.#temp, tree), env, masker, exchange: this.#exchange });
    const booking = { tree, folder, seat, desk, stay, orders: 1 };
    this.#bookings.add(booking);
    if (old) await this.#forget(old);
    return { booking, stay };
  }

  #newDesk(project: string): Desk {
    const [env, home] = [this.#options.env, this.#dir];
    const store = this.#stores.get(project) ?? openStore({ home, workspace: join(home, project), env });
    this.#stores.set(project, store);
    const root = join(home, "desks", randomBytes(4).toString("hex"));
    return new Desk({ root, project, store, exchange: this.#exchange });
  }

  async #sweep(): Promise<void> {
    const { broker, id, concurrency } = this.#worker;
    for (const booking of [...this.#bookings].filter(({ stay }) => stay)) {
      const holder = await broker.client.get(seatKey(booking.folder));
      // After an outage, callers need time to renew what has lapsed.
      const wanted = holder ? holder === `${id} ${booking.seat}` : broker.connectedForMs < 3 * SEAT_RENEWAL_MS;
      if (wanted || booking.orders > 0) continue;
      const { stay } = booking;
      booking.stay = undefined;
      this.#bookings.delete(booking);
      this.#bookings.add(booking);
      await stay?.end();
    }
    const free = [...this.#bookings].filter(({ stay }) => !stay);
    for (const booking of free.slice(0, -concurrency))
      await Promise.all([this.#forget(booking), booking.desk.remove()]);
  }

  async #forget(booking: Booking): Promise<void> {
    this.#bookings.delete(booking);
    if (![...this.#bookings].some(({ tree }) => tree === booking.tree)) await rm(join(this.#temp, booking.tree), GONE);
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#turn.then(work);
    this.#turn = result.catch(() => {});
    return result;
  }
}
