import { basename } from "node:path";
import { type Mode, ToolGroup } from "@troupe/protocol";
import * as z from "zod";
import { BUILT_IN_MODES } from "./built-in-modes.ts";
import { familyOfTool, parseToolRule } from "./claude-tools.ts";
import type { ConfigFolder } from "./config-folder.ts";
import { locationsOf } from "./conventions.ts";
import type { Document } from "./document.ts";
import { firstLineOf, List, parseMarkdown } from "./front-matter.ts";
import type { FrontMatterHooks } from "./hooks.ts";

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
export async function loadAgents(
  dirs: readonly ConfigFolder[],
  custom: readonly Mode[],
  hooks: FrontMatterHooks,
): Promise<Mode[]> {
  const modes: Mode[] = [];
  for (const { dir, path: folder } of locationsOf("agents", dirs)) {
    for (const path of (await dir.files("mode", folder)).filter((file) => /\.md$/i.test(file))) {
      const agent = await readAgent(dir, path);
      if (!agent) continue;
      const { document, ...mode } = agent;
      if (custom.some(({ slug }) => slug === mode.slug)) dir.report.skipped("mode", path, "a mode has its name");
      else {
        dir.report.loaded("mode", path, mode.slug);
        modes.push(mode);
        hooks.add({ dir, path, document, scope: { mode: mode.slug } });
      }
    }
  }
  return modes;
}

async function readAgent(dir: ConfigFolder, path: string): Promise<(Mode & { document: Document }) | undefined> {
  const text = await dir.text("mode", path);
  if (text === undefined) return undefined;
  const parsed = parseMarkdown(dir.report.label(path), text, Fields);
  if ("problem" in parsed) return void dir.report.rejected("mode", path, parsed.problem);
  const { fields, body, document } = parsed;
  if (Object.keys(fields).length === 0) return void dir.report.skipped("mode", path, "it has no front matter");
  const { name = basename(path).slice(0, -".md".length), model, tools = ["*"], disallowedTools = [] } = fields;
  // Claude Code writes a line break as `\n`, and follows the purpose with pages of examples.
  const description = fields.description
    ?.replace(/(\s|\\n)*(Examples?:(\s|\\n|-)*)?<example>.*/s, "")
    .replaceAll("\\n", " ");
  return {
    slug: agentSlug(name),
    name,
    source: dir.source,
    roleDefinition: body || description || name,
    description: description || firstLineOf(body),
    ...accessOf(rulesIn(tools), rulesIn(disallowedTools)),
    ...(model && { model }),
    document,
  };
}

/** People also part tools with spaces, and put several patterns in one, as in `Bash(git add:*, git diff:*)`. */
const rulesIn = (tools: readonly string[]): string[] =>
  tools
    .flatMap((text) => text.match(/[^\s(]+(\(.*?\))?/g) ?? [])
    .flatMap((rule) => {
      const { name, pattern } = parseToolRule(rule);
      return pattern ? List.parse(pattern).map((one) => `${name}(${one})`) : name;
    });

const familyOf = (rule: string): string => familyOfTool(parseToolRule(rule).name);
const isNarrow = (rule: string): boolean => rule.includes("(") || rule.startsWith("mcp__");

/** A tool's bare name stands for its whole group. A pattern, or an MCP server's name, stands for no more than it says. */
function accessOf(allowed: readonly string[], refused: readonly string[]): Pick<Mode, "groups" | "toolRules"> {
  const has = (rules: readonly string[], family: string) =>
    rules.some((rule) => /^(\*|all)$/i.test(rule) || familyOf(rule) === family);
  const whole = (rules: readonly string[]) => rules.filter((rule) => !isNarrow(rule));
  const groups = ToolGroup.options.filter((group) => has(allowed, group) && !has(whole(refused), group));
  const only = allowed.filter((rule) => !has(whole(allowed), familyOf(rule)));
  return { groups, ...(only.length + refused.length > 0 && { toolRules: { only, except: [...refused] } }) };
}
