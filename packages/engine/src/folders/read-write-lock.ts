import { KeyedLock } from "@troupe/protocol";

/** For each key, any number of readers or one writer, in the order asked. */
export class ReadWriteLock {
  readonly #turn = new KeyedLock<string>();
  readonly #readers = new Map<string, Promise<unknown>>();

  async read<T>(key: string, work: () => Promise<T>): Promise<T> {
    const start = async () => {
      const reading = work();
      this.#readers.set(key, Promise.allSettled([this.#readers.get(key), reading]));
      // In an object, so that the turn ends without waiting for it.
      return { reading };
    };
    return (await this.#turn.run(start, key)).reading;
  }

  write<T>(key: string, work: () => Promise<T>): Promise<T> {
    return this.#turn.run(async () => {
      await this.#readers.get(key);
      return work();
    }, key);
  }
}
