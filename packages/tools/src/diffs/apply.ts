import { assertNoSlip } from "../files/slips.ts";
import type { Splice, TextFile } from "../files/text-file.ts";
import { ToolError } from "../outcome.ts";
import { type Hunk, oldLinesOf } from "./hunk.ts";
import { reindenter } from "./indent.ts";
import { Locator } from "./locate.ts";

/** Puts `added` in the place of the lines from `start` up to `end`. */
interface Run {
  start: number;
  end: number;
  added: string[];
  name: string;
}

export interface HunkOptions {
  /** What errors call the hunk with this number. */
  nameOf(number: number): string;
  /** Each hunk is expected after the one before it. */
  ordered: boolean;
  /** Takes new lines that look like a slip, too. */
  verbatim?: boolean;
}

export const linesOf = ({ text }: TextFile): string[] => (text === "" ? [] : text.replace(/\n$/, "").split("\n"));

/** The file's bytes with all of the hunks applied. Each is looked for in the file as it was. */
export function applyHunks(file: TextFile, hunks: readonly Hunk[], { nameOf, ordered, verbatim }: HunkOptions): Buffer {
  const lines = linesOf(file);
  const locator = new Locator(lines);
  let from = 0;
  const runs = hunks.flatMap((hunk, index) => {
    const name = nameOf(index + 1);
    const at = locator.locate(hunk, from, name);
    const own = runsOf(hunk, at, lines, name);
    if (ordered) from = own.at(-1)?.end ?? at + oldLinesOf(hunk).length;
    return own;
  });
  const changes = joined(runs);
  for (const { start, end, added } of verbatim ? [] : changes) {
    assertNoSlip(lines.slice(start, end).join("\n"), added.join("\n"), "write_to_file");
  }
  return file.splice(splicesOf(changes, lines, file.text));
}

/** Lines of context stay as the file has them, however loosely they matched. */
function runsOf(hunk: Hunk, start: number, lines: readonly string[], name: string): Run[] {
  const written = oldLinesOf(hunk);
  const reindent = reindenter(written, lines.slice(start, start + written.length));
  const runs: Run[] = [];
  let at = start;
  for (const { sign, text } of hunk.lines) {
    if (sign !== " " && runs.at(-1)?.end !== at) runs.push({ start: at, end: at, added: [], name });
    if (sign !== "+") at++;
    const run = runs.at(-1);
    if (sign === " " || !run) continue;
    run.end = at;
    if (sign === "+") run.added.push(reindent(text) ?? unclearIndent(name, start));
  }
  return runs;
}

function unclearIndent(name: string, at: number): never {
  throw new ToolError(`${name} fits at line ${at + 1}, but its whitespace differs too much to indent the new lines.`);
}

/** In order, with runs that touch made one. */
function joined(runs: readonly Run[]): Run[] {
  const result: Run[] = [];
  for (const run of runs.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    const last = result.at(-1);
    if (last && (run.start < last.end || run.end === last.start)) {
      throw new ToolError(`${last.name} and another both change line ${run.start + 1}. Make them one.`);
    }
    if (last?.end === run.start) Object.assign(last, { end: run.end, added: last.added.concat(run.added) });
    else result.push(run);
  }
  return result;
}

function splicesOf(runs: readonly Run[], lines: readonly string[], text: string): Splice[] {
  const offsets = [0];
  for (const line of lines) offsets.push((offsets.at(-1) ?? 0) + line.length + 1);
  return runs.map((run) => {
    const [start = 0, end = 0] = [offsets[run.start], offsets[run.end]];
    if (end <= text.length) return { start, end, text: run.added.map((line) => `${line}\n`).join("") };
    // The file has no final line break, and is not to get one.
    if (start === 0) return { start, end: text.length, text: run.added.join("\n") };
    return { start: start - 1, end: text.length, text: run.added.map((line) => `\n${line}`).join("") };
  });
}
