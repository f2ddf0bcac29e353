// A conversation has no task until its first prompt, yet an editor that restarts will ask for it by its id.
import { mkdir, readdir, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type Env, locations } from "@troupe/project";

const KEPT_MS = 30 * 24 * 3600 * 1000;

/** An empty file for each such conversation. */
export class EmptySessions {
  readonly #folder: string;

  constructor(env: Env) {
    this.#folder = join(locations(env).home, "acp-sessions");
  }

  /** Editors open many that are never used, so this also forgets old ones. */
  async add(id: string): Promise<void> {
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    await writeFile(join(this.#folder, id), "");
    for (const other of await readdir(this.#folder)) {
      const made = await stat(join(this.#folder, other)).catch(() => undefined);
      if (made && Date.now() - made.mtimeMs > KEPT_MS) await this.remove(other);
    }
  }

  async has(id: string): Promise<boolean> {
    return (await readdir(this.#folder).catch((): string[] => [])).includes(id);
  }

  async remove(id: string): Promise<void> {
    if (await this.has(id)) await rm(join(this.#folder, id), { force: true });
  }
}
