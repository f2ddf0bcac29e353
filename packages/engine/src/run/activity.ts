import type { Supervisor, Transition } from "@troupe/machines";
import type { Clock } from "@troupe/protocol";
import { Subject } from "rxjs";
import type { TreeLog } from "./log.ts";

/** Knows who in a run has work to do, and so when nothing can go on without a person. */
export class Activity implements Supervisor {
  readonly clock: Clock;
  /** Emits each time that the last busy actor comes to rest. */
  readonly rested$ = new Subject<void>();
  readonly #log: TreeLog;
  readonly #busy = new Set<object>();

  constructor(clock: Clock, log: TreeLog) {
    this.clock = clock;
    this.#log = log;
  }

  readonly moved = (transition: Transition): void => this.#log.recordMove(transition);

  /** Any object can stand for work under way, not only an actor. */
  readonly setBusy = (actor: object, busy: boolean): void => {
    if (busy) this.#busy.add(actor);
    // Work passes from one actor to the next within a tick, so rest counts only if it outlasts one.
    else if (this.#busy.delete(actor) && this.#busy.size === 0) {
      this.clock.setTimeout(() => this.#busy.size === 0 && this.rested$.next(), 0);
    }
  };
}
