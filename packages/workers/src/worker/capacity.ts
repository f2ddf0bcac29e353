import { BehaviorSubject, filter, firstValueFrom, fromEvent, merge } from "rxjs";
import type { JobFacts, WorkerInfo } from "./presence.ts";

type Jobs = WorkerInfo["jobs"];

/** One limit on the jobs of a worker, whichever queues they come from. */
export class Capacity {
  readonly #limit: number;
  readonly #jobs$ = new BehaviorSubject<Jobs>([]);

  constructor(limit: number) {
    this.#limit = limit;
  }

  get jobs(): Jobs {
    return this.#jobs$.value;
  }

  /** Waits for a free place, or for the signal, and takes nothing. */
  async vacancy(signal: AbortSignal): Promise<void> {
    const free$ = this.#jobs$.pipe(filter(({ length }) => length < this.#limit));
    if (!signal.aborted) await firstValueFrom(merge(free$, fromEvent(signal, "abort")));
  }

  /** Gives the function that frees the place, if there is one. */
  take(facts: JobFacts): (() => void) | undefined {
    if (this.jobs.length >= this.#limit) return undefined;
    const job = { ...facts, startedAt: Date.now() };
    this.#jobs$.next([...this.jobs, job]);
    return () => this.#jobs$.next(this.jobs.filter((other) => other !== job));
  }
}
