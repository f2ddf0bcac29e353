import { type ModelChoice, UsageError } from "@troupe/protocol";
import { type CustomHeaders, expandHeaders, headersFor } from "./headers.ts";
import { entryOf, PRESETS, type Preset } from "./presets.ts";

export type Env = Readonly<Record<string, string | undefined>>;

/** Where a choice's requests go, and with which key. */
export interface Endpoint {
  preset: Preset;
  /** Absent only for the clouds, whose URL follows from a region. */
  baseUrl: string | undefined;
  key: { variable: string; value: string } | undefined;
  env: Env;
  headers: CustomHeaders;
  /** Gets the requests in place of the network. */
  fetch?: typeof fetch;
}

export interface ProviderStatus {
  name: string;
  /** The variable that holds its key, or the usual one if none does. */
  keyVariable: string;
  keySet: boolean;
  keyRequired: boolean;
  defaultModel: string | undefined;
  /** Its usual URL, if it has one. */
  baseUrl: string | undefined;
}

const NO_KEY = [
  "No model provider is set up. Set a key: export ANTHROPIC_API_KEY=... (or OPENAI_API_KEY, OPENROUTER_API_KEY).",
  "Or use a local model: --provider ollama --model NAME (or --provider lmstudio).",
  "`troupe doctor` lists every provider, and `troupe demo` needs no key.",
].join("\n");

/** These say where credentials are kept, and so are no secrets themselves. */
const POINTERS = ["GOOGLE_APPLICATION_CREDENTIALS", "AWS_PROFILE"];

/** Every variable that may hold a built-in provider's key. */
export const keyVariables: string[] = [
  ...new Set(Object.values(PRESETS).flatMap((preset) => preset.keyVariables)),
  "AWS_ACCESS_KEY_ID",
  "AWS_SESSION_TOKEN",
].filter((variable) => !POINTERS.includes(variable));

export const setting = (env: Env, variable: string | undefined): string | undefined =>
  (variable && entryOf(env, variable)?.trim()) || undefined;

function keyIn(env: Env, variables: string[]): Endpoint["key"] {
  for (const variable of variables) {
    const value = setting(env, variable);
    if (value) return { variable, value };
  }
  return undefined;
}

/** The variable that a choice's key comes from, or else the usual one. */
export function keyVariableOf({ provider, apiKeyEnv }: ModelChoice, env: Env): string | undefined {
  const variables = entryOf(PRESETS, provider)?.keyVariables ?? [];
  return apiKeyEnv ?? keyIn(env, variables)?.variable ?? variables[0];
}

export const listProviders = (env: Env): ProviderStatus[] =>
  Object.entries(PRESETS).map(([name, preset]) => {
    const key = keyIn(env, preset.keyVariables);
    return {
      name,
      keyVariable: key?.variable ?? preset.keyVariables.join(" or "),
      keySet: key !== undefined,
      keyRequired: !preset.keyOptional,
      defaultModel: preset.defaultModel,
      baseUrl: preset.baseUrl,
    };
  });

/** Cloud credentials are usually set for other ends, so only a provider with a URL of its own is picked unasked. */
export function defaultProvider(env: Env): string {
  const usable = ([, preset]: [string, Preset]) =>
    preset.baseUrl && preset.defaultModel && keyIn(env, preset.keyVariables);
  const [name] = Object.entries(PRESETS).find(usable) ?? [];
  if (!name) throw new UsageError(NO_KEY);
  return name;
}

/** Throws a UsageError that names whatever is missing. */
export function endpointOf(choice: Omit<ModelChoice, "model">, env: Env, headers: CustomHeaders = {}): Endpoint {
  const preset = entryOf(PRESETS, choice.provider);
  if (!preset) throw new UsageError(`"${choice.provider}" is not a built-in provider.`);
  const variables = choice.apiKeyEnv ? [choice.apiKeyEnv] : preset.keyVariables;
  const key = keyIn(env, variables);
  if (!key && (choice.apiKeyEnv || !preset.keyOptional)) {
    throw new UsageError(`The provider ${choice.provider} needs a key: set ${variables.join(" or ")}.`);
  }
  if (key && !POINTERS.includes(key.variable) && /[^ -~]/.test(key.value)) {
    throw new UsageError(`${key.variable} holds a line break or another character that no key has.`);
  }
  const companion = companionOf(preset, key);
  if (companion && !setting(env, companion)) {
    throw new UsageError(`The provider ${choice.provider} also needs ${companion}.`);
  }
  const baseUrl = baseUrlOf(choice, preset, env);
  // A header that cannot be sent shows now, and not at the first request.
  if (baseUrl) headersFor(new URL(baseUrl), headers, env);
  return { preset, baseUrl, key, env, headers };
}

function companionOf(preset: Preset, key: Endpoint["key"]): string | undefined {
  if (preset.api === "vertex") return "ANTHROPIC_VERTEX_PROJECT_ID";
  return key?.variable === "AWS_SECRET_ACCESS_KEY" ? "AWS_ACCESS_KEY_ID" : undefined;
}

function baseUrlOf(choice: Omit<ModelChoice, "model">, preset: Preset, env: Env): string | undefined {
  const { provider } = choice;
  const text = choice.baseUrl ?? setting(env, preset.baseUrlVariable) ?? preset.baseUrl;
  if (text === undefined) {
    if (preset.api === "bedrock" || preset.api === "vertex") return undefined;
    throw new UsageError(`The provider ${provider} needs a URL: pass --base-url or set ${preset.baseUrlVariable}.`);
  }
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new UsageError(`The base URL for ${provider} must be a URL that starts with http:// or https://.`);
  }
  if (url.username || url.password || url.search) {
    throw new UsageError(`The base URL for ${provider} is journalled, so it may hold no password and no query.`);
  }
  // Azure's portal shows the bare address of a resource.
  return provider === "azure" && url.pathname === "/" ? `${url.origin}/openai/v1` : text;
}

/** Shorter keys are placeholders such as `none`, and hiding those would garble a message. */
const SHORTEST_SECRET = 8;

/** The text with each key, and each value of a custom header, replaced by its name. */
export function withoutKeys(text: string, apiKeyEnv: string | undefined, env: Env, headers: CustomHeaders): string {
  const secrets = [
    ...[apiKeyEnv, ...keyVariables].map((name) => ({ name, value: setting(env, name) ?? "" })),
    // A server may quote a credential without its scheme, such as `Bearer`.
    ...expandHeaders(headers, env).map(({ name, value }) => ({ name, value: value.replace(/^\w+ /, "") })),
  ];
  return secrets
    .filter(({ value }) => value.length >= SHORTEST_SECRET)
    .reduce((rest, { name, value }) => rest.replaceAll(value, `[${name}]`), text);
}
