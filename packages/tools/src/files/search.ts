import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { clip, lastChars, MAX_RESULT_CHARS } from "@troupe/protocol";
import { decodeText, type Encoding, ripgrep } from "@troupe/workspace";
import * as z from "zod";
import { ToolError } from "../outcome.ts";
import { MAX_FILE_BYTES } from "./read.ts";

const MAX_MATCHES = 300;
const MAX_LINE_CHARS = 500;
/** Leaves room for the last line and the closing note. */
const MAX_BODY_CHARS = MAX_RESULT_CHARS - 5000;
const TIMEOUT_MS = 20_000;

const ENDINGS = {
  full: "\n\n[The search stopped here. Narrow the path, regex or file_pattern.]",
  late: "\n\n[The search ran out of time, so any file may be missing. Narrow the path or file_pattern.]",
};

/** ripgrep gives what is not UTF-8 in base64. */
const Text = z.union([
  z.object({ text: z.string() }).transform(({ text }) => ({ text, isUtf8: true })),
  z
    .object({ bytes: z.string() })
    .transform(({ bytes }) => ({ text: `${Buffer.from(bytes, "base64")}`, isUtf8: false })),
]);
const Message = z.object({
  type: z.enum(["match", "context"]),
  data: z.object({ path: Text, lines: Text, line_number: z.int(), submatches: z.array(z.object({ match: Text })) }),
});

export interface Search {
  cwd: string;
  /** ripgrep's arguments for what to look for, and where. */
  args: readonly string[];
  /** The name under which a path from ripgrep is shown; `undefined` leaves the file out. */
  nameOf(path: string): string | undefined;
  /** The project's. */
  encoding: Encoding | undefined;
  signal: AbortSignal;
}

interface Line {
  file: string;
  text: string;
  isMatch: boolean;
  isUtf8: boolean;
}

/** Matching lines by file, in the order of their paths. If there are too many, they are the first in that order. */
export async function searchText(search: Search): Promise<string> {
  const passes = await Promise.all(
    encodingsOf(search).map(async (encoding) => {
      // Threads finish in any order, so what they found first has holes. Sorting costs the threads, and is done only then.
      const quick = await pass(search, encoding, []);
      return quick.found.isFull ? pass(search, encoding, ["--sort=path"]) : quick;
    }),
  );
  const all = new Findings();
  passes
    .flatMap(({ found }) => found.lines)
    .sort(byPath)
    .every((line) => all.add(line));
  const ending = passes.some(({ isLate }) => isLate) ? ENDINGS.late : all.isFull ? ENDINGS.full : "";
  return (all.text() || "No matches.") + ending;
}

/** The files that match, in the order of their paths. With `counts`, each has the number of its lines that do. */
export async function searchCounts(search: Search, output: "files" | "counts"): Promise<string> {
  const { cwd, args, signal } = search;
  const found: { file: string; count: number }[] = [];
  const flags = ["--count", "--with-filename", "--null", "--crlf", ...(output === "files" ? ["--max-count=1"] : [])];
  const passes = await Promise.all(
    encodingsOf(search).map((encoding) => {
      let record = "";
      const onRecord = (line: string) => {
        // A path may hold line breaks, so only the count ends a record.
        const [path = "", count] = (record + line).split("\0");
        record = count === undefined ? `${path}\n` : "";
        const file = count && nameInPass(search, encoding, path);
        if (file) found.push({ file, count: Number(count) });
        return true;
      };
      const options = { cwd, signal, separator: "\n", timeoutMs: TIMEOUT_MS, onRecord };
      return ripgrep([...flags, `--encoding=${encoding?.name ?? "auto"}`, ...args], options);
    }),
  );
  const complaint = passes.find((end) => end.complaint)?.complaint;
  if (complaint && found.length === 0) throw new ToolError(complaint);
  const shown = found.sort(byPath).slice(0, MAX_MATCHES);
  const lines = shown.map(({ file, count }) => onOneLine(file) + (output === "counts" ? `: ${count}` : ""));
  const total = found.reduce((sum, { count }) => sum + count, 0);
  if (output === "counts" && found.length > 1) lines.push(`[${total} lines in ${found.length} files.]`);
  if (shown.length < found.length) lines.push(`[These are the first ${shown.length} of ${found.length} files.]`);
  return (lines.join("\n") || "No matches.") + (passes.every(({ complete }) => complete) ? "" : ENDINGS.late);
}

/** A path for a list that has one on each line. */
export const onOneLine = (path: string): string => (/[\r\n]/.test(path) ? JSON.stringify(path) : path);

/** ripgrep takes one encoding for all files, and a project that names one has UTF-8 files too. */
const encodingsOf = ({ encoding }: Search) => (encoding ? [undefined, encoding] : [undefined]);

/** A pass searches the files that are in the project's `encoding` or, without it, all others. */
function nameInPass(search: Search, encoding: Encoding | undefined, path: string): string | undefined {
  const name = search.nameOf(path);
  return name && isIn(search.encoding, join(search.cwd, path)) === (encoding !== undefined) ? name : undefined;
}

async function pass(search: Search, encoding: Encoding | undefined, flags: string[]) {
  const { cwd, args, signal } = search;
  const found = new Findings();
  const names = new Map<string, string | undefined>();
  const { complete, complaint } = await ripgrep(
    ["--json", "--crlf", "--context=1", `--encoding=${encoding?.name ?? "auto"}`, ...flags, ...args],
    {
      cwd,
      signal,
      separator: "\n",
      timeoutMs: TIMEOUT_MS,
      onRecord(record) {
        const message = Message.safeParse(JSON.parse(record)).data;
        if (!message) return true;
        const path = message.data.path.text;
        if (!names.has(path)) names.set(path, nameInPass(search, encoding, path));
        const file = names.get(path);
        return !file || found.add(lineOf(file, message));
      },
    },
  );
  if (complaint && found.lines.length === 0) throw new ToolError(complaint);
  return { found, isLate: !complete && !found.isFull };
}

function isIn(encoding: Encoding | undefined, path: string): boolean {
  if (!encoding) return false;
  try {
    return statSync(path).size > MAX_FILE_BYTES || decodeText(readFileSync(path), encoding)?.encoding === encoding;
  } catch {
    // It has gone since ripgrep read it.
    return false;
  }
}

/** ripgrep's order: by bytes, one folder at a time. */
const sortKey = ({ file }: { file: string }): Buffer => Buffer.from(file.replaceAll("/", "\0"));
const byPath = (a: { file: string }, b: { file: string }): number => Buffer.compare(sortKey(a), sortKey(b));

function lineOf(file: string, { type, data }: z.infer<typeof Message>): Line {
  const isMatch = type === "match";
  const text = around(data.lines.text.replace(/\r?\n$/, ""), data.submatches[0]?.match.text ?? "");
  return { file, isMatch, isUtf8: data.lines.isUtf8, text: `${data.line_number}${isMatch ? ":" : "-"} ${text}` };
}

/** The part of a long line that holds the match. */
function around(line: string, match: string): string {
  const start = line.length > MAX_LINE_CHARS ? line.indexOf(match) - MAX_LINE_CHARS / 2 : 0;
  return clip(start > 0 ? `…${lastChars(line, line.length - start)}` : line, MAX_LINE_CHARS);
}

const NOT_UTF_8 = " (not UTF-8)";

/** Lines that come file by file, up to the one that is too many. */
class Findings {
  readonly lines: Line[] = [];
  #matches = 0;
  #chars = 0;

  get isFull(): boolean {
    return this.#matches > MAX_MATCHES || this.#chars > MAX_BODY_CHARS;
  }

  /** Returns whether there is room for more. */
  add(line: Line): boolean {
    const heading = line.file === this.lines.at(-1)?.file ? 0 : line.file.length + NOT_UTF_8.length + 2;
    this.#chars += heading + line.text.length + 1;
    if (line.isMatch) this.#matches++;
    this.lines.push(line);
    return !this.isFull;
  }

  text(): string {
    const files = new Map<string, Line[]>();
    for (const line of this.isFull ? this.lines.slice(0, -1) : this.lines) {
      files.set(line.file, [...(files.get(line.file) ?? []), line]);
    }
    const sections = [...files].map(([file, lines]) => {
      const heading = lines.every(({ isUtf8 }) => isUtf8) ? file : file + NOT_UTF_8;
      return [heading, ...lines.map(({ text }) => text)].join("\n");
    });
    return sections.join("\n\n");
  }
}
