import type { RunningCommand, Server } from "@troupe/workspace";
import { Subject } from "rxjs";
import type { Servers } from "../api.ts";

export class ServerRegistry implements Servers {
  readonly ended$ = new Subject<Server>();
  readonly #running = new Map<string, { server: Server; process: RunningCommand; isStopping?: boolean }>();
  readonly #disowned = new WeakSet<RunningCommand>();

  /** From now on, only `stop` and `close` end the process. */
  keep(server: Server, process: RunningCommand): void {
    this.#running.set(server.id, { server, process });
    void process.gone.then(() => {
      const wasStopped = this.#running.get(server.id)?.isStopping;
      this.#running.delete(server.id);
      if (!wasStopped) this.ended$.next(server);
    });
  }

  /** The same registry, for a run whose servers are to outlive the runtime and its process too. */
  get disowning() {
    return {
      keep: (server: Server, process: RunningCommand) => {
        process.disown();
        this.#disowned.add(process);
        this.keep(server, process);
      },
      list: () => this.list(),
      processOf: (id: string) => this.processOf(id),
    };
  }

  list(): Server[] {
    return [...this.#running.values()].map(({ server }) => server);
  }

  processOf(id: string): RunningCommand | undefined {
    return this.#running.get(id)?.process;
  }

  async stop(id: string): Promise<void> {
    const entry = this.#running.get(id);
    if (!entry) return;
    entry.isStopping = true;
    await entry.process.stop();
  }

  async close(): Promise<void> {
    const owned = [...this.#running.values()].filter(({ process }) => !this.#disowned.has(process));
    await Promise.all(owned.map(({ server }) => this.stop(server.id)));
    this.ended$.complete();
  }
}
