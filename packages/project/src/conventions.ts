import type { ConfigFolder, ProjectFolder } from "./config-folder.ts";

/** Where one tool keeps one kind of thing. */
export interface Convention {
  kind: "rules" | "modes" | "agents" | "commands" | "skills" | "servers" | "settings" | "tools" | "workflows";
  /** Files or folders in the workspace, or after `~/` in the user's home. */
  paths: readonly string[];
  /** Whose syntax it has, where that differs from Roo Code's. */
  dialect?: "claude" | "cursor";
  /** The same path with `-MODE` after it is for that mode alone. */
  perMode?: true;
  /** It is read only if the rows above it, back to one that is no fallback, said nothing. */
  fallback?: true;
  /** It counts in every folder of the repository, for the files below. */
  everyFolder?: true;
  /** Subfolders that hold something else. */
  except?: readonly string[];
}

const both = (path: string) => [`~/${path}`, path];

/** Rules reach the prompt in this order. Of two other things with one name, the project's wins, and then the later. */
export const CONVENTIONS: readonly Convention[] = [
  { kind: "rules", paths: ["~/.claude/CLAUDE.md"], dialect: "claude" },
  { kind: "rules", paths: ["AGENTS.md"], dialect: "claude", everyFolder: true },
  { kind: "rules", paths: ["AGENT.md"], dialect: "claude", everyFolder: true, fallback: true },
  { kind: "rules", paths: ["CLAUDE.md", ".claude/CLAUDE.md"], dialect: "claude", everyFolder: true, fallback: true },
  { kind: "rules", paths: ["AGENTS.local.md"], dialect: "claude", everyFolder: true },
  { kind: "rules", paths: ["CLAUDE.local.md"], dialect: "claude", everyFolder: true, fallback: true },
  { kind: "rules", paths: both(".roo/rules"), perMode: true },
  { kind: "rules", paths: [".roorules"], perMode: true, fallback: true },
  { kind: "rules", paths: [".clinerules"], perMode: true, fallback: true, except: ["workflows", "hooks", "skills"] },
  { kind: "rules", paths: [".kilocode/rules"], perMode: true, fallback: true },
  { kind: "rules", paths: both(".claude/rules"), dialect: "claude" },
  { kind: "rules", paths: [".cursor/rules"], dialect: "cursor" },
  { kind: "rules", paths: [".cursorrules"], fallback: true },

  { kind: "modes", paths: [".kilocodemodes", ".roomodes"] },
  { kind: "agents", paths: both(".claude/agents") },
  { kind: "commands", paths: [".clinerules/workflows", ...both(".claude/commands"), ...both(".roo/commands")] },
  { kind: "skills", paths: both(".claude/skills") },
  { kind: "skills", paths: [...both(".agents/skills"), ...both(".roo/skills")], perMode: true },
  { kind: "servers", paths: [".mcp.json"], dialect: "claude" },
  { kind: "servers", paths: [".roo/mcp.json"] },
  { kind: "settings", paths: [...both(".claude/settings.json"), ".claude/settings.local.json"] },
  { kind: "tools", paths: both(".roo/tools") },
  { kind: "workflows", paths: [...both(".claude/workflows"), ...both(".troupe/workflows")] },
];

/** Files that a user may expect to count. `doctor` says that they do not. */
const NOT_READ = [
  ...["AGENTS.override.md", ".codex", "GEMINI.md", ".gemini", ".windsurfrules", ".windsurf", "opencode.json"],
  ...[".github/copilot-instructions.md", ".github/instructions", ".vscode/mcp.json", ".claude/output-styles"],
  ...[".cursor/commands", ".cursor/hooks.json", ".cursor/mcp.json", ".cursorignore"],
  ...[".clinerules/hooks", ".clinerules/skills", ".clineignore"],
  ...[".kilocode/mcp.json", ".kilocode/skills", ".kilocode/workflows", ".kilocodeignore"],
];

/** Where a convention leads in one folder. Nothing need be there. */
export interface Location extends Omit<Convention, "paths"> {
  dir: ConfigFolder;
  path: string;
}

/** By folder, in the order of `dirs`, and then in the order of the rows. */
export const locate = (rows: readonly Convention[], dirs: readonly ConfigFolder[]): Location[] =>
  dirs.flatMap((dir) =>
    rows.flatMap(({ paths, ...row }) =>
      paths
        .filter((path) => path.startsWith("~/") === (dir.source === "global"))
        .map((path) => ({ ...row, dir, path: dir.path(path.replace("~/", "")) })),
    ),
  );

export function reportUnread(project: ProjectFolder): void {
  const { report } = project;
  for (const path of NOT_READ.map((name) => project.path(name))) {
    if (project.has(path)) report.skipped("other", path, "Troupe does not read it");
  }
  const onlyInWorkspace = CONVENTIONS.filter(({ kind, everyFolder }) => !everyFolder && kind !== "settings");
  for (const { dir, path } of locate(onlyInWorkspace, project.parents())) {
    if (dir.has(path)) report.skipped("other", path, "it is above the workspace");
  }
}

export const conventionsFor = (kind: Convention["kind"]): Convention[] =>
  CONVENTIONS.filter((row) => row.kind === kind);

export const locationsOf = (kind: Convention["kind"], dirs: readonly ConfigFolder[]): Location[] =>
  locate(conventionsFor(kind), dirs);
