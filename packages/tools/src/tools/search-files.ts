import { basename, dirname, join, posix } from "node:path";
import { clip, lastChars, MAX_RESULT_CHARS } from "@troupe/protocol";
import { pathMatcher, ripgrep } from "@troupe/workspace";
import * as z from "zod";
import { TextFile } from "../files/text-file.ts";
import { ok, ToolError } from "../outcome.ts";
import { tool } from "../tool.ts";

const MAX_MATCHES = 300;
const MAX_LINE_CHARS = 500;
/** Leaves room for the last line and the closing note. */
const MAX_BODY_CHARS = MAX_RESULT_CHARS - 5000;
const TIMEOUT_MS = 20_000;

const Text = z.union([
  z.object({ text: z.string() }).transform(({ text }) => text),
  z.object({ bytes: z.string() }).transform(({ bytes }) => TextFile.from(Buffer.from(bytes, "base64"))?.text ?? ""),
]);
const Line = z.object({
  type: z.enum(["match", "context"]),
  data: z.object({ path: Text, lines: Text, line_number: z.int(), submatches: z.array(z.object({ match: Text })) }),
});

export const searchFiles = tool({
  name: "search_files",
  description:
    'Search file contents with ripgrep, without what git ignores. A match comes as "N: text", a line beside it as "N- text".',
  parameters: z.object({
    path: z.string().optional().describe("A folder or file; default: the workspace"),
    regex: z.string().min(1).describe("Rust syntax, within one line. Start with (?i) to ignore case."),
    file_pattern: z.string().optional().describe("A glob, such as *.{ts,tsx}"),
  }),
  kind: "read",
  group: "read",
  needs: ({ path = "." }) => ({ reads: [path] }),

  async run({ path = ".", regex, file_pattern }, { place, isIgnored, signal }) {
    const { absolute, type, path: shown } = place(path);
    if (type === "missing" || type === "special") throw new ToolError(`${shown} is no file or folder.`);
    const [cwd, target, base] =
      type === "file" ? [dirname(absolute), `./${basename(absolute)}`, dirname(shown)] : [absolute, ".", shown];
    const glob = globFilter(file_pattern || "*");
    const found = new Findings();

    const { complete, complaint } = await ripgrep(
      ["--json", "--crlf", "--context=1", ...glob.flags, `--regexp=${regex}`, target],
      {
        cwd,
        signal,
        separator: "\n",
        timeoutMs: TIMEOUT_MS,
        onRecord(record) {
          const line = Line.safeParse(JSON.parse(record)).data;
          if (!line || isIgnored(join(cwd, line.data.path))) return true;
          const file = posix.join(base, line.data.path);
          return ![file, posix.normalize(line.data.path)].some(glob.admits) || found.add(file, line);
        },
      },
    );
    if (complaint && found.matches === 0) throw new ToolError(complaint);
    const note = complete ? "" : "\n\n[The search stopped here. Narrow the path, regex or file_pattern.]";
    return ok((found.text() || "No matches.") + note);
  },
});

/** ripgrep's `--glob` would override `.gitignore`. A file type does not, but sees only names, so folders are tested here. */
function globFilter(pattern: string): { flags: string[]; admits(path: string): boolean } {
  const glob = pattern.replace(/^\.\//, "");
  if (glob.startsWith("!")) return { flags: [`--glob=${glob}`], admits: () => true };
  const name = glob.slice(glob.lastIndexOf("/") + 1);
  const folders = glob.slice(0, glob.length - name.length);
  return { flags: [`--type-add=wanted:${name || "*"}`, "--type=wanted"], admits: pathMatcher(`${folders}*`) };
}

class Findings {
  matches = 0;
  #room = MAX_BODY_CHARS;
  readonly #files = new Map<string, string[]>();

  /** Returns whether there is room for more. */
  add(file: string, { type, data }: z.infer<typeof Line>): boolean {
    if (type === "match" && ++this.matches > MAX_MATCHES) return false;
    const text = around(data.lines.replace(/\r?\n$/, ""), data.submatches[0]?.match ?? "");
    const line = `${data.line_number}${type === "match" ? ":" : "-"} ${text}`;
    const lines = this.#files.get(file) ?? [];
    this.#room -= line.length + 1 + (lines.length === 0 ? file.length + 2 : 0);
    lines.push(line);
    this.#files.set(file, lines);
    return this.#room > 0;
  }

  text(): string {
    const files = [...this.#files].sort(([a], [b]) => (a < b ? -1 : 1));
    return files.map(([file, lines]) => [file, ...lines].join("\n")).join("\n\n");
  }
}

/** The part of a long line that holds the match. */
function around(line: string, match: string): string {
  const start = line.length > MAX_LINE_CHARS ? line.indexOf(match) - MAX_LINE_CHARS / 2 : 0;
  return clip(start > 0 ? `…${lastChars(line, line.length - start)}` : line, MAX_LINE_CHARS);
}
