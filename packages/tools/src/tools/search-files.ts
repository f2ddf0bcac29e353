import { basename, dirname, join, posix } from "node:path";
import * as z from "zod";
import { searchCounts, searchText } from "../files/search.ts";
import { ok, ToolError } from "../outcome.ts";
import { tool } from "../tool.ts";

export const searchFiles = tool({
  name: "search_files",
  description:
    'Search file contents with ripgrep, without what git ignores. A match comes as "N: text", a line beside it as "N- text".',
  parameters: z.object({
    path: z.string().optional().describe("A folder or file; default: the workspace"),
    regex: z.string().min(1).describe("Rust syntax, within one line. Start with (?i) to ignore case."),
    file_pattern: z.string().optional().describe("A glob, such as *.{ts,tsx}"),
    output: z.enum(["lines", "files", "counts"]).optional().describe("Default: lines"),
  }),
  kind: "read",
  group: "read",
  needs: ({ path = "." }) => ({ reads: [path] }),

  async run({ path = ".", regex, file_pattern, output = "lines" }, { place, isIgnored, asksToRead, signal }) {
    const { absolute, type, path: shown, encoding } = place(path);
    if (type === "missing" || type === "special") throw new ToolError(`${shown} is no file or folder.`);
    const [cwd, target, base] =
      type === "file" ? [dirname(absolute), `./${basename(absolute)}`, dirname(shown)] : [absolute, ".", shown];
    const glob = file_pattern ? (await import("../files/glob.ts")).globFilter(file_pattern) : undefined;
    const nameOf = (found: string) => {
      const file = posix.join(base, found);
      const isHidden = isIgnored(join(cwd, found)) || asksToRead(join(cwd, found));
      return !isHidden && (glob?.admits(file, found) ?? true) ? file : undefined;
    };
    const search = { cwd, args: [...(glob?.flags ?? []), `--regexp=${regex}`, target], nameOf, encoding, signal };
    return ok(await (output === "lines" ? searchText(search) : searchCounts(search, output)));
  },
});
