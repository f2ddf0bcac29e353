import { Models, modeOf } from "@troupe/engine";
import { type Env, loadEnv, loadProject, locations, type Project, resolveModel } from "@troupe/project";
import { editableModes } from "@troupe/project/user-modes";
import { ApprovalGroup, UsageError } from "@troupe/protocol";
import { createProviders, defaultProvider, listProviders } from "@troupe/providers";
import { listFiles } from "@troupe/workspace";
import { Hono } from "hono";
import { Choices, forNewTask } from "../choices.ts";
import { type Backend, parsed } from "../context.ts";
import type { ProjectView } from "../wire.ts";

const MOST_FILES = 20_000;

function providerByKey(env: Env): string | undefined {
  try {
    return defaultProvider(env);
  } catch {
    return undefined;
  }
}

const providersOf = (env: Env, { models, headers }: Project["settings"]) =>
  createProviders({ env, models, headers, home: locations(env).home });

/** Why a task would not start with the defaults, in the words that starting one would give. */
function whyNoStart(flags: Backend["defaults"], env: Env, project: Project, mode: string): string | undefined {
  const { settings } = project;
  const needsPrice = (flags.maxCostUsd ?? settings.maxCostUsd) !== undefined;
  try {
    const models = new Models({ flags, env, settings, providers: providersOf(env, settings), needsPrice });
    models.forSummary({ model: models.forNewTree(modeOf(project, mode).slug) });
    return undefined;
  } catch (error) {
    if (error instanceof UsageError) return error.message;
    throw error;
  }
}

async function projectView({ defaults: flags, ...backend }: Backend): Promise<ProjectView> {
  const env = await loadEnv(backend.env);
  const project = await loadProject({ ...flags, env });
  const { root, modes, commands, mcpPrompts, settings, warnings } = project;
  const mode = flags.mode ?? settings.mode ?? "code";
  const { provider = providerByKey(env), model } = resolveModel({ flags, env, settings, mode });
  const allow = flags.yes ? ApprovalGroup.options : (flags.allow ?? settings.allow ?? []);
  return {
    workspace: root,
    modes,
    editableModes: editableModes(project),
    commands: [...commands, ...mcpPrompts].map(({ name, description }) => ({ name, description })),
    providers: listProviders(env).map(({ name, keyVariable, keySet, keyRequired, defaultModel, baseUrl }) => ({
      ...{ name, keyVariable, keyRequired, defaultModel, baseUrl },
      usable: keySet || !keyRequired,
    })),
    profiles: Object.keys(settings.profiles ?? {}),
    defaults: { mode, provider, model, allow, review: flags.review },
    problem: whyNoStart(flags, env, project, mode),
    warnings,
  };
}

/** The ids of the models at the server that a task with this provider or profile would reach. */
async function servedModels({ defaults, ...backend }: Backend, query: unknown): Promise<string[]> {
  const env = await loadEnv(backend.env);
  const flags = forNewTask<Backend["defaults"]>(
    defaults,
    parsed(Choices.pick({ provider: true, profile: true }), query),
  );
  const { settings } = await loadProject({ ...defaults, env });
  const wanted = resolveModel({ flags, env, settings, mode: flags.mode ?? settings.mode ?? "code" });
  return (await providersOf(env, settings).listModels(wanted)).models.map(({ id }) => id);
}

export function projectRoutes(backend: Backend): Hono {
  const { runtime, env, defaults } = backend;
  return new Hono()
    .get("/project", async (c) => c.json(await projectView(backend)))
    .get("/models", async (c) => c.json(await servedModels(backend, c.req.query())))
    .get("/files", async (c) => {
      const taskId = c.req.query("task");
      const { workspace } = taskId ? await runtime.show(taskId) : defaults;
      const { root, ignore } = await loadProject({ workspace, env });
      return c.json((await listFiles(root, { recursive: true, limit: MOST_FILES, ignore })).entries);
    });
}
