import { Observable } from "rxjs";

interface Waiter {
  limit: number;
  grant(): void;
}

/** A first-come, first-served semaphore. */
export class Slots {
  readonly #waiting = new Set<Waiter>();
  #held = 0;

  /** Emits once fewer than `limit` slots are held, and holds one until it is unsubscribed from. */
  take(limit: number): Observable<void> {
    return new Observable((subscriber) => {
      const waiter = { limit, grant: () => subscriber.next() };
      this.#waiting.add(waiter);
      subscriber.add(() => {
        if (!this.#waiting.delete(waiter)) this.#held--;
        this.#admit();
      });
      this.#admit();
    });
  }

  #admit(): void {
    for (const waiter of this.#waiting) {
      if (this.#held >= waiter.limit) return;
      this.#waiting.delete(waiter);
      this.#held++;
      waiter.grant();
    }
  }
}
