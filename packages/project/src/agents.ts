import { basename } from "node:path";
import * as z from "zod";
import { ConfigFolder, ProjectFolder } from "./config-folder.ts";
import { parseMarkdown } from "./front-matter.ts";
import { LoadReport } from "./load-report.ts";
import { type Env, userFolder } from "./locations.ts";
import type { Project } from "./project.ts";

/** One of Claude Code's subagents, from a `.claude/agents` file. */
export interface AgentType {
  /** The file's body. */
  role: string;
  model?: string;
  /** It lists its tools, and none of them changes anything. */
  readsOnly: boolean;
}

const Fields = z.object({
  name: z.string().optional(),
  model: z.string().optional(),
  tools: z.union([z.string(), z.array(z.string())]).nullish(),
});

/** Claude Code writes descriptions that are no valid YAML, and nothing here needs one. */
const DESCRIPTION = /^description:.*(\n[ \t].*)*/m;

/** By name. The project's win over the user's. `problems` are the files that could not be read. */
export async function loadAgentTypes({ root, trusted, ignore }: Project, env: Env) {
  const report = new LoadReport(root, trusted);
  const types = new Map<string, AgentType>();
  const problems: string[] = [];
  for (const dir of [new ConfigFolder(report, userFolder(env)), new ProjectFolder(report, ignore)]) {
    const paths = await dir.entries("mode", dir.path(".claude", "agents"));
    for (const path of paths.filter((entry) => entry.endsWith(".md"))) {
      const text = await dir.text("mode", path);
      if (text === undefined) continue;
      const parsed = parseMarkdown(report.label(path), text.replace(DESCRIPTION, ""), Fields);
      if ("problem" in parsed) problems.push(parsed.problem);
      else {
        const { name = basename(path, ".md"), model, tools } = parsed.fields;
        const readsOnly = Boolean(tools) && !/Edit|Write|Bash|\*/.test(String(tools));
        types.set(name, { role: parsed.body, model, readsOnly });
      }
    }
  }
  return { types, problems };
}
