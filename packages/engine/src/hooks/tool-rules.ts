// Rules in Claude Code's form, such as `Bash(git *)`: a hook's `if`, the `ask` rules, and a subagent's tools.
import { homedir } from "node:os";
import { join, relative, resolve } from "node:path";
import { agentSlug, familyOfTool, matchesCommand, parseToolRule } from "@troupe/project";
import type { Folder, Mode } from "@troupe/protocol";
import { isHostListed } from "@troupe/protocol";
import { loadCommandPatterns } from "@troupe/tools";
import { pathMatcher } from "@troupe/workspace";
import type { ToolUse } from "./tool-uses.ts";

/** A command that cannot be understood fits every rule for commands. */
export async function fitsRule(rule: string, { names, input }: ToolUse, folder: Folder): Promise<boolean> {
  const { name, pattern } = parseToolRule(rule);
  const [used = ""] = names;
  if (name.startsWith("mcp__")) return fitsMcpName(name, used);
  const family = familyOfTool(used);
  const coversFamily = name === "Edit" || (name === "Read" && pattern !== undefined);
  if (!(coversFamily ? familyOfTool(name) === family : names.includes(name))) return false;
  if (!pattern) return true;
  switch (family) {
    case "command":
      return (await loadCommandPatterns()).mayMatch(pattern, String(input.command));
    case "web":
      return isHostListed(pattern.replace(/^domain:\s*/, ""), String(input.url));
    case "Agent":
      return agentSlug(pattern) === input.subagent_type || pattern === input.subagent_type;
    case "Skill":
      return matchesCommand(pattern, String(input.skill));
    case "read":
    case "edit":
      return fitsPath(pattern, input, folder);
    default:
      return true;
  }
}

/** A rule may name a whole server. The two programs spell a name's punctuation differently. */
function fitsMcpName(rule: string, used: string): boolean {
  const bare = (name: string) => name.replace(/[^A-Za-z\d*]/g, "");
  const [prefix = "", ...parts] = used.split("__");
  const [, server = "", ...tool] = rule.split("__");
  const fits = (wanted: string, given = "") => matchesCommand(bare(wanted) || "*", bare(given));
  return prefix === "mcp" && fits(server, parts[0]) && fits(tool.join(""), parts.slice(1).join(""));
}

/** In gitignore syntax, where `//` starts at the root of the disk and `~/` at the user's home. */
function fitsPath(pattern: string, { file_path: file, path: searched }: ToolUse["input"], { root }: Folder): boolean {
  const [, start = "", rest = ""] = /^([~./](?=\/))?(.*)$/s.exec(pattern) ?? [];
  const from = { "/": "/", "~": homedir() }[start] ?? root;
  // A search of the folder `docs` is one of `docs/**`.
  const paths = typeof searched === "string" ? [searched, join(searched, "*")] : typeof file === "string" ? [file] : [];
  return paths.some((path) => pathMatcher(rest)(relative(from, resolve(root, path))));
}

/** The first of the rules that any of these uses fits. */
export async function ruleFor(rules: readonly string[], uses: readonly ToolUse[], folder: Folder) {
  for (const rule of rules) for (const use of uses) if (await fitsRule(rule, use, folder)) return rule;
  return undefined;
}

/** Why a subagent may not make this call, although it has the tool's group. */
export async function refusalByMode({ slug, toolRules }: Mode, uses: readonly ToolUse[], folder: Folder) {
  const excluded = await ruleFor(toolRules?.except ?? [], uses, folder);
  if (excluded) return `Nothing ran: ${slug} mode may not use ${excluded}.`;
  for (const use of uses) {
    const family = familyOfTool(use.names[0] ?? "");
    const rules = toolRules?.only.filter((rule) => familyOfTool(parseToolRule(rule).name) === family) ?? [];
    if (rules.length === 0) continue;
    const patterns = rules.flatMap((rule) => parseToolRule(rule).pattern ?? []);
    const isAllowed =
      family === "command"
        ? (await loadCommandPatterns()).staysWithin(patterns, String(use.input.command))
        : await ruleFor(rules, [use], folder);
    if (!isAllowed) return `Nothing ran: ${slug} mode is limited to ${rules.join(", ")}.`;
  }
  return undefined;
}
