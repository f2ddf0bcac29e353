import { isAbsolute } from "node:path";
import type { McpServer } from "@agentclientprotocol/sdk";
import { tasks } from "@troupe/i18n/tasks";
import { type Env, loadEnv, loadProject, type Project } from "@troupe/project";
import { UsageError } from "@troupe/protocol";
import type { GivenMcpServer, RunOptions, SessionOptions } from "@troupe/runtime";
import { languageIn } from "../language.ts";
import { Models } from "../models.ts";

/** Where and how one conversation runs. */
export interface Setting {
  project: Project;
  /** As it is now, since its rules may have changed while the conversation was open. */
  reloadProject(): Promise<Project>;
  options: SessionOptions;
  words: typeof tasks.en;
  models: Models;
}

const byName = (pairs: readonly { name: string; value: string }[]) =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]));

function serverOf(server: McpServer): GivenMcpServer {
  const { name } = server;
  if ("command" in server) {
    return { name, type: "stdio", command: server.command, args: server.args, env: byName(server.env) };
  }
  const type = server.type === "sse" ? "sse" : "streamable-http";
  return { name, type, url: server.url, headers: byName(server.headers) };
}

export async function settingOf(
  processEnv: Env,
  flags: RunOptions,
  { cwd: workspace, mcpServers = [] }: { cwd: string; mcpServers?: McpServer[] },
): Promise<Setting> {
  if (!isAbsolute(workspace)) throw new UsageError(`The folder must be an absolute path, not "${workspace}".`);
  const env = await loadEnv(processEnv);
  const reloadProject = () => loadProject({ workspace, env, trust: flags.trust });
  const project = await reloadProject();
  return {
    project,
    reloadProject,
    words: tasks[languageIn(env)],
    options: { ...flags, workspace, interactive: flags.onAsk !== "decline", mcpServers: mcpServers.map(serverOf) },
    models: new Models(env, project),
  };
}
