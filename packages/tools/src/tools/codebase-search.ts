import { clip } from "@troupe/protocol";
import * as z from "zod";
import { ok, ToolError } from "../outcome.ts";
import type { CodeIndex } from "../search-index/code-index.ts";
import type { Hit } from "../search-index/store.ts";
import { tool } from "../tool.ts";

const Parameters = z.object({
  query: z.string().min(1),
  path: z.string().optional().describe("Only in this folder"),
  limit: z.int().min(1).optional().describe("Default 10"),
});

const MAX_HITS = 50;
const MAX_LINE_CHARS = 300;

export const codebaseSearch = (openIndex: () => Promise<CodeIndex>) =>
  tool({
    name: "codebase_search",
    description: "Find the functions and passages that best fit a few words, when you know no exact text.",
    parameters: Parameters,
    kind: "read",
    group: "read",
    needs: ({ path = "." }) => ({ reads: [path] }),

    async run({ query, path = ".", limit = 10 }, { call, root, place, signal }) {
      const { zone, type, path: scope } = place(path);
      if (type === "missing") throw new ToolError(`${scope} does not exist.`);
      if (zone !== "workspace") throw new ToolError(`Only the workspace is indexed. Use search_files on ${scope}.`);
      const under = scope === "." ? "" : scope;
      const index = await openIndex();
      const ignore = [call.policy.ignore, call.policy.askToRead].filter(Boolean).join("\n");
      const { hits, notes } = await index.search({ query, folder: root, under, ignore, signal });
      const found =
        hits.slice(0, Math.min(limit, MAX_HITS)).map(quote).join("\n\n") ||
        "Nothing fits. Try other words, or search_files.";
      return ok([found, ...notes.map((note) => `[${note}]`)].join("\n\n"));
    },
  });

function quote({ path, line, text }: Hit): string {
  const lines = text.split("\n").map((content, index) => `${line + index} | ${clip(content, MAX_LINE_CHARS)}`);
  return [`File: ${path}`, ...lines].join("\n");
}
