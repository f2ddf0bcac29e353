import { firstChars } from "@troupe/protocol";
import { UNPRINTABLE } from "@troupe/view";
import stripAnsi from "strip-ansi";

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

/** Aligns columns, whose cells may be painted. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const widthOf = (cell = "") => stripAnsi(cell).length;
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, widthOf(row[column])), 0),
  );
  const padded = (cell: string, column: number) => cell + " ".repeat((widths[column] ?? 0) - widthOf(cell));
  return rows.map((row) => row.map(padded).join("  ").trimEnd());
}

/** A table whose last column, plain text, is cut to fit the terminal. */
export function fittedTable(rows: readonly (readonly string[])[], columns: number): string[] {
  const heads = table(rows.map((row) => [...row.slice(0, -1), "|"])).map((line) => line.slice(0, -1));
  const room = Math.max(columns - stripAnsi(heads[0] ?? "").length, 16);
  return heads.map((head, index) => (head + clip(rows[index]?.at(-1) ?? "", room)).trimEnd());
}

export const exampleHelp = (examples: readonly string[]): string =>
  `\nExamples:\n${examples.map((line) => `  ${line}`).join("\n")}`;
