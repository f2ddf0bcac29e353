import { clip } from "@troupe/protocol";
import { ToolError } from "../outcome.ts";
import { type Hunk, oldLinesOf } from "./hunk.ts";

/** How far a stated line number may be off, and still tell one match from another. */
const NEAR_LINES = 40;
const MAX_LINES_NAMED = 10;
const MAX_QUOTED_CHARS = 3000;

const plain = (line: string): string =>
  line
    .normalize()
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[\u2010-\u2015\u2212]/g, "-")
    .replace(/\s+/g, " ")
    .trim();

/** Ways to compare lines, strictest first. */
const LENSES: ((line: string) => string)[] = [(line) => line, (line) => line.trimEnd(), (line) => line.trim(), plain];

/** Finds hunks in one file. It never guesses between places that fit equally well. */
export class Locator {
  readonly #lines: readonly string[];
  readonly #views = new Map<unknown, string[]>();

  constructor(lines: readonly string[]) {
    this.#lines = lines;
  }

  /** The index of the hunk's first line. Places at or after `from` are preferred. `name` is for errors. */
  locate(hunk: Hunk, from: number, name: string): number {
    const wanted = oldLinesOf(hunk);
    const landmarks = this.#follow(hunk.landmarks ?? [], from);
    if (wanted.length === 0) return this.#insertionPoint(hunk, landmarks, name);

    const stated = hunk.atEnd ? this.#lines.length - wanted.length : (hunk.startLine ?? 0) - 1;
    if (wanted.every((line, step) => this.#view(plain)[stated + step] === plain(line))) return stated;
    const byLens = LENSES.map((lens) => this.#matches(wanted, lens));
    const bestFrom = (start: number) =>
      byLens.map((all) => all.filter((at) => at >= start)).find((some) => some.length);
    const led = landmarks.flatMap((landmark) => bestFrom(landmark)?.[0] ?? []);
    const found = led.length > 0 ? [...new Set(led)] : (bestFrom(from) ?? bestFrom(0));
    if (!found) throw new ToolError(`${name} matches no lines. ${this.#closest(wanted)}`);
    const near = found.filter((at) => stated >= 0 && Math.abs(at - stated) <= NEAR_LINES);
    return only(near.length === 1 ? near : found, name);
  }

  /** Where the lines start, by the strictest comparison that finds them. */
  places(wanted: readonly string[]): number[] {
    return LENSES.map((lens) => this.#matches(wanted, lens)).find((found) => found.length > 0) ?? [];
  }

  #insertionPoint({ landmarks = [], atEnd, startLine }: Hunk, found: number[], name: string): number {
    if (atEnd || (landmarks.length === 0 && startLine === undefined)) return this.#lines.length;
    if (found.length > 0) return only(found, name) + 1;
    throw new ToolError(`${name} has no line that the file has too, so its place is unknown. Add lines of context.`);
  }

  /** The lines to which a chain of landmarks may lead: each place of the first, then the next of each other. */
  #follow([first, ...others]: readonly string[], from: number): number[] {
    if (first === undefined) return [];
    const view = this.#view(plain);
    const placesOf = (landmark: string) => {
      const [text, whole] = [plain(landmark), this.#matches([landmark], plain)];
      return whole.length > 0 ? whole : view.flatMap((line, at) => (line.includes(text) ? [at] : []));
    };
    const starts = placesOf(first);
    const ahead = starts.filter((at) => at >= from);
    return others
      .map(placesOf)
      .reduce((led, next) => led.flatMap((at) => next.find((to) => to > at) ?? []), ahead.length > 0 ? ahead : starts);
  }

  #view(lens: (line: string) => string): string[] {
    const view = this.#views.get(lens) ?? this.#lines.map(lens);
    this.#views.set(lens, view);
    return view;
  }

  #matches(wanted: readonly string[], lens: (line: string) => string): number[] {
    const [view, lines] = [this.#view(lens), wanted.map(lens)];
    return [...view.keys()].filter((at) => lines.every((line, step) => view[at + step] === line));
  }

  /** Quotes the lines that were probably meant, which saves the model a read. */
  #closest(wanted: readonly string[]): string {
    const [view, lines] = [this.#view(plain), wanted.map(plain)];
    const weight = (line: string, at: number) => (view[at]?.includes(line) ? line.length : 0);
    let best = { at: 0, score: 0 };
    for (const at of view.keys()) {
      const score = lines.reduce((sum, line, step) => sum + weight(line, at + step), 0);
      if (score > best.score) best = { at, score };
    }
    if (best.score === 0) return "Read the file, and copy whole lines exactly.";
    const quoted = clip(this.#lines.slice(best.at, best.at + lines.length + 1).join("\n"), MAX_QUOTED_CHARS);
    return `Lines must be whole. The closest are from line ${best.at + 1}:\n${quoted}`;
  }
}

function only(places: readonly number[], name: string): number {
  const [first, second] = places;
  if (first !== undefined && second === undefined) return first;
  const lines = places.slice(0, MAX_LINES_NAMED).map((at) => at + 1);
  throw new ToolError(
    `${name} is ambiguous: it fits ${places.length} places, at lines ${lines.join(", ")}. Include more of the lines around it.`,
  );
}
