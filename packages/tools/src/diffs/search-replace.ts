import { diffArrays } from "diff";
import { ToolError } from "../outcome.ts";
import type { Hunk, HunkLine } from "./hunk.ts";

const SEARCH = "<<<<<<< SEARCH";
const DIVIDER = "=======";
const REPLACE = ">>>>>>> REPLACE";

/** Cline's markers, which many models have learnt. */
const OTHER_MARKERS = new Map([
  ["------- SEARCH", SEARCH],
  ["+++++++ REPLACE", REPLACE],
]);

const ESCAPED_MARKER = /^(\s*)\\(?=\\*(?:<<<<<<<|\+{7}|=======|>>>>>>>|-------|:start_line:|:end_line:))/;
const HEADER = /^:(start|end)_line:\s*(.*)$/;
const LINE_NUMBER = /^\s*(\d+) \|(?: |$)/;
const ESCAPE_ADVICE = "If that line is part of the file, put a backslash in front of it.";

interface Block {
  search: string[];
  replace: string[];
  /** Counted from 1. */
  startLine?: number;
}

const invalid = (message: string) => new ToolError(message, "invalid");

/** The blocks of an `apply_diff` to `text`. What lies between blocks, such as a code fence, is passed over. */
export const parseDiff = (diff: string, text: string): Hunk[] =>
  parseBlocks(diff).map((block) => hunkOf(withoutLineNumbers(block, text)));

function parseBlocks(diff: string): Block[] {
  const blocks: Block[] = [];
  let sides: string[][] = [];
  for (const [index, line] of diff.split(/\r?\n/).entries()) {
    const marker = markerOf(line);
    const expected = [SEARCH, DIVIDER, REPLACE][sides.length];
    if (marker === undefined) sides.at(-1)?.push(line);
    else if (marker !== expected) {
      throw invalid(`Line ${index + 1} of the diff is ${marker}, where ${expected} must come first. ${ESCAPE_ADVICE}`);
    } else if (marker !== REPLACE) sides.push([]);
    else {
      blocks.push(blockOf(sides, blocks.length + 1));
      sides = [];
    }
  }
  if (sides.length > 0) throw invalid(`Block ${blocks.length + 1} does not end with ${REPLACE}.`);
  if (blocks.length === 0)
    throw invalid(`The diff has no block: ${SEARCH}, old lines, ${DIVIDER}, new lines, ${REPLACE}.`);
  return blocks;
}

function markerOf(line: string): string | undefined {
  const bare = line.trim().replace(/(?<=SEARCH)>$/, "");
  return OTHER_MARKERS.get(bare) ?? [SEARCH, DIVIDER, REPLACE].find((marker) => marker === bare);
}

function blockOf([search = [], replace = []]: string[][], number: number): Block {
  let startLine: number | undefined;
  let body = 0;
  for (const line of search) {
    const [header, which, value = ""] = HEADER.exec(line.trim()) ?? [];
    if (header === undefined) break;
    if (!/^\d+$/.test(value)) throw invalid(`Block ${number} has the header ${header}, which needs a line number.`);
    if (which === "start") startLine = Number(value);
    body++;
  }
  if (search[body]?.trim() === "-------") body++;
  if (search.slice(body).every((line) => line.trim() === "")) {
    throw invalid(
      `Block ${number} searches for nothing. To insert lines, search for a line next to them and repeat it.`,
    );
  }
  if (HEADER.test(replace[0]?.trim() ?? "")) {
    throw invalid(`Block ${number} has the header ${replace[0]} after ${DIVIDER}. It belongs after ${SEARCH}.`);
  }
  const unescaped = (lines: string[]) => lines.map((line) => line.replace(ESCAPED_MARKER, "$1"));
  return { search: unescaped(search.slice(body)), replace: unescaped(replace), startLine };
}

/** Takes off the prefixes of `read_file`, if every old line has one that is not really in the file. */
function withoutLineNumbers(block: Block, text: string): Block {
  const { search, replace, startLine } = block;
  const [first = ""] = search;
  if (!search.every((line) => LINE_NUMBER.test(line)) || text.includes(first.trim())) return block;
  const bare = (lines: string[]) => lines.map((line) => line.replace(LINE_NUMBER, ""));
  return { search: bare(search), replace: bare(replace), startLine: startLine ?? Number.parseInt(first, 10) };
}

export function hunkOf({ search, replace, startLine }: Block): Hunk {
  const lines = diffArrays(search, replace).flatMap(({ added, removed, value }) =>
    value.map((text): HunkLine => ({ sign: added ? "+" : removed ? "-" : " ", text })),
  );
  return { lines, startLine };
}
