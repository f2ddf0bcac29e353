import { Observable } from "rxjs";

/** Work with the same key is done one piece at a time, in the order asked. Leave the key out for a single lock. */
export class KeyedLock<Key = void> {
  readonly #last = new Map<Key, Promise<unknown>>();

  run<Result>(work: () => Result | Promise<Result>, key: Key): Promise<Result> {
    const result = (this.#last.get(key) ?? Promise.resolve()).then(work);
    const forget = () => this.#last.get(key) === settled && this.#last.delete(key);
    const settled: Promise<unknown> = result.then(forget, forget);
    this.#last.set(key, settled);
    return result;
  }

  /** Emits once it has the lock, and keeps it until it is unsubscribed from. */
  hold(key: Key): Observable<void> {
    return new Observable((subscriber) => {
      const released = new Promise<void>((resolve) => subscriber.add(() => resolve()));
      void this.run(() => {
        subscriber.next();
        return released;
      }, key);
    });
  }

  /** Resolves when all the work that has been asked for so far is done. */
  async idle(): Promise<void> {
    await Promise.all(this.#last.values());
  }
}
