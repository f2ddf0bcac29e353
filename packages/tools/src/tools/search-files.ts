import { basename, dirname, join, posix } from "node:path";
import { pathMatcher } from "@troupe/workspace";
import * as z from "zod";
import { searchText } from "../files/search.ts";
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
  }),
  kind: "read",
  group: "read",
  needs: ({ path = "." }) => ({ reads: [path] }),

  async run({ path = ".", regex, file_pattern }, { place, isIgnored, signal }) {
    const { absolute, type, path: shown, encoding } = place(path);
    if (type === "missing" || type === "special") throw new ToolError(`${shown} is no file or folder.`);
    const [cwd, target, base] =
      type === "file" ? [dirname(absolute), `./${basename(absolute)}`, dirname(shown)] : [absolute, ".", shown];
    const glob = globFilter(file_pattern || "*");
    const nameOf = (found: string) => {
      const file = posix.join(base, found);
      return !isIgnored(join(cwd, found)) && [file, posix.normalize(found)].some(glob.admits) ? file : undefined;
    };
    return ok(await searchText({ cwd, args: [...glob.flags, `--regexp=${regex}`, target], nameOf, encoding, signal }));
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
