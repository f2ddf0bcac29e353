import { spelledOut } from "./calls.ts";

export interface Hunk {
  header: string;
  /** Its first line in each version of the file, counted from 1. */
  start: { before: number; after: number };
  /** Each begins with `-`, `+` or a space. */
  lines: string[];
}

export interface FileDiff {
  /** Empty for hunks that came without a header. */
  path: string;
  action: "create" | "change" | "delete";
  hunks: Hunk[];
  /** What the diff says in place of lines: that the file is binary, or that the rest is cut. */
  remarks: string[];
}

const HUNK_HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const NO_FILE = "/dev/null";

/**
 * Reads a unified diff. A library's parser would refuse one that is cut short, which must be shown too.
 * A hunk's lines are counted, so that none passes for a header.
 */
export function parseDiff(diff: string): FileDiff[] {
  const files: FileDiff[] = [];
  const begin = (path: string, action: FileDiff["action"]) => {
    const file: FileDiff = { path, action, hunks: [], remarks: [] };
    files.push(file);
    return file;
  };
  const current = () => files.at(-1) ?? begin("", "change");
  let left = { old: 0, new: 0 };
  for (const line of diff.split("\n")) {
    const [header, before, oldLines = 1, after, newLines = 1] = HUNK_HEADER.exec(line) ?? [];
    if (left.old + left.new > 0 && /^[-+ ]/.test(line)) {
      current().hunks.at(-1)?.lines.push(line);
      if (line[0] !== "+") left.old--;
      if (line[0] !== "-") left.new--;
    } else if (line.startsWith("--- ")) {
      begin(line.slice("--- a/".length), line === `--- ${NO_FILE}` ? "create" : "change");
    } else if (line === `+++ ${NO_FILE}`) current().action = "delete";
    else if (line.startsWith("+++ ")) current().path = line.slice("+++ b/".length);
    else if (header) {
      left = { old: Number(oldLines), new: Number(newLines) };
      current().hunks.push({ header: line, start: { before: Number(before), after: Number(after) }, lines: [] });
    } else if (/^[^\\]/.test(line)) {
      left = { old: 0, new: 0 };
      current().remarks.push(line);
    }
  }
  return files;
}

/** git writes each byte of a name that is not ASCII in octal. */
const withReadableNames = (patch: string): string =>
  patch.replace(/^(?:diff --git|--- "a\/|\+\+\+ "b\/).*/gm, (line) =>
    line.replace(/\\\\|(?:\\[23][0-7]{2})+/g, (run) => {
      const bytes = run.match(/\d+/g)?.map((octal) => Number.parseInt(octal, 8));
      return bytes ? new TextDecoder().decode(Uint8Array.from(bytes)) : run;
    }),
  );

/** A git patch for the eye, file by file. Every character in it shows, but for a line's carriage return. */
export const readablePatch = (patch: string): string[] =>
  spelledOut(withReadableNames(patch).replaceAll("\r\n", "\n"))
    .split(/(?<=\n)(?=diff --git )/)
    .filter(Boolean)
    .map((file) => file.replace(/\nGIT binary patch\n.*/s, "\nbinary\n"));

/** The header lines that say nothing beyond a file's name and action. */
const ROUTINE_HEADER = /^(index |--- |\+\+\+ |deleted file mode|new file mode 100644|$)/;

export const parsePatch = (patch: string): FileDiff[] =>
  readablePatch(patch).map((file) => {
    const [head = "", ...hunks] = file.split(/\n(?=@@ )/);
    const [title = "", ...header] = head.split("\n");
    const has = (start: string) => header.some((line) => line.startsWith(start));
    return {
      path: /^diff --git "?a\/(.*?)"? "?b\/\1"?$/.exec(title)?.[1] ?? title,
      action: has("new file") ? "create" : has("deleted file") ? "delete" : "change",
      hunks: parseDiff(hunks.join("\n"))[0]?.hunks ?? [],
      remarks: header.filter((line) => !ROUTINE_HEADER.test(line)),
    };
  });

/** For each of `linesOfFile`, its number in the new file, or for a removed line in the old one. */
export const lineNumbersOf = ({ hunks }: FileDiff): (number | undefined)[] =>
  hunks.flatMap(({ start, lines }) => {
    let { before, after } = start;
    const numbers = lines.map((line) => {
      if (line[0] === "-") return before++;
      if (line[0] === " ") before++;
      return after++;
    });
    return [undefined, ...numbers];
  });

/** A hunk's text in one version of the file. */
export const sideOf = ({ lines }: Hunk, side: "before" | "after"): string[] =>
  lines.filter((line) => line[0] !== (side === "before" ? "+" : "-")).map((line) => line.slice(1));

/** All that a diff says of one file, without its name. */
export const linesOfFile = ({ hunks, remarks }: FileDiff): string[] =>
  hunks.flatMap(({ header, lines }) => [header, ...lines]).concat(remarks);

/** A diff's lines. Only a diff of several files names them. */
export function diffBody(diff: string): string[] {
  const files = parseDiff(diff);
  return files.flatMap((file) => (files.length > 1 ? [`@@ ${file.path}`, ...linesOfFile(file)] : linesOfFile(file)));
}
