import type { StopEvent, StopKind } from "@troupe/machines";
import { type EndStatus, parentIdOf, type TreeState, taskOf } from "@troupe/protocol";
import { distinctUntilChanged, filter, map, type Observable, Subject, startWith } from "rxjs";

export interface Halt {
  status: Exclude<EndStatus, "completed">;
  error?: string;
  /** The provider is out of order, which is no fault of the task. */
  isOutage?: boolean;
}

/** Who in a tree has to stop, and why. It lives outside the machines, so it reaches processes even if an actor dies. */
export class Stops {
  /** No more requests are admitted. The tree halts with this once what is in flight has come to rest. */
  pause: Halt | undefined;
  #halt: Halt | undefined;
  readonly #state: TreeState;
  readonly #changed$ = new Subject<void>();

  constructor(state: TreeState) {
    this.#state = state;
  }

  get halted(): Halt | undefined {
    return this.#halt;
  }

  /** Stops every task so that it can be resumed. The first reason stands. */
  halt(reason: Halt): void {
    this.#halt ??= reason;
    this.recheck();
  }

  /** To be called when a task's cancellation has been recorded. */
  recheck(): void {
    this.#changed$.next();
  }

  kindFor(taskId: string): StopKind | undefined {
    if (this.#isCancelled(taskId)) return "cancel";
    return this.#halt ? "halt" : undefined;
  }

  of(taskId: string): Observable<StopEvent> {
    return this.#changed$.pipe(
      startWith(undefined),
      map(() => this.kindFor(taskId)),
      filter((kind) => kind !== undefined),
      distinctUntilChanged(),
      map((kind) => ({ type: "stop", kind })),
    );
  }

  /** Does work with a signal that fires when the task has to stop, or when `also` does. */
  async during<Result>(taskId: string, work: (signal: AbortSignal) => Promise<Result>, also?: AbortSignal) {
    const controller = new AbortController();
    const abort = () => controller.abort();
    const subscription = this.of(taskId).subscribe(abort);
    also?.addEventListener("abort", abort);
    return work(controller.signal).finally(() => subscription.unsubscribe());
  }

  #isCancelled(taskId: string | undefined): boolean {
    return taskId !== undefined && (taskOf(this.#state, taskId).cancelled || this.#isCancelled(parentIdOf(taskId)));
  }
}
