import { setTimeout as sleep } from "node:timers/promises";
import type { Broker } from "../../redis/broker.ts";
import { BEAT_MS, listWorkers, type WorkerInfo } from "../../worker/presence.ts";

export const POLL_MS = 250;
const WAIT_MINUTES = 10;
/** Once Redis is back, a worker needs this long to reconnect and show itself. */
const SETTLE_MS = 3 * BEAT_MS;

/** Nothing can run until a person has mended Redis or started a worker. The call stays open, for a resume. */
export class OutageError extends Error {
  override name = "OutageError";
}

/** What a caller knows of the workers, kept fresh so that a call need not ask first. */
export class WorkerRegistry {
  readonly close: () => void;
  readonly #broker: Broker;
  #workers: WorkerInfo[] = [];
  #complete = false;

  constructor(broker: Broker) {
    this.#broker = broker;
    this.close = broker.every(POLL_MS, () => this.refresh());
  }

  async refresh(): Promise<void> {
    const askedAt = performance.now();
    this.#workers = await listWorkers(this.#broker);
    this.#complete = this.#broker.connectedForMs - (performance.now() - askedAt) > SETTLE_MS;
  }

  find(id: string): WorkerInfo | undefined {
    return this.#workers.find((worker) => worker.id === id);
  }

  isDead(id: string): boolean {
    return this.#complete && !this.find(id);
  }

  takesWork(id: string): boolean {
    return !this.isDead(id) && !this.find(id)?.draining;
  }

  /** The workers that take work, as soon as there is one. */
  async available(signal: AbortSignal): Promise<[WorkerInfo, ...WorkerInfo[]]> {
    const { address, warn } = this.#broker;
    for (let waitedMs = 0; waitedMs < WAIT_MINUTES * 60_000; waitedMs += POLL_MS) {
      await this.refresh();
      const [first, ...others] = this.#workers.filter(({ draining }) => !draining);
      if (first) return [first, ...others];
      if (waitedMs === 0) warn(`Waiting for a worker. Start one with: troupe worker --redis ${address}`);
      await sleep(POLL_MS, undefined, { signal });
    }
    throw new OutageError(`No worker came to ${address} in ${WAIT_MINUTES} minutes.`);
  }
}
