import type { Look } from "../screen/look.ts";
import { type Draft, replace } from "./editor.ts";

/** A paste past either of these is folded. */
const MOST_LINES = 8;
const MOST_CHARS = 800;

/** Long pastes. A short label stands for each in the draft, and is edited as if it were one character. */
export class Pastes {
  /** By label. They are kept after a message is sent, since a message that fails comes back to the prompt. */
  readonly #texts = new Map<string, string>();

  /** The draft with a paste in it. Pasting again what was just folded unfolds it. */
  insert(draft: Draft, text: string, { says }: Look): Draft {
    const lines = text.trimEnd().split("\n").length;
    if (lines <= MOST_LINES && text.length <= MOST_CHARS) return replace(draft, draft.cursor, text);
    const last = this.labelBefore(draft);
    if (last && this.#texts.get(last) === text) return replace(draft, draft.cursor - last.length, text);
    const label = says.pasted(this.#texts.size + 1, lines, text.length);
    this.#texts.set(label, text);
    return replace(draft, draft.cursor, label);
  }

  labelBefore({ text, cursor }: Draft): string | undefined {
    return [...this.#texts.keys()].find((label) => text.endsWith(label, cursor));
  }

  unfold(text: string): string {
    return this.#spansIn(text).reduceRight(
      (rest, { from, to }) => rest.slice(0, from) + this.#texts.get(text.slice(from, to)) + rest.slice(to),
      text,
    );
  }

  /** Widens a move or a deletion that ends inside a label to all of it. */
  keepWhole(before: Draft, after: Draft): Draft {
    const removed = before.text.length - after.text.length;
    if (removed < 0) return after;
    const spans = this.#spansIn(before.text);
    const around = (offset: number) => spans.find(({ from, to }) => from < offset && offset < to);
    const [start, end] = [after.cursor, after.cursor + removed];
    const [from, to] = [around(start)?.from ?? start, around(end)?.to ?? end];
    if (removed > 0) return replace({ ...before, cursor: from }, to, "");
    return { ...after, cursor: after.cursor < before.cursor ? from : to };
  }

  #spansIn(text: string): { from: number; to: number }[] {
    return [...text.matchAll(/\[[^[\]]{1,60}\]/g)]
      .filter(([label]) => this.#texts.has(label))
      .map(({ 0: label, index }) => ({ from: index, to: index + label.length }));
  }
}
