import { KeyedLock, messageOf } from "@troupe/protocol";
import { BehaviorSubject, firstValueFrom, skip } from "rxjs";
import { Client } from "./client.ts";
import { type Address, digestOf, lastAddress, type Setup, startProcess } from "./process.ts";
import type { Status } from "./wire.ts";

export type State =
  | { type: "idle" | "starting" }
  | { type: "ready"; client: Client; address: Address; status: Status }
  /** With a `reason` it never started. */
  | { type: "stopped"; reason?: string };

/** The journal survives a kill, so a process that will not stop gets one. */
const STOP_MS = 20_000;

interface Surroundings {
  /** For the process's address and log. */
  folder: string;
  /** Why no process may start or be attached to, if none may. */
  obstacle(): string | undefined;
  setup(): Promise<Setup>;
  hostnameFor(port: number): Promise<string>;
}

/** One window's link to the runtime's process. Disposing of it leaves the process running. */
export class Connection {
  readonly state$ = new BehaviorSubject<State>({ type: "idle" });
  /** The tasks that were running when the process ended. */
  interrupted: readonly string[] = [];
  readonly #surroundings: Surroundings;
  readonly #disposed = new AbortController();
  readonly #lock = new KeyedLock();

  constructor(surroundings: Surroundings) {
    this.#surroundings = surroundings;
  }

  /** Attaches to the process of the window before a reload, and starts none. */
  reattach(): Promise<boolean> {
    return this.#lock.run(() => this.#reattach());
  }

  /** Starts the process if there is none. */
  client(): Promise<Client> {
    return this.#lock.run(() => this.#connect());
  }

  /** Ends the process if it runs, starts another, and resumes the tasks that this cut short. */
  restart(): Promise<void> {
    return this.#lock.run(async () => {
      const state = this.state$.value;
      if (state.type === "ready") await this.#stop(state.address.pid);
      const client = await this.#connect();
      const tasks = this.interrupted;
      this.interrupted = [];
      await Promise.all(tasks.map((id) => client.ask("POST", `tasks/${id}/resume`, {})));
    });
  }

  /** Whether the process was started with other keys, settings or code than it would be now. */
  async isOutdated(): Promise<boolean> {
    await this.#lock.idle();
    const digest = digestOf(await this.#surroundings.setup());
    const state = this.state$.value;
    return state.type === "ready" && state.address.setup !== digest;
  }

  dispose(): void {
    this.state$.complete();
    this.#disposed.abort();
  }

  async #reattach(): Promise<boolean> {
    if (this.state$.value.type === "ready") return true;
    const address = await lastAddress(this.#surroundings.folder);
    return address !== undefined && this.#attach(address);
  }

  async #connect(): Promise<Client> {
    const obstacle = this.#surroundings.obstacle();
    if (obstacle) throw new Error(obstacle);
    if (!(await this.#reattach())) {
      await this.#start().catch((error) => this.state$.next({ type: "stopped", reason: messageOf(error) }));
    }
    const state = this.state$.value;
    if (state.type === "ready") return state.client;
    throw new Error(state.type === "stopped" ? state.reason : undefined);
  }

  async #start(): Promise<void> {
    const { folder, setup, hostnameFor } = this.#surroundings;
    this.state$.next({ type: "starting" });
    const address = await startProcess(folder, await setup(), hostnameFor);
    if (!(await this.#attach(address))) throw new Error("its process does not answer.");
  }

  /** The next state comes when the process has let go of its tasks. */
  async #stop(pid: number): Promise<void> {
    process.kill(pid, "SIGTERM");
    this.state$.next({ type: "starting" });
    const timer = setTimeout(() => process.kill(pid, "SIGKILL"), STOP_MS);
    await firstValueFrom(this.state$.pipe(skip(1))).finally(() => clearTimeout(timer));
  }

  async #attach(address: Address): Promise<boolean> {
    const client = new Client(address.url);
    const statuses = client.statuses(this.#disposed.signal);
    const { value: first } = await statuses.next();
    if (!first || first.pid !== address.pid) {
      await statuses.return();
      return false;
    }
    this.state$.next({ type: "ready", client, address, status: first });
    void this.#follow(first, statuses, { client, address });
    return true;
  }

  async #follow(first: Status, rest: AsyncIterable<Status>, link: { client: Client; address: Address }): Promise<void> {
    const isWanted = () => this.state$.value.type === "ready";
    let status = first;
    for await (status of rest) if (isWanted()) this.state$.next({ type: "ready", ...link, status });
    this.interrupted = status.running;
    this.state$.next({ type: isWanted() ? "stopped" : "starting" });
  }
}
