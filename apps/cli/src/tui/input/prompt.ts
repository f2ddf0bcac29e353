import type { Panel } from "../screen/frame.ts";
import type { Look } from "../screen/look.ts";
import type { Completer, Completion } from "./completion.ts";
import { type Draft, draftOf, edit, replace } from "./editor.ts";
import { fieldOf, moveRow } from "./field.ts";
import type { Key } from "./keys.ts";
import { menuRows, moved } from "./menu.ts";
import { Pastes } from "./pastes.ts";

const MOST_ROWS = 10;
const MOST_COMPLETIONS = 8;

/** Where a message is written: several lines, with history and completion. */
export class Prompt {
  readonly #completer: Completer;
  readonly #history: readonly string[];
  readonly #pastes = new Pastes();
  #draft = draftOf();
  #completion: Completion | undefined;
  #selected = 0;
  /** While earlier prompts are browsed: which one this is, and what was being written before. */
  #recall: { index: number; unsent: Draft } | undefined;

  constructor(completer: Completer, history: readonly string[]) {
    this.#completer = completer;
    this.#history = history;
  }

  get text(): string {
    return this.#draft.text;
  }

  /** The text with its pastes unfolded. */
  get wholeText(): string {
    return this.#pastes.unfold(this.text);
  }

  get completing(): boolean {
    return this.#completion !== undefined;
  }

  set(text: string): void {
    this.#draft = draftOf(text);
    this.#completion = undefined;
    this.#recall = undefined;
  }

  /** Looks for completions again. */
  refresh(): void {
    const completion = this.#completer.complete(this.#draft);
    this.#completion = completion?.items.length ? completion : undefined;
    this.#selected = 0;
  }

  /** True if the key sends the text. */
  press(key: Key, look: Look): boolean {
    if (this.#completion && this.#steer(this.#completion, key)) return false;
    const { text, cursor } = this.#draft;
    if (key.name === "enter") {
      if (text[cursor - 1] !== "\\") return true;
      this.#draft = replace(this.#draft, cursor - 1, "\n");
    } else if (key.name === "up" || key.name === "ctrl+p") this.#goRow(-1, look);
    else if (key.name === "down" || key.name === "ctrl+n") this.#goRow(1, look);
    else {
      const pastes = this.#pastes;
      this.#draft =
        key.name === "paste"
          ? pastes.insert(this.#draft, key.text ?? "", look)
          : pastes.keepWhole(this.#draft, edit(this.#draft, key));
      this.refresh();
    }
    return false;
  }

  /** `hint` is a row about the text, for when there are no completions. */
  panel({ placeholder, hint }: { placeholder: string; hint?: string }, look: Look, room: number): Panel {
    const field = fieldOf(this.#draft, placeholder, Math.max(Math.min(Math.floor(room / 2), MOST_ROWS), 1), look);
    const most = Math.min(room - field.rows.length, MOST_COMPLETIONS);
    if (this.#completion)
      return { head: [], field, foot: menuRows(this.#completion.items, this.#selected, most, look) };
    const remark = hint ?? (this.#pastes.labelBefore(this.#draft) && look.paint("dim", look.says.hint.paste));
    return { head: [], field, foot: remark ? [`  ${remark}`] : [] };
  }

  /** True if the key was for the list of completions alone. */
  #steer({ from, items }: Completion, key: Key): boolean {
    const selected = moved(this.#selected, items.length, key);
    const { value = "" } = items[this.#selected] ?? {};
    if (selected !== undefined) this.#selected = selected;
    else if (key.name === "escape") this.#completion = undefined;
    else if (key.name === "tab" || key.name === "enter") {
      const wasWhole = this.text.slice(from, this.#draft.cursor) === value.trim();
      this.#draft = replace(this.#draft, from, value);
      this.refresh();
      // Enter also runs the command that it completes.
      return key.name === "tab" || !(wasWhole || value.startsWith("/"));
    } else return false;
    return true;
  }

  #goRow(step: -1 | 1, look: Look): void {
    const within = moveRow(this.#draft, step, look);
    const { index, unsent } = this.#recall ?? { index: this.#history.length, unsent: this.#draft };
    const earlier = this.#history[index + step];
    if (within) this.#draft = this.#pastes.keepWhole(this.#draft, within);
    else if (earlier !== undefined) {
      this.#draft = draftOf(earlier);
      this.#recall = { index: index + step, unsent };
    } else if (step > 0) {
      this.#draft = unsent;
      this.#recall = undefined;
    }
  }
}
