import { availableParallelism } from "node:os";
import type { Settings } from "./settings-schema.ts";

type Key = keyof Settings;
type NeedsTrust<K extends Key> = (value: NonNullable<Settings[K]>, user: Settings, project: Settings) => boolean;

const always = () => true;
const never = () => false;

const redirects = (_: unknown, user: Settings, project: Settings) =>
  (["provider", "baseUrl", "apiKeyEnv"] as const).some((key) => (project[key] ?? user[key]) !== user[key]);

const raises =
  (key: Extract<Key, `max${string}` | "streamTimeoutSeconds">, byDefault = Number.POSITIVE_INFINITY) =>
  (value: number, user: Settings) =>
    value > (user[key] ?? byDefault);

const addsTo = (key: "allow" | "allowCommands" | "allowHosts") => (values: readonly string[], user: Settings) =>
  values.some((value) => !user[key]?.some((allowed) => allowed === value));

/** Every setting has a row, so that a new one does not compile until someone has thought about it. */
const NEEDS_TRUST: { readonly [K in Key]-?: NeedsTrust<K> } = {
  // A model's id and limits mean nothing at another endpoint, so they stand or fall with it.
  provider: redirects,
  baseUrl: redirects,
  apiKeyEnv: redirects,
  model: redirects,
  reasoningEffort: redirects,
  temperature: redirects,
  contextWindow: redirects,
  fallbackModels: always,
  headers: always,
  profiles: always,
  profile: always,
  modeProfiles: always,
  embeddings: always,
  imageGeneration: always,
  condense: ({ profile }) => profile !== undefined,
  // A false price would defeat the cost budget.
  models: always,

  allow: addsTo("allow"),
  allowCommands: addsTo("allowCommands"),
  allowHosts: addsTo("allowHosts"),
  sandbox: (value, user) => !value && user.sandbox === true,
  maxRequests: raises("maxRequests"),
  maxTotalTokens: raises("maxTotalTokens"),
  maxCostUsd: raises("maxCostUsd"),
  maxTimeSeconds: raises("maxTimeSeconds"),
  maxParallel: raises("maxParallel", 16),
  maxCommands: raises("maxCommands", 2 * availableParallelism()),
  maxDepth: raises("maxDepth", 4),
  maxRetries: raises("maxRetries", 8),
  streamTimeoutSeconds: raises("streamTimeoutSeconds", 300),

  setup: always,
  verify: always,
  check: always,

  mode: never,
  denyCommands: never,
  onAsk: never,
  encoding: never,
  editTool: never,
  disabledTools: never,
  customInstructions: never,
};

/** The project's settings that start a program, grant an approval, loosen a safeguard or redirect requests. */
export const keysNeedingTrust = (project: Settings, user: Settings): Key[] =>
  (Object.keys(project) as Key[]).filter((key) => NEEDS_TRUST[key](project[key] as never, user, project));
