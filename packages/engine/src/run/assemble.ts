import type { Project } from "@troupe/project";
import type { Lease, TreeState } from "@troupe/protocol";
import type { Providers } from "@troupe/providers";
import { createToolHost, savedSecrets } from "@troupe/tools";
import type { Interruptible, McpOptions, RedisOption, RunOptions } from "../api.ts";
import { Folders, treeFolder } from "../folders/folders.ts";
import { Activity } from "./activity.ts";
import { crash, type RootSetup, type RunContext, type SharedServices } from "./context.ts";
import { Feed } from "./feed.ts";
import { TreeLog } from "./log.ts";
import type { Models } from "./models.ts";
import type { RunConfig } from "./options.ts";
import { loadTools } from "./project-tools.ts";
import { namedRedis } from "./redis-url.ts";
import { findSecrets } from "./secrets.ts";
import { Slots } from "./slots.ts";
import { Stops } from "./stops.ts";
import { withServers } from "./with-servers.ts";

export interface Parts {
  services: SharedServices;
  setup: RootSetup;
  options: RunOptions & Interruptible & RedisOption & McpOptions;
  project: Project;
  config: RunConfig;
  providers: Providers;
  models: Models;
  state: TreeState;
  lease: Lease;
}

/** The Redis whose workers run the calls. A tree in a copy has been placed by its caller, and runs them itself. */
export const workersFor = ({ services, setup, options }: Pick<Parts, "services" | "setup" | "options">) =>
  setup.copy ? undefined : namedRedis(options, services.env);

/** Joins the ports of one run to their adapters. */
export async function assemble(parts: Parts): Promise<RunContext> {
  const { services, setup, options, project, config, providers, models, state, lease } = parts;
  const { home, clock } = services;
  const keyNames = [options, ...[...state.tasks.values()].map(({ model }) => model)].map(({ apiKeyEnv }) => apiKeyEnv);
  const { envWithoutKeys, commandEnv: env, masker } = findSecrets(services.env, project.settings, keyNames);
  const { redact } = masker;
  masker.add(await savedSecrets(services.env));

  const log = new TreeLog(state, lease, clock, masker);
  const feed = new Feed(clock, redact);
  const stops = new Stops(state);
  log.stored$.subscribe((event) => feed.stored(event));
  log.failed$.subscribe((error) => crash({ stops }, error));
  const warn = (message: string) => feed.warn(state.rootId, message);
  project.warnings.forEach(warn);

  const { editTool, disabledTools } = project.settings;
  const stateDir = treeFolder(home, state.rootId);
  const { signal } = options;
  const interrupt = () => stops.halt({ status: "interrupted" });
  if (signal?.aborted) interrupt();
  signal?.addEventListener("abort", interrupt);
  feed.events$.subscribe({ complete: () => signal?.removeEventListener("abort", interrupt) });
  const equipped = withServers(project, options.mcpServers);
  const surroundings = { project: equipped, home, env: envWithoutKeys, warn, mask: masker.add.bind(masker), signal };
  const { tools: loaded, mcp, close } = await loadTools(surroundings, providers);
  const tools = [...loaded, ...services.tools];
  const servers = options.throwaway ? services.servers.disowning : options.keepServers ? services.servers : undefined;
  const host = createToolHost({ stateDir, env, masker, servers, tools, mcp, editTool, disabledTools });

  const run: RunContext = {
    ...services,
    beforeRequest: setup.beforeRequest,
    onto: setup.copy?.onto,
    program: setup.workflow?.program,
    ...{ state, log, feed, stops, config, project, env, masker, providers, models, host, mcp, lease },
    requestSlots: new Slots(),
    folders: new Folders(state, {
      home,
      workspace: project.root,
      userPath: setup.copy?.workspace,
      env,
      homes: setup.copy?.homes,
    }),
    activity: new Activity(clock, log),
    close,
  };

  const redis = workersFor(parts);
  if (redis === undefined || !services.attachWorkers) return run;
  const ownTools = () => [...tools, ...(mcp?.tools ?? [])].map(({ name }) => name);
  return services
    .attachWorkers(run, { url: redis, ownTools, maxCommands: options.maxCommands })
    .catch(async (error) => {
      await close();
      throw error;
    });
}
