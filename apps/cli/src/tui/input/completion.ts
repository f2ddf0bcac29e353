import type { Project } from "@troupe/project";
import { listFiles } from "@troupe/workspace";
import { oneLine, plain } from "../../view/text.ts";
import type { Draft } from "./editor.ts";
import { type Item, matching } from "./menu.ts";

const MOST_FILES = 50_000;
const LONGEST_WORD = 300;
const SPECIAL_MENTIONS = ["git-changes", "terminal"];

/** Each item's value takes the place of the text between `from` and the cursor. */
export interface Completion {
  from: number;
  items: readonly Item<string>[];
}

export const commandItem = (name: string, description = ""): Item<string> => ({
  label: `/${oneLine(name)}`,
  detail: oneLine(description),
  value: `/${oneLine(name)} `,
});

const fileItem = (path: string): Item<string> => ({
  label: path,
  value: `@/${path.replaceAll(" ", "\\ ")}${path.endsWith("/") ? "" : " "}`,
});

/** Completes a `/` at the start of a draft, and an `@` at the start of any word. */
export class Completer {
  readonly #project: Project;
  readonly #commands: () => Item<string>[];
  readonly #onLoaded: () => void;
  #mentions: Item<string>[] = [];
  #fresh = false;

  constructor(project: Project, commands: () => Item<string>[], onLoaded: () => void) {
    this.#project = project;
    this.#commands = commands;
    this.#onLoaded = onLoaded;
  }

  complete({ text, cursor }: Draft): Completion | undefined {
    const before = text.slice(Math.max(cursor - LONGEST_WORD, 0), cursor);
    if (cursor === before.length && /^\/[\w.:-]*$/.test(text)) {
      return { from: 0, items: matching(before === "/" ? "" : before, this.#commands()) };
    }
    const [word, query = ""] = /(?<!\S)@\/?((?:\\ |\S)*)$/.exec(before) ?? [];
    // The files are listed once for each mention, since the task may have changed them meanwhile.
    if (word !== undefined && !this.#fresh) void this.#listFiles();
    this.#fresh = word !== undefined;
    if (word === undefined) return undefined;
    return { from: cursor - word.length, items: matching(query.replaceAll("\\ ", " "), this.#mentions) };
  }

  async #listFiles(): Promise<void> {
    const { root, ignore } = this.#project;
    const listing = await listFiles(root, { recursive: true, limit: MOST_FILES, ignore }).catch(() => undefined);
    const paths = (listing?.entries ?? []).filter((path) => plain(path) === path && !/[\t\n]/.test(path));
    this.#mentions = [...paths.map(fileItem), ...SPECIAL_MENTIONS.map((label) => ({ label, value: `@${label} ` }))];
    this.#onLoaded();
  }
}
