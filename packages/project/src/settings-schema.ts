import { normalizeEncoding } from "@exodus/bytes/encoding-lite.js";
import { ApprovalGroup, Budget, HostPattern, ModelChoice, ModelInfo } from "@troupe/protocol";
import * as z from "zod";
import { HTTP_URL, isHttpUrl } from "./http-url.ts";

const word = z.string().trim().min(1, "must not be empty");
const count = z.int().positive();
/** The setting also covers new files and those in plain ASCII, which these encodings would not leave as ASCII. */
const NOT_LIKE_ASCII = ["utf-16le", "utf-16be", "iso-2022-jp", "replacement"];
const encoding = z
  .string()
  .overwrite((label) => normalizeEncoding(label) ?? label)
  .refine(
    (name) => normalizeEncoding(name) !== null && !NOT_LIKE_ASCII.includes(name),
    "must be an encoding that extends ASCII, such as gbk, big5, shift_jis, euc-kr or windows-1252",
  );

const endpoint = {
  provider: word.describe("anthropic, openai, openai-compatible, or a preset such as openrouter or ollama"),
  model: word.describe("The model's id, as the provider spells it"),
  baseUrl: z
    .string()
    .trim()
    .refine(isHttpUrl, `expected ${HTTP_URL}`)
    .describe("The provider's URL, as its SDK takes it"),
  apiKeyEnv: z
    .string()
    .regex(/^[A-Za-z_]\w*$/, "expected the name of an environment variable, not the key itself")
    .describe("The name of the environment variable that holds the key"),
};

export const Profile = z
  .object({
    ...endpoint,
    reasoningEffort: ModelChoice.shape.reasoningEffort.describe("How hard a reasoning model thinks"),
    temperature: ModelChoice.shape.temperature.describe("How much chance there is in the model's choice of words"),
    contextWindow: count.describe("The model's context window, in tokens"),
  })
  .partial();
export type Profile = z.infer<typeof Profile>;

export const Settings = z
  .object({
    $schema: z.string(),
    ...Profile.shape,
    profiles: z.record(z.string(), Profile).describe("Named sets of model settings"),
    profile: word.describe("The profile to use"),
    modeProfiles: z
      .record(z.string(), z.union([word, Profile]))
      .describe("By mode slug: a profile's name, or model settings"),
    models: z.record(z.string(), ModelInfo).describe("By model id: additions to the catalogue of limits and prices"),
    fallbackModels: z.array(word).describe("Models or profiles that take over, in order, from an overloaded model"),
    headers: z
      .record(z.string(), z.record(z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/), z.string()))
      .refine((byUrl) => Object.keys(byUrl).every(isHttpUrl), `expected each key to be ${HTTP_URL}`)
      .describe("By URL: headers for the model requests to it or below it"),
    mode: word.describe("The mode that a task starts in"),

    allow: z.array(ApprovalGroup).describe("Groups of tools that need no approval"),
    allowCommands: z.array(word).describe("Command prefixes that need no approval, in whole words"),
    denyCommands: z.array(word).describe("Command prefixes that never run, in whole words"),
    onAsk: z.enum(["block", "decline"]).describe("What an unattended run does when a call needs a person"),
    sandbox: z.boolean().describe("Confine commands to the workspace, without network"),
    allowHosts: z.array(HostPattern).describe("The hosts that the sandbox does reach"),

    maxRequests: Budget.shape.maxRequests.describe("Model requests for a whole tree"),
    maxTotalTokens: Budget.shape.maxTotalTokens.describe("Tokens for a whole tree"),
    maxCostUsd: Budget.shape.maxCostUsd.describe("US dollars for a whole tree"),
    maxTimeSeconds: Budget.shape.maxTimeSeconds.describe("Running time for a whole tree"),
    maxParallel: count.describe("Model requests in flight in a tree"),
    maxCommands: count.describe("Foreground commands at once on a host"),
    maxDepth: z.int().nonnegative().describe("Levels of subtasks below the root"),
    maxRetries: z.int().nonnegative().describe("Retries of one model request"),
    streamTimeoutSeconds: z.number().positive().describe("The silence that counts as a stalled stream"),

    setup: word.describe("A command that readies a fresh copy of the workspace"),
    verify: word.describe("A command that succeeds when the work is right"),
    check: word.describe("A command that prints the project's problems, for @problems"),

    encoding: encoding.describe("The encoding of the project's files that are not UTF-8, and of new ones, such as gbk"),
    editTool: z.enum(["edit", "apply_diff", "apply_patch"]).describe("The editing tool that the model is offered"),
    disabledTools: z.array(word).describe("Tools that no mode has"),
    customInstructions: z.string().describe("Added to the system prompt of every mode"),
    condense: z
      .object({
        profile: word.describe("The profile that writes summaries"),
        atPercent: z.number().min(5).max(100).describe("How full the context window gets first"),
      })
      .partial()
      .describe("When and by whom a long conversation is summarised"),
    embeddings: z.object(endpoint).partial().describe("The endpoint that adds embeddings to codebase_search"),
    imageGeneration: z.object(endpoint).partial().describe("The endpoint behind generate_image"),
    // Entries are checked one by one later, so that a bad server or hook costs only itself.
    hooks: z.unknown(),
    mcpServers: z.record(z.string(), z.unknown()),
  })
  .partial();
export type SettingsFile = z.infer<typeof Settings>;

/** The merge of the user's settings and the project's. Their servers and hooks are in `Project`. */
export type Settings = Omit<SettingsFile, "$schema" | "mcpServers" | "hooks">;
