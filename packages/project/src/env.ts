import { join } from "node:path";
import { parseEnv } from "node:util";
import { readVitalText } from "./files.ts";
import { type Env, locations } from "./locations.ts";

/** Lists the variables that came from the file. As a variable itself, it stays with every copy of the environment. */
const SAVED_NAMES = "TROUPE_SAVED_VARIABLES";

/** `env` over the `.env` beside the user's config. A project's `.env` is never read. */
export async function loadEnv(env: Env): Promise<Record<string, string | undefined>> {
  const text = await readVitalText(join(locations(env).configDir, ".env"));
  if (text === undefined) return { ...env };
  // These decide where the file itself is, so it has no say in them.
  const { TROUPE_HOME, XDG_CONFIG_HOME, HOME, ...saved } = parseEnv(text) as Env;
  const added = Object.entries(saved).filter(([name]) => env[name] === undefined);
  const names = [...savedNames(env), ...added.map(([name]) => name)];
  return { ...env, ...Object.fromEntries(added), [SAVED_NAMES]: names.join(" ") };
}

/** The environment as it was before `loadEnv` added to it. */
export function withoutSaved(env: Env): Env {
  const saved = [SAVED_NAMES, ...savedNames(env)];
  return Object.fromEntries(Object.entries(env).filter(([name]) => !saved.includes(name)));
}

const savedNames = (env: Env): string[] => env[SAVED_NAMES]?.split(" ") ?? [];
