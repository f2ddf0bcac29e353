import { randomUUID } from "node:crypto";
import { type ClearedCall, type Folder, type HostCall, messageOf, type Policy } from "@troupe/protocol";
import type { Masker } from "@troupe/workspace";
import type { Broker } from "../../redis/broker.ts";
import type { Files, Report, Step } from "../order.ts";
import { Courier, type Fate, type Watch } from "./courier.ts";
import { compareRead, Freight, type Home } from "./freight.ts";
import { OutageError, POLL_MS, Roster } from "./roster.ts";
import { type Seat, Seats, shortHash } from "./seats.ts";

/** A call that takes down every worker that it reaches must not be tried on all of them. */
const MAX_LOSSES = 3;

export interface ErrandOptions {
  /** Names the tree among all that use this Redis, in every run of it. */
  tree: string;
  /** Names the project likewise. Trees of one project share warm folders and git objects. */
  project: string;
  home: Home;
  /** What a worker runs in a fresh folder. Give it only if the project is trusted. */
  setup?: string;
  confinement: Pick<Policy, "sandbox" | "protect">;
  /** Takes provider keys out of all that is sent. */
  masker: Masker;
}

export interface Errand extends Watch {
  folder: Folder;
  step: Step;
  /** A command: it is never tried again once it may have begun. */
  once?: HostCall;
  isRead?: boolean;
}

/** Gets steps done on whichever worker has the folder, and on another if that one dies. */
export class Errands {
  readonly seats: Seats;
  readonly freight: Freight;
  readonly #broker: Broker;
  readonly #options: ErrandOptions;
  readonly #names: { tree: string; project: string };
  readonly #roster: Roster;
  readonly #courier: Courier;
  #stopListening = () => {};

  constructor(broker: Broker, options: ErrandOptions) {
    this.#broker = broker;
    this.#options = options;
    this.#names = { tree: shortHash(options.tree), project: shortHash(options.project) };
    this.#roster = new Roster(broker);
    this.#courier = new Courier(broker, this.#roster);
    this.seats = new Seats(broker, this.#roster, this.#names);
    this.freight = new Freight(broker, options.home, this.#names);
  }

  async open(): Promise<void> {
    this.#stopListening = await this.#courier.listen(this.#names.tree);
  }

  async run(errand: Errand): Promise<{ fate: Fate; seat?: Seat }> {
    const { folder, signal, once } = errand;
    for (let losses = 0; !signal.aborted; ) {
      const seat = await this.seats.of(folder, signal).catch((error) => {
        if (!signal.aborted) throw error;
      });
      if (!seat) break;
      const fate = await this.#try(seat, errand);
      if (fate === "withdrawn" || (fate === "lost" && !once && ++losses < MAX_LOSSES)) continue;
      return { fate, seat };
    }
    return { fate: "withdrawn" };
  }

  /** Sends one order to one worker. Without `files`, it finds the folder as the worker has it. */
  async send(seat: Seat, { step, once, ...watch }: Omit<Errand, "folder">, files?: Files): Promise<Fate> {
    const { setup, masker } = this.#options;
    const { sandbox, protect } = this.#options.confinement;
    const attempt = randomUUID();
    const record = once ? this.#recordOf(once) : attempt;
    const place = { ...this.#names, folder: seat.folder, seat: seat.id, files };
    const order = { ...place, record, attempt, setup, confinement: { sandbox, protect }, step };
    const fate = await this.#courier.send(seat.worker, masker.redact(order), watch);
    const { records } = this.#courier;
    // Nobody need wait for this: a record expires in any case.
    (once ? records.heard(record) : records.remove(record)).catch(() => {});
    this.#take(fate, seat);
    return fate;
  }

  /** What became of a command that an earlier run sent. It waits for one that still runs. */
  async resume(call: ClearedCall, watch: Watch): Promise<Fate> {
    const seat = await this.seats.current(call.folder.root);
    const record = this.#recordOf(call);
    const fate = await this.#courier.resume(record, watch);
    await this.#courier.records.heard(record);
    this.#take(fate, seat);
    return fate;
  }

  /** Work waits out a break in the connection, but a task that has to stop does not wait for Redis. */
  async unlessCutOff<Result>(signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    const broker = this.#broker;
    const outage = () => new OutageError(`Lost the connection to Redis at ${broker.address}.`);
    let timer: NodeJS.Timeout | undefined;
    const cutOff = new Promise<never>((_, reject) => {
      timer = setInterval(() => signal.aborted && broker.connectedForMs === 0 && reject(outage()), POLL_MS);
    });
    try {
      return await Promise.race([work(), cutOff]);
    } catch (error) {
      if (broker.connectedForMs === 0) throw outage();
      const isRedis = error instanceof Error && error.name === "ReplyError";
      throw isRedis ? new OutageError(`Redis at ${broker.address} refused: ${messageOf(error)}`) : error;
    } finally {
      clearInterval(timer);
    }
  }

  async close(): Promise<void> {
    this.#stopListening();
    this.#roster.close();
    await Promise.all([this.seats.close(), this.#courier.close()]);
  }

  async #try(seat: Seat, errand: Errand): Promise<Fate> {
    const { step, isRead } = errand;
    const call = step.type === "run" ? step.call : undefined;
    const look = () =>
      this.freight.look(
        seat,
        call?.writes?.map(({ path }) => path),
      );
    const sendWith = async (files: Files) => this.send(seat, errand, await this.freight.send(seat, files));
    if (!isRead || !seat.files) return sendWith(await look());

    // A read is tried on the files that the worker has, while this side finds out whether they are still right.
    const path = call?.call.name === "read_file" ? call.call.args.path : undefined;
    const isRight = typeof path === "string" ? compareRead(seat.root, path) : undefined;
    const [fate, early] = await Promise.all([this.send(seat, errand, seat.files), isRight ? undefined : look()]);
    if (typeof fate === "string" || errand.signal.aborted || (await isRight?.(fate.outcome))) return fate;
    const files = early ?? (await look());
    return files.snapshot === fate.base ? fate : sendWith(files);
  }

  #take(fate: Fate, seat: Seat | undefined): void {
    if (typeof fate === "string") return;
    const { warnings = [], masks = [], background }: Report = fate;
    this.#options.masker.learn(masks);
    for (const warning of warnings) this.#broker.warn(warning);
    seat?.notes.push(...warnings);
    if (seat && background) seat.background = background;
  }

  #recordOf({ taskId, call }: HostCall): string {
    return shortHash(this.#names.tree, taskId, call.id);
  }
}
