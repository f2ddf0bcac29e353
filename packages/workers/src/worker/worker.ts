import { randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import { hostname } from "node:os";
import type { Broker } from "../redis/broker.ts";
import { Capacity } from "./capacity.ts";
import { Consumer, type Consumption } from "./consumer.ts";
import { announce, BEAT_MS, retire, SILENT_MS, type WorkerInfo } from "./presence.ts";

/** What a kind of job gets from the worker that it is plugged into. */
export interface WorkerContext {
  readonly id: string;
  readonly broker: Broker;
  readonly concurrency: number;
  /** Fires when the worker starts to drain. It waits for running jobs, so a long one should hand itself back. */
  readonly draining: AbortSignal;
  /** Takes jobs from a queue, at any time before the drain. Resolves to a function that drains this queue alone. */
  consume(consumption: Consumption, options?: { counted?: boolean }): Promise<() => Promise<void>>;
}

export interface Service {
  folders?(): WorkerInfo["folders"];
  /** Called when the last job is done. */
  close(): Promise<void>;
}

export type JobKind = (worker: WorkerContext) => Promise<Service>;

export interface WorkerOptions {
  concurrency: number;
  kinds: readonly JobKind[];
  /** How long a silence of this worker means that it is dead. */
  silentMs?: number;
}

export interface RunningWorker {
  readonly id: string;
  /** Takes no more jobs, finishes those that it has, and leaves. The broker stays open. */
  drain(): Promise<void>;
  /** As `drain`, but tells the running jobs to stop. */
  abort(): Promise<void>;
}

/** Resolves when the worker takes jobs. */
export async function startWorker(broker: Broker, options: WorkerOptions): Promise<RunningWorker> {
  const { concurrency, kinds, silentMs = SILENT_MS } = options;
  const host = hostname();
  const id = `${host.replace(/\..*/, "").replace(/[^\w-]/g, "-")}-${randomBytes(3).toString("hex")}`;
  const capacity = new Capacity(concurrency);
  const [draining, aborted] = [new AbortController(), new AbortController()];
  // Each running job may listen.
  setMaxListeners(0, draining.signal, aborted.signal);
  const consumers = new Set<Consumer>();

  async function consume(consumption: Consumption, { counted = true } = {}) {
    if (draining.signal.aborted) return async () => {};
    const consumer = new Consumer(broker, consumption, aborted.signal);
    consumers.add(consumer);
    await consumer.start(counted ? capacity : new Capacity(Number.POSITIVE_INFINITY));
    return () => consumer.drain().then(() => void consumers.delete(consumer));
  }

  const context = { id, broker, concurrency, draining: draining.signal, consume };
  const services = await Promise.all(kinds.map((kind) => kind(context)));
  const identity = { id, host, pid: process.pid, startedAt: Date.now(), concurrency };
  const beat = () => {
    const folders = services.flatMap((service) => service.folders?.() ?? []);
    return announce(broker, { ...identity, draining: draining.signal.aborted, jobs: capacity.jobs, folders }, silentMs);
  };
  await beat();
  const stopBeating = broker.every(Math.min(BEAT_MS, silentMs / 4), beat);

  async function leave(): Promise<void> {
    draining.abort();
    await Promise.all([beat(), ...[...consumers].map((consumer) => consumer.drain())]);
    await Promise.all(services.map((service) => service.close()));
    stopBeating();
    await retire(broker, id);
  }

  let left: Promise<void> | undefined;
  const drain = () => (left ??= leave());
  return {
    id,
    drain,
    abort() {
      aborted.abort();
      return drain();
    },
  };
}
