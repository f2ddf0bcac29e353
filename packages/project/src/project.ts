import { existsSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { type FolderRules, type Mode, UsageError } from "@troupe/protocol";
import { ConfigFolder, ProjectFolder } from "./config-folder.ts";
import { findCustomTools } from "./custom-tools.ts";
import { type Claim, LoadReport, type Source } from "./load-report.ts";
import { type Env, locations, userFolder } from "./locations.ts";
import { loadServers, type McpServer, readServerFile } from "./mcp-servers.ts";
import { loadModes } from "./modes.ts";
import { loadPathRules } from "./path-rules.ts";
import { patternsFor } from "./protect.ts";
import { loadRules, type Rule } from "./rules.ts";
import { mergeSettings, readSettings } from "./settings.ts";
import type { Settings } from "./settings-schema.ts";
import { loadSkills, type Skill } from "./skills.ts";
import { loadCommands, type SlashCommand } from "./slash-commands.ts";
import { hashOfClaims, revokeTrust, storeTrust, trustedHash } from "./trust-store.ts";
import { loadWorkflows, type SavedWorkflow } from "./workflows.ts";

export interface Project {
  /** The workspace's real path. */
  root: string;
  /** Whether its own files may start programs and grant approvals. */
  trusted: boolean;
  settings: Settings;
  modes: Mode[];
  /** Of every mode, in the order of the system prompt. */
  rules: Rule[];
  commands: SlashCommand[];
  /** Of every mode; `skillsFor` picks one mode's. */
  skills: Skill[];
  workflows: SavedWorkflow[];
  mcpServers: McpServer[];
  /** Absolute paths. Of two tools with one name, the one in the later file wins. */
  customToolFiles: string[];
  /** In gitignore syntax: paths whose writes always ask. */
  protect: string;
  /** In gitignore syntax: paths that no tool may read or write. */
  ignore: string;
  /** The rules for the rest of the repository, if the workspace is a subfolder of one. */
  above: FolderRules[];
  /** One line each, for the user. */
  warnings: string[];
  /** What was loaded, from where, and what was skipped and why. */
  sources: Source[];
}

interface ProjectOptions {
  /** The current folder by default. */
  workspace?: string;
  env: Env;
}

/** Reads what the project and its user say, and starts nothing. `trust` trusts the project for this once. */
export async function loadProject({ workspace, env, trust }: ProjectOptions & { trust?: boolean }): Promise<Project> {
  const root = realWorkspace(workspace);
  const hash = trust ? undefined : await trustedHash(locations(env).home, root);
  if (trust || hash !== undefined) {
    // The hash is of the very reading that is used, so no file can change between the check and the use.
    const report = new LoadReport(root, true);
    const project = await read(report, env);
    if (trust || hashOfClaims(report.claims) === hash) return { ...project, warnings: report.warnings(false) };
  }
  const report = new LoadReport(root, false);
  return { ...(await read(report, env)), warnings: report.warnings(hash !== undefined) };
}

/** Trusts what the project asks for today, and returns it. With `revoke`, forgets the project instead. */
export async function trustProject(
  options: ProjectOptions & { revoke?: boolean },
): Promise<{ root: string; trusted: Claim[] }> {
  const root = realWorkspace(options.workspace);
  const { home } = locations(options.env);
  const report = new LoadReport(root, true);
  if (!options.revoke) await read(report, options.env);
  await (report.claims.length > 0 ? storeTrust(home, root, hashOfClaims(report.claims)) : revokeTrust(home, root));
  return { root, trusted: report.claims };
}

function realWorkspace(workspace = "."): string {
  if (!existsSync(workspace)) throw new UsageError(`The workspace ${resolve(workspace)} does not exist.`);
  const root = realpathSync.native(workspace);
  if (!statSync(root).isDirectory()) throw new UsageError(`The workspace ${resolve(workspace)} is not a folder.`);
  return root;
}

async function read(report: LoadReport, env: Env): Promise<Omit<Project, "warnings">> {
  const { root, sources } = report;
  const { home, configDir } = locations(env);
  const { ignore, protect, above } = await loadPathRules(report);
  const config = new ConfigFolder(report, realOrSame(configDir));
  const user = new ConfigFolder(report, realOrSame(userFolder(env)));
  const project = new ProjectFolder(report, ignore);
  // In the user's own folder the two `.roo` folders are one, and it is held to the stricter rules.
  const dirs = user.folder === root ? [project] : [user, project];

  const userFile = await readSettings(config, config.folder);
  const ownFolder = project.path(".troupe");
  const projectFile = ownFolder === config.folder ? undefined : await readSettings(project, ownFolder);
  const modes = await loadModes(config, project);
  const serverFiles = [
    await readServerFile(config, "mcp_settings.json"),
    userFile,
    await readServerFile(project, ".roo/mcp.json"),
    projectFile,
  ];
  const settings = mergeSettings(report, userFile?.settings ?? {}, projectFile);
  const rules = await loadRules(dirs, project, modes, above[0]?.ignore && ignore);
  const skills = await loadSkills(dirs);
  const workflows = await loadWorkflows(config, dirs);
  return {
    root,
    trusted: report.trusted,
    settings,
    modes,
    rules,
    commands: await loadCommands(dirs, { modes, skills, workflows }),
    skills,
    workflows,
    mcpServers: loadServers(serverFiles, env),
    customToolFiles: await findCustomTools(dirs),
    ignore,
    protect: [protect, ...patternsFor(root, [realOrSame(home), config.folder, ...project.linkTargets])].join("\n"),
    above,
    sources,
  };
}

const realOrSame = (path: string): string => (existsSync(path) ? realpathSync.native(path) : path);
