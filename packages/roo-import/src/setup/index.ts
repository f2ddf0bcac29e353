import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  type Env,
  KeyFile,
  locations,
  openSettingsFile,
  parseAs,
  readVitalText,
  save,
  UserFile,
} from "@troupe/project/config-files";
import { messageOf } from "@troupe/protocol";
import * as z from "zod";
import type { RooSources } from "../sources.ts";
import { addModes, addServers } from "./modes-and-servers.ts";
import type { Plan } from "./plan.ts";
import { addPreferences, RooPreferences } from "./preferences.ts";
import { addProfiles, RooProfiles } from "./profiles.ts";

export interface SetupReport {
  added: string[];
  /** What was not carried over, and why. */
  skipped: string[];
  /** The files that changed, or would. */
  files: string[];
}

const Export = z
  .object({ providerProfiles: RooProfiles.optional(), globalSettings: RooPreferences.optional() })
  .refine((file) => file.providerProfiles ?? file.globalSettings, "expected a settings export of Roo Code's");
const ModeFile = z.object({ customModes: z.array(z.unknown()).default([]) });
const ServerFile = z.object({ mcpServers: z.record(z.string(), z.unknown()).default({}) });

/** Newest name first. */
const MODE_FILES = ["custom_modes.yaml", "custom_modes.json", "cline_custom_modes.json"];
const SERVER_FILES = ["mcp_settings.json", "cline_mcp_settings.json"];

/** Adds Roo Code's profiles, settings, modes and servers to the user's files. After a `UsageError` none has changed. */
export async function importRooSetup(
  sources: RooSources,
  options: { env: Env; dryRun?: boolean },
): Promise<SetupReport> {
  const plan = await openPlan(options.env);
  for (const storage of sources.storages) {
    addModes(plan, (await readStored(plan, storage, MODE_FILES, ModeFile))?.customModes ?? []);
    addServers(plan, (await readStored(plan, storage, SERVER_FILES, ServerFile))?.mcpServers ?? {});
  }
  for (const path of sources.exports) {
    const { providerProfiles, globalSettings } = await read(path, Export);
    if (providerProfiles) addProfiles(plan, providerProfiles);
    if (globalSettings) addPreferences(plan, globalSettings);
  }

  const texts = new Map<string, string>();
  for (const file of [plan.settings, plan.modes, plan.servers]) {
    const text = await file.render();
    if (text !== undefined) texts.set(file.path, text);
  }
  if (!options.dryRun) {
    // Keys first, so that no profile ever names a key that is missing.
    await plan.keys.save();
    for (const [path, text] of texts) await save(path, text, { secret: path === plan.servers.path });
  }
  const files = [...(plan.keys.changed ? [plan.keys.path] : []), ...texts.keys()];
  return { added: plan.added, skipped: [...new Set(plan.skipped)], files };
}

async function openPlan(env: Env): Promise<Plan> {
  const { configDir } = locations(env);
  return {
    settings: await openSettingsFile(env),
    keys: await KeyFile.open(join(configDir, ".env")),
    modes: await UserFile.open(join(configDir, "custom_modes.yaml")),
    servers: await UserFile.open(join(configDir, "mcp_settings.json")),
    added: [],
    skipped: [],
  };
}

const read = async <Content>(path: string, schema: z.ZodType<Content>): Promise<Content> =>
  parseAs(schema, path, await readVitalText(path)).data;

/** The user did not name these files, so a broken one costs only itself. */
async function readStored<Content>(plan: Plan, storage: string, names: readonly string[], schema: z.ZodType<Content>) {
  const path = names.map((name) => join(storage, "settings", name)).find((file) => existsSync(file));
  return path ? read(path, schema).catch((error) => void plan.skipped.push(messageOf(error))) : undefined;
}
