import { join, posix } from "node:path";
import { type Listing, listFiles as list, ripgrep } from "@troupe/workspace";
import * as z from "zod";
import { assertFolder, type Place } from "../files/places.ts";
import { onOneLine } from "../files/search.ts";
import { ok, ToolError } from "../outcome.ts";
import { type RunContext, tool } from "../tool.ts";

const MAX_ENTRIES = 200;
const WALK_TIMEOUT_MS = 20_000;

export const listFiles = tool({
  name: "list_files",
  description: "List a folder, without what git ignores. Names of folders end in /.",
  parameters: z.object({
    path: z.string().optional().describe("Default: the workspace"),
    recursive: z.boolean().optional(),
    file_pattern: z.string().optional().describe("A glob to find at any depth"),
  }),
  kind: "read",
  group: "read",
  needs: ({ path = "." }) => ({ reads: [path] }),

  async run({ path = ".", recursive, file_pattern }, context) {
    const folder = context.place(path);
    assertFolder(folder);
    const { entries, truncated } = await (file_pattern
      ? filesMatching(folder, file_pattern, context)
      : entriesOf(folder, recursive, context));
    const lines = entries.sort().map(onOneLine);
    if (truncated) lines.push("[There is more. List a subfolder, or narrow the list with file_pattern.]");
    return ok(lines.join("\n") || `${folder.path} has no files ${file_pattern ? "that match" : "to list"}.`);
  },
});

async function entriesOf(folder: Place, recursive: boolean | undefined, context: RunContext): Promise<Listing> {
  const { root, call, isIgnored } = context;
  const options = { recursive, limit: MAX_ENTRIES };
  if (folder.zone === "workspace") {
    return list(root, { ...options, ignore: call.policy.ignore, under: folder.path === "." ? "" : folder.path });
  }
  const { entries, truncated } = await list(folder.absolute, options);
  // A folder outside the workspace may hold the workspace.
  return { entries: entries.map((entry) => join(folder.path, entry)).filter((entry) => !isIgnored(entry)), truncated };
}

async function filesMatching(folder: Place, pattern: string, { isIgnored, signal }: RunContext): Promise<Listing> {
  const glob = (await import("../files/glob.ts")).globFilter(pattern);
  const files: string[] = [];
  const { complete, complaint } = await ripgrep(["--files", "--null", ...glob.flags], {
    cwd: folder.absolute,
    separator: "\0",
    timeoutMs: WALK_TIMEOUT_MS,
    signal,
    onRecord(found) {
      const file = posix.join(folder.path, found);
      if (glob.admits(file, found) && !isIgnored(join(folder.absolute, found))) files.push(file);
      return true;
    },
  });
  if (complaint && files.length === 0) throw new ToolError(complaint);
  return { entries: files.sort().slice(0, MAX_ENTRIES), truncated: !complete || files.length > MAX_ENTRIES };
}
