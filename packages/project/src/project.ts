import { existsSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { type FolderRules, type Hook, type Mode, UsageError } from "@troupe/protocol";
import { topAbove } from "@troupe/workspace";
import { readClaudeSettings } from "./claude-settings.ts";
import { ConfigFolder, ProjectFolder } from "./config-folder.ts";
import { locationsOf, reportUnread } from "./conventions.ts";
import { findCustomTools } from "./custom-tools.ts";
import { askRulesOf, denialsOf, keptFromModel, withDenials, withoutDenied } from "./deny-rules.ts";
import { FrontMatterHooks, loadHooks } from "./hooks.ts";
import { type Claim, isOriginalClaim, LoadReport, type Source, type Trust } from "./load-report.ts";
import { type Env, locations, userFolder } from "./locations.ts";
import { listPrompts, type McpPrompt } from "./mcp-prompts.ts";
import { loadServers, type McpServer, readServerFile } from "./mcp-servers.ts";
import { loadModes } from "./modes.ts";
import { foldersDown, loadPathRules } from "./path-rules.ts";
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
  /** Its trust is older than its hooks, its imports or its files for other tools, and does not cover them. */
  partlyTrusted?: boolean;
  settings: Settings;
  modes: Mode[];
  /** Of every mode, in the order of the system prompt, and not yet cut to fit a model. */
  rules: Rule[];
  commands: SlashCommand[];
  /** Of every mode; `skillsFor` picks one mode's. */
  skills: Skill[];
  workflows: SavedWorkflow[];
  mcpServers: McpServer[];
  /** The prompts that those servers had when they last ran. */
  mcpPrompts: McpPrompt[];
  /** Hosts that `web_fetch` refuses; `*.name` is all that are under it. */
  deniedHosts: string[];
  /** Calls that always ask, in Claude Code's form, such as `Bash(git push *)`. */
  askRules: string[];
  /** The sandbox is a worker's own, so a caller's options add no host to it. */
  hostsAreFixed?: boolean;
  hooks: Hook[];
  /** Absolute paths. Of two tools with one name, the one in the later file wins. */
  customToolFiles: string[];
  /** In gitignore syntax: paths whose writes always ask. */
  protect: string;
  /** In gitignore syntax: paths that no tool may read or write. */
  ignore: string;
  /** In gitignore syntax: paths that no tool may write. */
  readOnly?: string;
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
export async function loadProject({ workspace, env, trust }: ProjectOptions & { trust?: Trust }): Promise<Project> {
  const root = realWorkspace(workspace);
  const hash = trust ? undefined : await trustedHash(locations(env).home, root);
  for (const level of trust ? [trust] : hash === undefined ? [] : ([true, "partial"] as const)) {
    // The hash is of the very reading that is used, so no file can change between the check and the use.
    const report = new LoadReport(root, level);
    const project = await read(report, env);
    const granted = level === "partial" ? report.claims.filter(isOriginalClaim) : report.claims;
    if (trust || hashOfClaims(granted) === hash) return { ...project, warnings: report.warnings(false) };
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
  const config = new ConfigFolder(report, realOrSame(configDir));
  const user = new ConfigFolder(report, realOrSame(userFolder(env)));
  const top = topAbove(root) ?? root;
  // In the user's own folder, the project's files and the user's are one, and are held to the stricter rules.
  const users = user.folder === root ? [] : [user];
  // Deny rules count from the top of the repository, as ignore rules do, and come first as they hide files too.
  const downToRoot = foldersDown(top, root).map(
    (folder) => new ProjectFolder(report, { ignore: "", above: [] }, folder),
  );
  const claudeFiles = await readClaudeSettings([...users, ...downToRoot]);
  const denials = denialsOf(claudeFiles, user.folder);
  const { ignore, protect, readOnly, above } = await loadPathRules(report, top, denials.paths);
  const project = new ProjectFolder(report, { ignore, above });
  const dirs = [...users, project];

  const userFile = await readSettings(config, config.folder);
  const ownFolder = project.path(".troupe");
  const projectFile = ownFolder === config.folder ? undefined : await readSettings(project, ownFolder);
  const frontMatter = new FrontMatterHooks();
  const modes = (await loadModes(config, dirs, frontMatter)).filter(({ slug }) => !denials.modes.includes(slug));
  const serverFiles = [await readServerFile({ dir: config, path: config.path("mcp_settings.json") }), userFile];
  for (const location of locationsOf("servers", [project])) serverFiles.push(await readServerFile(location));
  const settings = withDenials(mergeSettings(report, userFile?.settings ?? {}, projectFile), denials);
  const rules = await loadRules({ dirs, project, home: user.folder }, modes);
  const skills = keptFromModel(await loadSkills(dirs, frontMatter), denials);
  const hooks = await loadHooks([...claudeFiles, userFile, projectFile, ...frontMatter.files], project);
  const workflows = await loadWorkflows(config, dirs);
  reportUnread(project);
  const linked = [...project.linkTargets, ...claudeFiles.map(({ path }) => realOrSame(path))];
  return {
    root,
    trusted: Boolean(report.trusted),
    ...(report.trusted === "partial" && { partlyTrusted: true }),
    settings,
    modes,
    rules,
    commands: keptFromModel(await loadCommands(dirs, { modes, skills, workflows }), denials),
    skills,
    workflows,
    ...(await withPrompts(withoutDenied(loadServers([...serverFiles, projectFile], env), denials), env)),
    deniedHosts: denials.hosts,
    askRules: askRulesOf(claudeFiles, user.folder),
    hooks,
    customToolFiles: await findCustomTools(dirs),
    ignore,
    readOnly,
    protect: [protect, ...patternsFor(root, [realOrSame(home), config.folder, ...linked])].join("\n"),
    above,
    sources,
  };
}

const realOrSame = (path: string): string => (existsSync(path) ? realpathSync.native(path) : path);

const withPrompts = async (mcpServers: McpServer[], env: Env) => ({
  mcpServers,
  mcpPrompts: await listPrompts(mcpServers, env),
});
