import { existsSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "@troupe/protocol";
import { parseAs } from "./document.ts";
import { readVitalText } from "./files.ts";
import { checkedForm } from "./form.ts";
import { KeyFile } from "./key-file.ts";
import { type Env, locations } from "./locations.ts";
import { SETTINGS_FILES } from "./settings.ts";
import { Settings } from "./settings-schema.ts";
import { save, UserFile } from "./user-file.ts";

/** The settings that an interface offers in a form. The others are edited in the file. */
const Editable = Settings.pick({
  provider: true,
  model: true,
  baseUrl: true,
  reasoningEffort: true,
  mode: true,
  allow: true,
  allowCommands: true,
  denyCommands: true,
  maxCostUsd: true,
  maxParallel: true,
  customInstructions: true,
  models: true,
});
export type EditableSettings = Pick<Settings, keyof typeof Editable.shape>;

export function openSettingsFile(env: Env): Promise<UserFile> {
  const { configDir } = locations(env);
  const paths = SETTINGS_FILES.map((name) => join(configDir, name));
  return UserFile.open(paths.find((path) => existsSync(path)) ?? join(configDir, "config.json"));
}

/** What the user's own file says, without the project's or the environment's say. */
export async function readUserSettings(env: Env): Promise<{ path: string; settings: EditableSettings }> {
  const file = await openSettingsFile(env);
  return { path: file.path, settings: parseAs(Editable, file.path, await readVitalText(file.path)).data };
}

/** Sets each key that `changes` names, or removes it for `null`. */
export async function changeUserSettings(env: Env, changes: Record<string, unknown>): Promise<void> {
  const named = Object.entries(changes).map(([key, value]) => [key, value ?? undefined] as const);
  const values: Record<string, unknown> = checkedForm(Editable.strict(), Object.fromEntries(named));
  const file = await openSettingsFile(env);
  for (const [key] of named) file.set(key, values[key]);
  const text = await file.render();
  if (text !== undefined) await save(file.path, text);
}

/** Adds a key to the `.env` beside the user's config, which only they can then read. Returns that file's path. */
export async function saveKey(env: Env, variable: string, key: string): Promise<string> {
  if (/['\s]/.test(key)) throw new UsageError("A key has no spaces and no quotes.");
  const file = await KeyFile.open(join(locations(env).configDir, ".env"));
  file.set(variable, key);
  await file.save();
  return file.path;
}
