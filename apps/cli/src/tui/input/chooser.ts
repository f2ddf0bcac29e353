import type { Panel } from "../screen/frame.ts";
import type { Look } from "../screen/look.ts";
import { draftOf, edit } from "./editor.ts";
import { fieldOf } from "./field.ts";
import type { Key } from "./keys.ts";
import { type Item, matching, menuRows, moved } from "./menu.ts";

const MOST_ROWS = 12;

export interface Choice<Value> {
  title: string;
  /** Asked for at each frame, so that a list can be live. */
  items?: (look: Look) => readonly Item<Value>[];
  /** The item to start on. */
  selected?: number;
  /** Makes a value of any text. Without `items` the choice is a plain question. */
  typed?: (text: string) => Value;
  /** What is wrong with a text, if anything. */
  check?: (text: string) => string | undefined;
  initial?: string;
  secret?: boolean;
}

/** Resolves to `undefined` if the person backs out. */
export type Choose = <Value>(choice: Choice<Value>) => Promise<Value | undefined>;

/** A list that typing filters, or a question with a line for its answer. */
export class Chooser<Value> {
  readonly #choice: Choice<Value>;
  readonly #done: (value: Value | undefined) => void;
  #draft;
  #selected: number;
  #problem: string | undefined;

  constructor(choice: Choice<Value>, done: (value: Value | undefined) => void) {
    this.#choice = choice;
    this.#done = done;
    this.#draft = draftOf(choice.initial);
    this.#selected = Math.max(choice.selected ?? 0, 0);
  }

  press(key: Key, look: Look): void {
    if (key.name === "escape" || key.name === "ctrl+c") this.#done(undefined);
    else if (key.name === "enter") this.#accept(look);
    else {
      const { text } = this.#draft;
      this.#draft = edit(this.#draft, { ...key, text: key.text?.replaceAll("\n", "") });
      const stays = this.#draft.text === text ? this.#selected : 0;
      this.#selected = moved(this.#selected, this.#items(look).length, key) ?? stays;
    }
  }

  panel(look: Look, room: number): Panel {
    const { paint, says } = look;
    const { title, items, secret } = this.#choice;
    const draft = secret ? { ...this.#draft, text: "•".repeat(this.#draft.text.length) } : this.#draft;
    const rows = menuRows(this.#items(look), this.#selected, Math.min(room - 2, MOST_ROWS), look);
    const remark = this.#problem ? paint("red", this.#problem) : items && paint("dim", says.noMatch);
    return {
      head: [paint("bold", title)],
      field: fieldOf(draft, items ? says.placeholder.filter : "", 1, look),
      foot: rows.length > 0 || !remark ? rows : [`  ${remark}`],
    };
  }

  #items(look: Look): readonly Item<Value>[] {
    const { items, typed } = this.#choice;
    const text = this.#draft.text.trim();
    const matches = matching(text, items?.(look) ?? []);
    const isNew = items && typed && text && !matches.some(({ label }) => label === text);
    return isNew ? [...matches, { label: text, detail: look.says.pick.asTyped, value: typed(text) }] : matches;
  }

  #accept(look: Look): void {
    const { items, typed, check, secret } = this.#choice;
    const item = this.#items(look)[this.#selected];
    if (item) this.#done(item.value);
    if (items || !typed) return;
    const text = this.#draft.text.trim();
    this.#problem = check?.(text);
    if (!this.#problem) this.#done(typed(text));
    else if (secret) this.#draft = draftOf();
  }
}
