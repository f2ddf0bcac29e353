// Where the old text of an `edit` is in a file.
import type { TextFile } from "../files/text-file.ts";
import { applyHunks, linesOf } from "./apply.ts";
import { Locator } from "./locate.ts";
import { hunkOf } from "./search-replace.ts";

interface Replacement {
  old: string;
  text: string;
  /** Only one match is expected, so that even one which overlaps it counts. */
  single: boolean;
}

interface Matches {
  starts: number[];
  /** The number of the line on which a match starts. */
  lineOf(start: number): number;
  /** The file's bytes with the new text in the place of each match. */
  replaceAll(): Buffer;
}

/** The exact matches or, if there are none, whole lines that match as loosely as those of a diff may. */
export const findMatches = (file: TextFile, replacement: Replacement): Matches | undefined =>
  exactMatches(file, replacement) ?? looseMatches(file, replacement);

function exactMatches(file: TextFile, { old, text, single }: Replacement): Matches | undefined {
  const starts: number[] = [];
  const step = single ? 1 : old.length;
  for (let at = file.text.indexOf(old); at >= 0; at = file.text.indexOf(old, at + step)) starts.push(at);
  if (starts.length === 0) return undefined;
  return {
    starts,
    lineOf: (start) => file.text.slice(0, start).split("\n").length,
    replaceAll: () => file.splice(starts.map((start) => ({ start, end: start + old.length, text }))),
  };
}

const withoutSpace = (text: string): string => text.replace(/[^\S\n]/g, "");

function looseMatches(file: TextFile, { old, text, single }: Replacement): Matches | undefined {
  // An edit of whitespace alone has to know what whitespace is there.
  if (old.trim() === "" || withoutSpace(old) === withoutSpace(text)) return undefined;
  const [search, replace] = [old.split("\n"), text.split("\n")];
  // A line break at either end belongs to the line beside. Without the same in the new text, two lines would be joined.
  if (search.at(-1) === "") {
    search.pop();
    if (replace.pop() !== "") return undefined;
  }
  if (search[0] === "") {
    search.shift();
    if (replace.shift()) return undefined;
  }
  const starts: number[] = [];
  for (const start of new Locator(linesOf(file)).places(search)) {
    if (single || start >= (starts.at(-1) ?? -search.length) + search.length) starts.push(start);
  }
  if (starts.length === 0) return undefined;
  const { lines } = hunkOf({ search, replace });
  const hunks = starts.map((start) => ({ lines, startLine: start + 1 }));
  return {
    starts,
    lineOf: (start) => start + 1,
    replaceAll: () => applyHunks(file, hunks, { nameOf: () => "old_string", ordered: false, verbatim: true }),
  };
}
