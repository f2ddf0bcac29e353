import type { Env, Project } from "@troupe/project";
import type { Lease, TreeState } from "@troupe/protocol";
import type { Providers } from "@troupe/providers";
import { createToolHost, type Tool } from "@troupe/tools";
import type { Equipment, Interruptible, Placement, RunOptions } from "../api.ts";
import { Folders, treeFolder } from "../files/folders.ts";
import type { RunConfig } from "../options.ts";
import { namedRedis } from "../workers/url.ts";
import { Feed } from "./feed.ts";
import { TreeLog } from "./log.ts";
import type { Models } from "./models.ts";
import { projectToolsOf } from "./project-tools.ts";
import { secretsOf } from "./secrets.ts";
import { Slots } from "./slots.ts";
import { Stops } from "./stops.ts";
import { type Commons, crash, type Tree } from "./tree.ts";
import { withServers } from "./with-servers.ts";

export interface Parts {
  commons: Commons;
  env: Env;
  tools: readonly Tool[];
  options: RunOptions & Interruptible & Placement & Equipment;
  project: Project;
  config: RunConfig;
  providers: Providers;
  models: Models;
  state: TreeState;
  lease: Lease;
  /** For a batch's row. On a worker, `project` is read from a checkout that stands in for `workspace`. */
  row?: {
    project: Project;
    workspace: string;
    base: string;
    homes: readonly string[];
    /** Those that were applied to the output of its check. */
    masks?: readonly string[];
  };
}

/** Joins the ports of one run to their adapters. */
export async function assemble(parts: Parts): Promise<Tree> {
  const { commons, options, project, config, providers, models, state, lease } = parts;
  const { home, clock } = commons;
  const keyNames = [options, ...[...state.tasks.values()].map(({ model }) => model)].map(({ apiKeyEnv }) => apiKeyEnv);
  const { envWithoutKeys, commandEnv: env, masker } = secretsOf(parts.env, project.settings, keyNames);
  const { redact } = masker;
  masker.learn(parts.row?.masks ?? []);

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
  const { tools, close } = await projectToolsOf(
    { project: equipped, home, env: envWithoutKeys, warn, signal },
    providers,
  );
  const host = createToolHost({ stateDir, env, masker, tools: [...tools, ...parts.tools], editTool, disabledTools });

  const tree: Tree = {
    ...commons,
    ...{ state, log, feed, stops, config, project, env, masker, providers, models, host, lease },
    requestSlots: new Slots(),
    folders: new Folders(state, { home, workspace: project.root, env, homes: parts.row?.homes }),
    bases: new WeakMap(),
    close,
  };

  // A row is itself what goes to a worker.
  const redis = parts.row ? undefined : namedRedis(options, parts.env);
  if (redis === undefined) return tree;
  const { onWorkers } = await import("../workers/caller.ts");
  const ownTools = [...tools, ...parts.tools].map(({ name }) => name);
  return onWorkers(tree, { url: redis, ownTools, maxCommands: options.maxCommands }).catch(async (error) => {
    await close();
    throw error;
  });
}
