import { dirname, join, relative, sep } from "node:path";
import { rulesForSubfolder } from "@troupe/workspace";
import { agentSlug } from "./agents.ts";
import type { ClaudeSettings } from "./claude-settings.ts";
import { claudeToolNamed, familyOfTool, matchesCommand, parseToolRule } from "./claude-tools.ts";
import type { McpServer } from "./mcp-servers.ts";
import type { Settings } from "./settings-schema.ts";

/** A line in gitignore syntax, which counts from `folder`. */
export interface PathDenial {
  kind: "ignore" | "readOnly";
  folder: string;
  line: string;
}

/** What the deny rules of Claude Code's settings mean to Troupe. */
export interface Denials {
  paths: PathDenial[];
  /** As they were written, such as `Bash(git push *)`, which is a form that `denyCommands` takes. */
  commands: string[];
  tools: string[];
  hosts: string[];
  modes: string[];
  /** Patterns for the skills and commands that a model may not start. */
  skills: string[];
  /** `mcp__SERVER`, or `mcp__SERVER__TOOL`. */
  mcp: string[];
}

/** Claude Code's tools that Troupe has nothing like, so that a rule against them holds by itself. */
const ABSENT = /^(WebSearch|NotebookEdit|NotebookRead|PowerShell|Cron\w+|\w+PlanMode|\w+Worktree)$/;

export function denialsOf(files: readonly ClaudeSettings[], home: string): Denials {
  const denials: Denials = { paths: [], commands: [], tools: [], hosts: [], modes: [], skills: [], mcp: [] };
  for (const file of files) {
    const { dir, path, document, permissions, disabledMcpjsonServers = [] } = file;
    denials.mcp.push(...disabledMcpjsonServers.map(prefixOf));
    for (const [index, rule] of (permissions?.deny ?? []).entries()) {
      if (addDenial(denials, rule, file, home)) dir.report.loaded("deny", path, rule);
      else {
        const place = document.placeOf(["permissions", "deny", index]);
        dir.report.rejected("deny", path, `${place}: Troupe cannot enforce this rule`, rule);
      }
    }
  }
  return denials;
}

/** False for a rule that means nothing to Troupe. */
function addDenial(denials: Denials, rule: string, file: ClaudeSettings, home: string): boolean {
  const { name, pattern } = parseToolRule(rule);
  const tool = claudeToolNamed(name);
  if (name.startsWith("mcp__") && !pattern) denials.mcp.push(name);
  else if (!tool) return ABSENT.test(name);
  else if (!pattern) denials.tools.push(...tool.tools, ...(name === "Edit" ? ["write_to_file"] : []));
  else if (tool.group === "command") denials.commands.push(`Bash(${pattern})`);
  // A negation would lift the rules of `.rooignore`, and the user's own.
  else if (pattern.startsWith("!")) return false;
  else if (tool.group === "read") denials.paths.push({ kind: "ignore", ...anchored(pattern, file, home) });
  else if (tool.group === "edit") denials.paths.push({ kind: "readOnly", ...anchored(pattern, file, home) });
  else if (tool.tools.includes("new_task")) denials.modes.push(agentSlug(pattern));
  else if (tool.tools.includes("skill")) denials.skills.push(pattern);
  else if (pattern.startsWith("domain:")) denials.hosts.push(pattern.slice("domain:".length).trim().toLowerCase());
  else return false;
  return true;
}

/** `//` starts at the root and `~/` at the user's home. `/` and `./` start at the project. */
function anchored(pattern: string, { dir, path }: ClaudeSettings, home: string): Omit<PathDenial, "kind"> {
  const fromRoot = (folder: string, rest: string) => ({
    folder: "/",
    line: join(folder.replace(/[\\*?[\]]/g, "\\$&"), rest),
  });
  if (pattern.startsWith("//")) return fromRoot("/", pattern);
  if (pattern.startsWith("~/")) return fromRoot(home, pattern.slice(2));
  const isUsers = dir.source === "global";
  if (isUsers && pattern.startsWith("/")) return fromRoot(dirname(path), pattern);
  return { folder: isUsers ? dir.report.root : dir.folder, line: pattern.replace(/^\.\//, "/").replace(/^#/, "\\#") };
}

/** The rules for calls that always ask, with each path counted from the workspace or from the root of the disk. */
export function askRulesOf(files: readonly ClaudeSettings[], home: string): string[] {
  return files.flatMap((file) =>
    (file.permissions?.ask ?? []).flatMap((rule) => {
      const { report } = file.dir;
      report.loaded("ask", file.path, rule);
      const { name, pattern } = parseToolRule(rule);
      if (!pattern || !["read", "edit"].includes(familyOfTool(name))) return rule;
      const { folder, line } = anchored(pattern, file, home);
      if (folder === "/") return `${name}(/${line})`;
      const below = relative(folder, report.root).split(sep).filter(Boolean);
      const lines = below.reduce((text, subfolder) => rulesForSubfolder(text, subfolder), line);
      return lines ? `${name}(${lines})` : [];
    }),
  );
}

/** In gitignore syntax: the paths in the workspace that these rules ask about. A negation would lift other rules. */
export const pathsAskedAbout = (askRules: readonly string[], family: "read" | "edit"): string[] =>
  askRules.flatMap((rule) => {
    const { name, pattern } = parseToolRule(rule);
    return pattern && familyOfTool(name) === family
      ? pattern.split("\n").filter((line) => !/^(!|\/\/)/.test(line))
      : [];
  });

export function withDenials(settings: Settings, { commands, tools }: Denials): Settings {
  const { denyCommands = [], disabledTools = [] } = settings;
  return {
    ...settings,
    ...(commands.length > 0 && { denyCommands: [...denyCommands, ...commands] }),
    ...(tools.length > 0 && { disabledTools: [...disabledTools, ...tools] }),
  };
}

/** A person may still start a skill or a command that is denied. */
export const keptFromModel = <Item extends { name: string }>(items: readonly Item[], { skills }: Denials): Item[] =>
  items.map((item) =>
    skills.some((pattern) => matchesCommand(pattern, item.name)) ? { ...item, userOnly: true } : item,
  );

const prefixOf = (server: string): string => `mcp__${server.replace(/[^\w-]/g, "_")}`;

export function withoutDenied(servers: readonly McpServer[], { mcp }: Denials): McpServer[] {
  return servers.flatMap((server) => {
    const prefix = prefixOf(server.name);
    const tools = mcp.flatMap((rule) => (rule.startsWith(`${prefix}__`) ? rule.slice(prefix.length + 2) : []));
    if (mcp.includes(prefix) || mcp.includes("mcp__*") || tools.includes("*")) return [];
    return { ...server, disabledTools: [...server.disabledTools, ...tools] };
  });
}
