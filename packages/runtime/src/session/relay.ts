// Deltas are not journalled, so they reach other processes through a folder. A reader keeps the file `ID` fresh, and
// for as long as it does, the tree's owner keeps `ID.json` up to date. A tree that nobody watches costs no write.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { rootIdOf, type TroupeEvent } from "@troupe/protocol";
import { type Deltas, Unstored } from "./deltas.ts";

const PUBLISH_MS = 60;
const RENEW_MS = 2000;
const LAPSE_MS = 10_000;

/** The journal gets everything in the end, so a full disk or a file that has gone costs only the live view. */
function ifPossible<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** Shows this process's deltas to the readers in others. */
export class Publisher {
  readonly #folder: string;
  readonly #deltas: Deltas;
  /** The trees that run here, and whether the file of each is up to date. */
  readonly #trees = new Map<string, { isPublished: boolean; hasFile: boolean }>();
  #timer: NodeJS.Timeout | undefined;

  constructor(folder: string, deltas: Deltas) {
    this.#folder = folder;
    this.#deltas = deltas;
  }

  /** To be called with each event, once `deltas` has it. */
  notice({ taskId }: TroupeEvent): void {
    const rootId = rootIdOf(taskId);
    const hasFile = this.#trees.get(rootId)?.hasFile ?? false;
    if (this.#deltas.has(rootId)) {
      this.#trees.set(rootId, { isPublished: false, hasFile });
      this.#timer ??= setInterval(() => this.#publish(), PUBLISH_MS).unref();
      return;
    }
    this.#trees.delete(rootId);
    if (hasFile) ifPossible(() => rmSync(join(this.#folder, `${rootId}.json`)));
    if (this.#trees.size > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  #publish(): void {
    const names = ifPossible(() => readdirSync(this.#folder)) ?? [];
    for (const rootId of names.filter((name) => !name.includes("."))) ifPossible(() => this.#serve(rootId));
  }

  #serve(rootId: string): void {
    const request = join(this.#folder, rootId);
    const tree = this.#trees.get(rootId);
    if (Date.now() - statSync(request).mtimeMs > LAPSE_MS) {
      for (const path of [`${request}.json`, request]) rmSync(path, { force: true });
      if (tree) tree.isPublished = false;
    } else if (tree && !tree.isPublished) {
      writeFileSync(`${request}.new`, JSON.stringify(this.#deltas.unstored(rootId)), { mode: 0o600 });
      renameSync(`${request}.new`, `${request}.json`);
      this.#trees.set(rootId, { isPublished: true, hasFile: true });
    }
  }
}

/** Gives a function that asks the tree's owner for its deltas, and returns the latest that it has published. */
export function subscribeTo(folder: string, rootId: string): () => Unstored | undefined {
  const request = join(folder, rootId);
  let askedAt = 0;
  return () =>
    ifPossible(() => {
      if (Date.now() - askedAt > RENEW_MS) {
        mkdirSync(folder, { recursive: true, mode: 0o700 });
        writeFileSync(request, "watched\n");
        askedAt = Date.now();
      }
      return Unstored.parse(JSON.parse(readFileSync(`${request}.json`, "utf8")));
    });
}
