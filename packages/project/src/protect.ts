import { pathWithin } from "@troupe/workspace";

/** Whatever starts a program or instructs a later task. Each matches a file or folder at any depth. */
export const PROTECTED = [
  ".git",
  ".troupe",
  ".roo",
  ".agents",
  "**/.claude/workflows",
  ".vscode",
  ".rooignore",
  ".roomodes",
  ".rooprotected",
  ".roorules*",
  ".clinerules*",
  "*.code-workspace",
  "AGENTS.md",
  "AGENT.md",
  "AGENTS.local.md",
];

/** In gitignore syntax: those of `paths` that lie in the workspace. */
export function patternsFor(root: string, paths: Iterable<string>): string[] {
  const inside = [...new Set(paths)].flatMap((path) => pathWithin(root, path) || []);
  return inside.map((path) => `/${path.replace(/[\\*?[\] ]/g, "\\$&").replace(/\n/g, "?")}`);
}
