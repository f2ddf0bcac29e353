import { chmod, mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { UsageError } from "@troupe/protocol";
import { writeFileAtomic } from "@troupe/workspace";
import { parseDocument } from "./document.ts";
import { childOf, type Edit, setIn } from "./edit.ts";
import { editYaml } from "./edit-yaml.ts";
import { readVitalText } from "./files.ts";

type Keys = Edit["keys"];

/** A JSON or YAML file of the user's, to be edited. All else that it says stays, and so do its comments. */
export class UserFile {
  readonly path: string;
  readonly #text: string;
  readonly #data: unknown;
  readonly #edits: Edit[] = [];

  private constructor(path: string, text: string, data: unknown) {
    this.path = path;
    this.#text = text;
    this.#data = data;
  }

  static async open(path: string): Promise<UserFile> {
    const text = (await readVitalText(path)) ?? "";
    return new UserFile(path, text, parseDocument(path, text).data);
  }

  get(...keys: Keys): unknown {
    return keys.reduce(childOf, this.#data);
  }

  /** Unless the place is taken. */
  add(keys: Keys, value: unknown): "added" | "same" | "taken" {
    const present = this.get(...keys);
    if (present !== undefined) return isDeepStrictEqual(present, value) ? "same" : "taken";
    this.#edit({ keys, value });
    return "added";
  }

  /** Replaces what is there; `undefined` removes it. */
  set(key: string | Keys, value: unknown): void {
    const keys = [key].flat();
    if (!isDeepStrictEqual(this.get(...keys), value)) this.#edit({ keys, value });
  }

  append(keys: Keys, item: unknown): void {
    const list = this.get(...keys);
    this.#edit(Array.isArray(list) ? { keys: [...keys, list.length], value: item } : { keys, value: [item] });
  }

  /** The new text, proved to say what it should; `undefined` if nothing has changed. */
  async render(): Promise<string | undefined> {
    if (this.#edits.length === 0) return undefined;
    // It brings a JavaScript parser with it, which no run should have to load.
    const { editJson } = await import("./edit-json.ts");
    for (const edited of this.path.endsWith(".json") ? [editJson, editYaml] : [editYaml]) {
      try {
        const text = edited(this.#text, structuredClone(this.#edits));
        if (isDeepStrictEqual(parseDocument(this.path, text).data, this.#data)) return text;
      } catch {
        // The file may be in the other format.
      }
    }
    throw new UsageError(`Cannot add to ${this.path} without changing what it says. Save it as plain JSON or YAML.`);
  }

  #edit(edit: Edit): void {
    this.#edits.push(structuredClone(edit));
    setIn(this.#data, edit);
  }
}

/** A new file is its owner's alone. One that exists keeps its mode, unless it is getting a secret. */
export async function save(path: string, text: string, { secret = false } = {}): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(path, "", { flag: "a", mode: 0o600 });
  if (secret) await chmod(path, 0o600);
  await writeFileAtomic(path, text);
}
