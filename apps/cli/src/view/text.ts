import { firstChars } from "@troupe/protocol";
import { UNPRINTABLE } from "@troupe/view";
import stringWidth from "fast-string-width";
import stripAnsi from "strip-ansi";
import type { Surface } from "../output.ts";

/** Text from a model, a file or a tool, made safe for a terminal. */
export const plain = (text: string): string => stripAnsi(text).replace(UNPRINTABLE, "");

export const oneLine = (text: string): string => plain(text).replace(/\s+/g, " ").trim();

export function clip(text: string, width: number): string {
  if (text.length <= width) return text;
  return `${firstChars(text, width - 1)}…`;
}

/** Breaks a line at spaces. A word that is wider than a row stays whole, so that paths and URLs can be copied. */
export function wrap(line: string, width: number): string[] {
  const rows: string[] = [];
  let rest = line;
  while (rest.length > width) {
    const space = rest.lastIndexOf(" ", width);
    const cut = space > 0 ? space : rest.indexOf(" ", width);
    if (cut < 0) break;
    rows.push(rest.slice(0, cut));
    rest = rest.slice(cut + 1);
  }
  return [...rows, rest];
}

export const count = (n: number, noun: string): string => `${n} ${noun}${n === 1 ? "" : "s"}`;

export const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** A command to paste into a shell. */
export const commandLine = (...words: string[]): string => plain(["troupe", ...words].map(shellWord).join(" "));

export const padded = (cell: string, width: number): string =>
  cell + " ".repeat(Math.max(width - stringWidth(cell), 0));

/** Lines up cells, which may be painted, by the room that they take on screen. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const widest = (column: number) => rows.reduce((most, row) => Math.max(most, stringWidth(row[column] ?? "")), 0);
  const widths = rows[0]?.slice(0, -1).map((_, column) => widest(column)) ?? [];
  const lineOf = (row: readonly string[]) => row.map((cell, column) => padded(cell, widths[column] ?? 0)).join("  ");
  return rows.map((row) => lineOf(row).trimEnd());
}

/** A table whose last column, plain text, is cut to fit the terminal. */
export function fittedTable(rows: readonly (readonly string[])[], columns: number): string[] {
  const heads = table(rows.map((row) => [...row.slice(0, -1), "|"])).map((line) => line.slice(0, -1));
  const room = Math.max(columns - stringWidth(heads[0] ?? ""), 16);
  return heads.map((head, index) => (head + clip(rows[index]?.at(-1) ?? "", room)).trimEnd());
}

export const withHeader = (header: string[], rows: string[][], { columns, paint }: Surface): string[] =>
  fittedTable([header, ...rows], columns).map((line, index) => (index === 0 ? paint("dim", line) : line));

export const exampleHelp = (examples: readonly string[]): string =>
  `\nExamples:\n${examples.map((line) => `  ${line}`).join("\n")}`;
