import { isDeepStrictEqual } from "node:util";
import { loadEnv, loadProject, resolveModel } from "@troupe/project";
import { removeUserMode, saveUserMode } from "@troupe/project/user-modes";
import { changeUserSettings, type EditableSettings, readUserSettings } from "@troupe/project/user-settings";
import { ApprovalGroup, Mode, UsageError } from "@troupe/protocol";
import { createProviders } from "@troupe/providers";
import { Hono } from "hono";
import * as z from "zod";
import { type Backend, bodyOf } from "../context.ts";
import type { Override, SettingsView } from "../wire.ts";

/** The settings of which only one value counts. The others add up. */
const SINGLE = [
  "provider",
  "model",
  "baseUrl",
  "reasoningEffort",
  "mode",
  "allow",
  "maxCostUsd",
  "maxParallel",
] as const;

const LocalServer = z.strictObject({ provider: z.string(), baseUrl: z.string() });

/** Lays each source over the user's file in turn, and names the last one that changed a setting. */
async function overridesOf(
  { defaults, ...backend }: Backend,
  saved: EditableSettings,
): Promise<SettingsView["overrides"]> {
  const env = await loadEnv(backend.env);
  const { settings } = await loadProject({ ...defaults, env });
  const flags = { ...defaults, ...(defaults.yes && { allow: ApprovalGroup.options }) };
  const mode = flags.mode ?? settings.mode ?? "code";
  const inForce = (sources: { env: typeof env; flags?: typeof flags }) => {
    const { provider, model, baseUrl, reasoningEffort } = resolveModel({ ...sources, settings, mode });
    const values = Object.fromEntries(SINGLE.map((key) => [key, sources.flags?.[key] ?? settings[key]]));
    return { ...values, provider, model, baseUrl, reasoningEffort };
  };
  const layers: [Override["by"], Record<string, unknown>][] = [
    ["project", inForce({ env: {} })],
    ["environment", inForce({ env })],
    ["flag", inForce({ env, flags })],
  ];
  const overrides: SettingsView["overrides"] = {};
  for (const key of SINGLE) {
    let below: unknown = saved[key];
    for (const [by, { [key]: value }] of layers) {
      if (!isDeepStrictEqual(value, below)) overrides[key] = { by, value: [value ?? []].flat().join(", ") };
      below = value;
    }
    if (isDeepStrictEqual(below, saved[key])) delete overrides[key];
  }
  return overrides;
}

async function settingsView(backend: Backend): Promise<SettingsView> {
  const { path, settings } = await readUserSettings(backend.env);
  // The user's own file can be edited while the project's is broken, which `/project` reports.
  const overrides = await overridesOf(backend, settings).catch((error) => {
    if (error instanceof UsageError) return {};
    throw error;
  });
  return { path, settings, overrides };
}

/** The page names the address, so the request carries no key and no header of the user's. */
async function localModels(server: z.infer<typeof LocalServer>): Promise<string[]> {
  const { models, problem } = await createProviders({ env: {} }).listModels(server);
  if (problem) throw new UsageError(`No list of models came from ${server.baseUrl}: ${problem}`);
  return models.map(({ id }) => id);
}

export function settingsRoutes(backend: Backend): Hono {
  const { env } = backend;
  return new Hono()
    .get("/settings", async (c) => c.json(await settingsView(backend)))
    .patch("/settings", async (c) => {
      await changeUserSettings(env, await bodyOf(c, z.record(z.string(), z.unknown())));
      return c.json(await settingsView(backend));
    })
    .post("/local-models", async (c) => c.json(await localModels(await bodyOf(c, LocalServer))))
    .put("/modes", async (c) => {
      await saveUserMode(env, await bodyOf(c, Mode.omit({ source: true, model: true })));
      return c.json({});
    })
    .delete("/modes/:slug", async (c) => {
      await removeUserMode(env, c.req.param("slug"));
      return c.json({});
    });
}
