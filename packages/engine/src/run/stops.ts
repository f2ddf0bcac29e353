import type { StopEvent, StopKind } from "@troupe/machines";
import { type EndStatus, parentIdOf, type TreeState, taskOf } from "@troupe/protocol";
import { Observable } from "rxjs";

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
  readonly #watchers = new Set<() => void>();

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
    for (const watcher of [...this.#watchers]) if (this.#watchers.has(watcher)) watcher();
  }

  kindFor(taskId: string): StopKind | undefined {
    if (this.#isCancelled(taskId)) return "cancel";
    return this.#halt ? "halt" : undefined;
  }

  of(taskId: string): Observable<StopEvent> {
    return new Observable((subscriber) => this.#watch(taskId, (kind) => subscriber.next({ type: "stop", kind })));
  }

  /** Does work with a signal that fires when the task has to stop, or when `also` does. */
  async during<Result>(taskId: string, work: (signal: AbortSignal) => Promise<Result>, also?: AbortSignal) {
    const controller = new AbortController();
    const abort = () => controller.abort();
    const unwatch = this.#watch(taskId, abort);
    also?.addEventListener("abort", abort);
    return work(controller.signal).finally(unwatch);
  }

  /** Tells of each new kind of stop, and at once of one that is in force. Gives the function that ends this. */
  #watch(taskId: string, tell: (kind: StopKind) => void): () => void {
    let told: StopKind | undefined;
    const watcher = () => {
      const kind = this.kindFor(taskId);
      if (kind === undefined || kind === told) return;
      told = kind;
      tell(kind);
    };
    this.#watchers.add(watcher);
    watcher();
    return () => this.#watchers.delete(watcher);
  }

  #isCancelled(taskId: string | undefined): boolean {
    return taskId !== undefined && (taskOf(this.#state, taskId).cancelled || this.#isCancelled(parentIdOf(taskId)));
  }
}
