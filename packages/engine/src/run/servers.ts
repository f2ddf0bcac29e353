import type { RunningCommand, Server } from "@troupe/workspace";
import { Subject } from "rxjs";
import type { Servers } from "../api.ts";

export class ServerRegistry implements Servers {
  readonly ended$ = new Subject<Server>();
  readonly #running = new Map<string, { server: Server; process: RunningCommand; isStopping?: boolean }>();

  /** From now on, only `stop` and `close` end the process. */
  keep(server: Server, process: RunningCommand): void {
    this.#running.set(server.id, { server, process });
    void process.gone.then(() => {
      const wasStopped = this.#running.get(server.id)?.isStopping;
      this.#running.delete(server.id);
      if (!wasStopped) this.ended$.next(server);
    });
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
    await Promise.all([...this.#running.keys()].map((id) => this.stop(id)));
    this.ended$.complete();
  }
}
