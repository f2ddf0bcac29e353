import { mkdir, mkdtemp, readdir, realpath, rm, rmdir } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { hashOf, ifMissing } from "@troupe/workspace";

/** How many checkouts a worker keeps that no row is using. */
const MAX_IDLE = 8;

interface Entry<Value> {
  folder: Promise<string>;
  value: Promise<Value>;
  users: number;
}

/** Removes a folder, but for the work that rows could not deliver. `steps` lead from the folder to that, and `*` is any name. */
export async function removeUnlessKept(folder: string, [step, ...steps]: readonly string[]): Promise<void> {
  if (step === undefined) return;
  for (const entry of (await readdir(folder, { withFileTypes: true }).catch(ifMissing)) ?? []) {
    const path = join(folder, entry.name);
    if (entry.isDirectory() && (step === "*" || step === entry.name)) await removeUnlessKept(path, steps);
    else await rm(path, { recursive: true, force: true, maxRetries: 3 });
  }
  await rmdir(folder).catch((error) => error.code === "ENOTEMPTY" || ifMissing(error));
}

const KEPT = ["tasks", "*", "kept"];
const removeCheckout = (folder: string) => removeUnlessKept(folder, KEPT);
const removeCheckouts = (root: string) => removeUnlessKept(root, ["*", ...KEPT]);

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

/** A worker's folders, one for each workspace that it works on. Even workers with the same home share none. */
export class ProjectCheckouts<Value> {
  readonly #root: string;
  /** The one that was used last comes last. */
  readonly #entries = new Map<string, Entry<Value>>();

  private constructor(root: string) {
    this.#root = root;
  }

  /** Also removes what killed workers of this machine have left. */
  static async open<Value>(home: string): Promise<ProjectCheckouts<Value>> {
    const all = join(home, "rows");
    const machine = hashOf(hostname()).slice(0, 8);
    await mkdir(all, { recursive: true, mode: 0o700 });
    for (const name of await readdir(all)) {
      const [host, pid] = name.split("-");
      if (host === machine && !isRunning(Number(pid))) await removeCheckouts(join(all, name)).catch(() => {});
    }
    return new ProjectCheckouts(await realpath(await mkdtemp(join(all, `${machine}-${process.pid}-`))));
  }

  /** Lends the checkout with this key, which `make` fills if it is new. */
  async use<Result>(key: string, make: (folder: string) => Promise<Value>, work: (value: Value) => Promise<Result>) {
    const folder = this.#entries.get(key)?.folder ?? mkdtemp(`${this.#root}/`);
    const entry = this.#entries.get(key) ?? { folder, value: folder.then(make), users: 0 };
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    entry.users++;
    try {
      const value = await entry.value.catch(async (error) => {
        await this.#drop(key, entry);
        throw error;
      });
      return await work(value);
    } finally {
      entry.users--;
      const idle = [...this.#entries].filter(([, { users }]) => users === 0);
      await Promise.all(idle.slice(0, -MAX_IDLE).map(([key, entry]) => this.#drop(key, entry)));
    }
  }

  close(): Promise<void> {
    return removeCheckouts(this.#root);
  }

  async #drop(key: string, entry: Entry<Value>): Promise<void> {
    if (this.#entries.get(key) === entry) this.#entries.delete(key);
    await entry.folder.then(removeCheckout).catch(() => {});
  }
}
