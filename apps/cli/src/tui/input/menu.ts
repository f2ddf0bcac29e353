import stringWidth from "fast-string-width";
import fuzzysort from "fuzzysort";
import { padded } from "../../view/text.ts";
import { type Look, truncate } from "../screen/look.ts";
import type { Key } from "./keys.ts";

/** `label` and `detail` are safe to show. */
export interface Item<Value> {
  label: string;
  detail?: string;
  value: Value;
}

const MOST_MATCHES = 100;
const STEPS: Record<string, number> = { up: -1, "ctrl+p": -1, down: 1, "ctrl+n": 1 };

/** The best matches first; with no query, all in their own order. */
export function matching<Value>(query: string, items: readonly Item<Value>[]): readonly Item<Value>[] {
  if (!query) return items;
  return fuzzysort.go(query, items, { key: "label", limit: MOST_MATCHES, threshold: 0 }).map(({ obj }) => obj);
}

/** Where the selection is after a key, if that key moves it. */
export function moved(selected: number, length: number, { name }: Key): number | undefined {
  const step = STEPS[name];
  return step === undefined || length === 0 ? undefined : (selected + step + length) % length;
}

/** At most `most` rows, among them the selected one. It has a mark, so that it shows without colour. */
export function menuRows(items: readonly Item<unknown>[], selected: number, most: number, look: Look): string[] {
  const { paint, width, says } = look;
  const room = Math.max(items.length > most ? most - 1 : most, 1);
  const top = Math.max(Math.min(selected - Math.floor(room / 2), items.length - room), 0);
  const inSight = items.slice(top, top + room);
  const widest = Math.max(...inSight.map(({ label }) => stringWidth(truncate(label, width))));
  const labelWidth = Math.min(widest, Math.floor(width * 0.55));
  const rows = inSight.map(({ label, detail }, index) => {
    const cell = detail ? `${padded(truncate(label, labelWidth), labelWidth)}  ` : label;
    return (top + index === selected ? paint(["cyan", "bold"], `› ${cell}`) : `  ${cell}`) + paint("dim", detail ?? "");
  });
  return items.length > room && most > 1 ? [...rows, paint("dim", `  ${says.more(items.length - room)}`)] : rows;
}
