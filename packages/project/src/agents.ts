import { basename } from "node:path";
import { type Mode, ToolGroup } from "@troupe/protocol";
import * as z from "zod";
import { BUILT_IN_MODES } from "./built-in-modes.ts";
import { claudeToolNamed } from "./claude-tools.ts";
import type { ConfigFolder } from "./config-folder.ts";
import { locationsOf } from "./conventions.ts";
import { firstLineOf, List, parseMarkdown } from "./front-matter.ts";

const Fields = z.object({
  name: z.string().optional(),
  description: z.string().optional(),
  model: z.string().optional(),
  tools: List.optional(),
  disallowedTools: List.optional(),
});

/** The slug of the mode that a subagent of this name becomes. It leaves the built-in modes as they are. */
export function agentSlug(name: string): string {
  const slug = name
    .trim()
    .replace(/[^\p{L}\d_-]+/gu, "-")
    .toLowerCase();
  return BUILT_IN_MODES.some((mode) => mode.slug === slug) ? `${slug}-agent` : slug;
}

/** Claude Code's subagents as modes, the user's first. One that has the name of a custom mode gives way to it. */
export async function loadAgents(dirs: readonly ConfigFolder[], custom: readonly Mode[]): Promise<Mode[]> {
  const modes: Mode[] = [];
  for (const { dir, path: folder } of locationsOf("agents", dirs)) {
    for (const path of (await dir.files("mode", folder)).filter((file) => /\.md$/i.test(file))) {
      const mode = await readAgent(dir, path);
      if (!mode) continue;
      if (custom.some(({ slug }) => slug === mode.slug)) dir.report.skipped("mode", path, "a mode has its name");
      else {
        dir.report.loaded("mode", path, mode.slug);
        modes.push(mode);
      }
    }
  }
  return modes;
}

async function readAgent(dir: ConfigFolder, path: string): Promise<Mode | undefined> {
  const text = await dir.text("mode", path);
  if (text === undefined) return undefined;
  const parsed = parseMarkdown(dir.report.label(path), text, Fields);
  if ("problem" in parsed) return void dir.report.rejected("mode", path, parsed.problem);
  const { fields, body } = parsed;
  if (Object.keys(fields).length === 0) return void dir.report.skipped("mode", path, "it has no front matter");
  const { name = basename(path).slice(0, -".md".length), model, tools = ["*"], disallowedTools = [] } = fields;
  // Claude Code writes a line break as `\n`, and follows the purpose with pages of examples.
  const description = fields.description
    ?.replace(/(\s|\\n)*(Examples?:(\s|\\n|-)*)?<example>.*/s, "")
    .replaceAll("\\n", " ");
  const [allowed, refused] = [groupsOf(tools), groupsOf(disallowedTools)];
  return {
    slug: agentSlug(name),
    name,
    source: dir.source,
    roleDefinition: body || description || name,
    description: description || firstLineOf(body),
    groups: allowed.filter((group) => !refused.includes(group)),
    ...(model && { model }),
  };
}

function groupsOf(tools: readonly string[]): ToolGroup[] {
  const names = tools.flatMap((tool) => tool.replace(/\(.*?\)/g, "").split(/\s+/));
  const groups = names.map((name) => (name.startsWith("mcp__") ? "mcp" : claudeToolNamed(name)?.group));
  return ToolGroup.options.filter((group) => groups.includes(group) || names.some((name) => /^(\*|all)$/i.test(name)));
}
