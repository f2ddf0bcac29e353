import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { KeyedLock } from "@troupe/protocol";

export interface TokenCounter {
  /** About how many tokens the texts hold. It never rejects: without its thread, it estimates. */
  count(texts: readonly string[]): Promise<number>;
  /** Ends the thread, once the counts already asked for are done. */
  close(): Promise<void>;
}

/** Below this, an estimate cannot be wrong by enough to be worth loading a vocabulary. */
const LARGE_CHARS = 16_000;
/** Prose has about four and code about three. Too high a count only condenses a little early. */
const BYTES_PER_TOKEN = 3;

const estimate = (texts: readonly string[]): number =>
  Math.ceil(texts.reduce((bytes, text) => bytes + Buffer.byteLength(text), 0) / BYTES_PER_TOKEN);

/** The first large text starts a worker thread, which never keeps an idle process alive. */
export function createTokenCounter(): TokenCounter {
  let worker: Worker | undefined;
  const lock = new KeyedLock();
  let closed = false;

  async function tokenise(texts: readonly string[]): Promise<number> {
    try {
      // The host program's flags, such as --input-type or a loader, are not for this thread.
      worker ??= new Worker(new URL("./tokens.worker.js", import.meta.url), { execArgv: [] });
      worker.ref();
      worker.postMessage(texts);
      const [tokens] = await once(worker, "message");
      worker.unref();
      return tokens;
    } catch {
      worker = undefined;
      return estimate(texts);
    }
  }

  return {
    async count(texts) {
      const large = texts.filter((text) => text.length >= LARGE_CHARS);
      if (closed || large.length === 0) return estimate(texts);
      const counted = lock.run(() => tokenise(large));
      return estimate(texts.filter((text) => text.length < LARGE_CHARS)) + (await counted);
    },
    async close() {
      closed = true;
      await lock.idle();
      await worker?.terminate();
    },
  };
}
