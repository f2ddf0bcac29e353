import { type Env, type Settings, withoutSaved } from "@troupe/project";
import { expandHeaders, keyVariables } from "@troupe/providers";
import { Masker } from "@troupe/workspace";
import { inHeader, tokensIn } from "./tokens.ts";

/** Local servers take placeholders such as `not-needed`, which must not be cut out of ordinary text. */
const SHORTEST_SECRET = 12;

/** It may hold a password, and whoever has it can run commands on the workers. */
const REDIS_VARIABLE = "TROUPE_REDIS_URL";

export interface Secrets {
  /** For the user's own extensions: custom tools and MCP servers. */
  envWithoutKeys: Env;
  /** For commands. It also lacks the variables of Troupe's own `.env`. */
  commandEnv: Env;
  /** Masks provider keys, and the tokens that commands may use. */
  masker: Masker;
}

/** `named` are further variables that hold keys. */
export function findSecrets(env: Env, settings: Settings, named: readonly (string | undefined)[]): Secrets {
  const { profiles = {}, modeProfiles = {}, embeddings, imageGeneration } = settings;
  const configured = [
    settings,
    embeddings,
    imageGeneration,
    ...Object.values(profiles),
    ...Object.values(modeProfiles),
  ];
  const headers = expandHeaders(settings.headers ?? {}, env).flatMap((header) =>
    inHeader(header.name, header.value).map((value) => ({ ...header, value })),
  );
  const variables = new Set([
    ...headers.flatMap((header) => header.variables),
    ...keyVariables,
    ...named,
    ...configured.map((profile) => (typeof profile === "object" ? profile.apiKeyEnv : undefined)),
  ]);
  const entries = Object.entries(env);
  const secrets = entries
    // Where two variables hold the same value, the provider's names it.
    .toSorted(([a], [b]) => Number(variables.has(b)) - Number(variables.has(a)))
    .flatMap(([name, value = ""]) => {
      const values = variables.has(name) ? [value.trim()] : tokensIn(name, value.trim());
      return [...new Set(values)].map((secret) => ({ name, value: secret }));
    })
    .concat(headers)
    .filter(({ value }) => value.length >= SHORTEST_SECRET);
  const envWithoutKeys = Object.fromEntries(
    entries.filter(([name]) => !variables.has(name) && name !== REDIS_VARIABLE),
  );
  return { envWithoutKeys, commandEnv: withoutSaved(envWithoutKeys), masker: new Masker(secrets) };
}
