import { parseEnv } from "node:util";
import { readVitalText } from "./files.ts";
import type { Env } from "./locations.ts";
import { save } from "./user-file.ts";

/** The `.env` beside the user's config. */
export class KeyFile {
  readonly path: string;
  readonly #text: string;
  readonly #added = new Map<string, string>();

  private constructor(path: string, text: string) {
    this.path = path;
    this.#text = text;
  }

  static async open(path: string): Promise<KeyFile> {
    return new KeyFile(path, (await readVitalText(path)) ?? "");
  }

  get changed(): boolean {
    return this.#added.size > 0;
  }

  /** Gives the key a variable of the profile's own, so that it reaches no other server, and returns its name. */
  store(profile: string, key: string): string {
    const saved = parseEnv(this.#text) as Env;
    const words = profile.toUpperCase().match(/[A-Z\d]+/g) ?? [];
    for (let ordinal = 1; ; ordinal++) {
      const name = ["ROO", ...words, ...(ordinal > 1 ? [ordinal] : []), "API_KEY"].join("_");
      const present = saved[name] ?? this.#added.get(name);
      if (present === undefined) this.#added.set(name, key);
      if ((present ?? key) === key) return name;
    }
  }

  /** A later line wins, so whatever the file says already can stay. */
  set(variable: string, key: string): void {
    this.#added.set(variable, key);
  }

  async save(): Promise<void> {
    if (!this.changed) return;
    const lines = [...this.#added].map(([name, key]) => `${name}='${key}'\n`);
    await save(this.path, this.#text.replace(/[^\n]$/, "$&\n") + lines.join(""), { secret: true });
  }
}
