import type { ToolGroup } from "@troupe/protocol";

export interface ClaudeTool {
  /** The first is the one that a hook is given. */
  names: readonly string[];
  /** Troupe's tools for the same job. */
  tools: readonly string[];
  group?: ToolGroup;
  /** Its parameters, each with Troupe's name for it. The first is the one that a rule's pattern is about. */
  parameters: Readonly<Record<string, string>>;
}

const same = (...names: string[]) => Object.fromEntries(names.map((name) => [name, name]));

/** Claude Code's tools, which its hooks, subagents and deny rules name. */
export const CLAUDE_TOOLS: readonly ClaudeTool[] = [
  { names: ["Bash"], tools: ["execute_command"], group: "command", parameters: same("command") },
  {
    names: ["Read"],
    tools: ["read_file"],
    group: "read",
    parameters: { file_path: "path", ...same("offset", "limit") },
  },
  {
    names: ["Grep"],
    tools: ["search_files"],
    group: "read",
    parameters: { path: "path", pattern: "regex", glob: "file_pattern" },
  },
  { names: ["Glob", "LS"], tools: ["list_files"], group: "read", parameters: same("path") },
  { names: ["Write"], tools: ["write_to_file"], group: "edit", parameters: { file_path: "path", content: "content" } },
  {
    names: ["Edit", "MultiEdit"],
    tools: ["edit", "apply_diff", "apply_patch"],
    group: "edit",
    parameters: same("file_path", "old_string", "new_string", "replace_all"),
  },
  { names: ["WebFetch"], tools: ["web_fetch"], group: "web", parameters: same("url") },
  { names: ["Agent", "Task"], tools: ["new_task"], parameters: { subagent_type: "mode", prompt: "message" } },
  { names: ["Skill"], tools: ["skill"], parameters: same("skill", "args") },
];

export const claudeToolNamed = (name: string): ClaudeTool | undefined =>
  CLAUDE_TOOLS.find(({ names }) => names.some((one) => one.toLowerCase() === name.toLowerCase()));

/** What a rule for this tool is about: the tool's group, or else the tool alone. */
export function familyOfTool(name: string): string {
  if (name.startsWith("mcp__")) return "mcp";
  if (name === "codebase_search") return "read";
  const tool = claudeToolNamed(name);
  return tool?.group ?? tool?.names[0] ?? name;
}

/** In a pattern for a command, `*` is any text, and a last ` *` or `:*` is any arguments, or none. */
export function matchesCommand(pattern: string, command: string): boolean {
  const spaced = (text: string) => text.trim().replace(/\s+/g, " ");
  const [wanted, text] = [spaced(pattern).replace(/:\*$/, " *"), spaced(command)];
  const [first = "", ...pieces] = wanted.split("*");
  const last = pieces.pop();
  if (last === undefined) return text === first;
  const subject = wanted.endsWith(" *") ? `${text} ` : text;
  if (!subject.startsWith(first)) return false;
  let at = first.length;
  for (const piece of pieces) {
    at = subject.indexOf(piece, at);
    if (at < 0) return false;
    at += piece.length;
  }
  return subject.slice(at).endsWith(last);
}

/** A permission rule, such as `Bash(git push *)`, in its two parts. A pattern that covers everything counts as none. */
export function parseToolRule(rule: string): { name: string; pattern?: string } {
  const [, name = rule, pattern = ""] = /^([^(]+)\((.*)\)$/s.exec(rule.trim()) ?? [];
  return { name: name.trim(), pattern: /^(\*|:\*|)$/.test(pattern.trim()) ? undefined : pattern.trim() };
}
