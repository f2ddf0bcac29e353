import { type Env, loadEnv, loadProject, locations, resolveModel } from "@troupe/project";
import { changeUserSettings, readUserSettings } from "@troupe/project/user-settings";
import { ApprovalGroup } from "@troupe/protocol";
import { createProviders, defaultProvider, listProviders } from "@troupe/providers";
import { listFiles } from "@troupe/workspace";
import { Hono } from "hono";
import * as z from "zod";
import { Choices, forNewTask } from "../choices.ts";
import { type Backend, bodyOf, parsed } from "../context.ts";
import type { ProjectView, SettingsView } from "../wire.ts";

const MOST_FILES = 20_000;

function providerByKey(env: Env): string | undefined {
  try {
    return defaultProvider(env);
  } catch {
    return undefined;
  }
}

async function projectView({ defaults: flags, ...backend }: Backend): Promise<ProjectView> {
  const env = await loadEnv(backend.env);
  const { root, modes, commands, mcpPrompts, settings, warnings } = await loadProject({ ...flags, env });
  const mode = flags.mode ?? settings.mode ?? "code";
  const { provider = providerByKey(env), model } = resolveModel({ flags, env, settings, mode });
  const allow = flags.yes ? ApprovalGroup.options : (flags.allow ?? settings.allow ?? []);
  return {
    workspace: root,
    modes: modes.map(({ slug, name, description }) => ({ slug, name, description })),
    commands: [...commands, ...mcpPrompts].map(({ name, description }) => ({ name, description })),
    providers: listProviders(env).map(({ name, keyVariable, keySet, keyRequired, defaultModel }) => ({
      ...{ name, keyVariable, defaultModel },
      usable: keySet || !keyRequired,
    })),
    profiles: Object.keys(settings.profiles ?? {}),
    defaults: { mode, provider, model, allow, review: flags.review },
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
  const providers = createProviders({ env, headers: settings.headers, home: locations(env).home });
  const wanted = resolveModel({ flags, env, settings, mode: flags.mode ?? settings.mode ?? "code" });
  return (await providers.listModels(wanted)).models.map(({ id }) => id);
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
    })
    .get("/settings", async (c) => c.json<SettingsView>(await readUserSettings(env)))
    .patch("/settings", async (c) => {
      await changeUserSettings(env, await bodyOf(c, z.record(z.string(), z.unknown())));
      return c.json<SettingsView>(await readUserSettings(env));
    });
}
