import type { ReasoningEffort } from "@troupe/protocol";

/** Where a Chat Completions server departs from OpenAI's. */
export interface ChatQuirks {
  /** Fields for every request. */
  extras?: Record<string, unknown>;
  /** Fields for Claude, which caches only what it is asked to. */
  claudeExtras?: Record<string, unknown>;
  /** Where it takes the key that sends related requests to the same cache. */
  cacheKeyHeader?: string;
  cacheKeyField?: string;
  effortFields?: (effort: ReasoningEffort) => Record<string, unknown>;
  /** It reports usage unasked, and refuses `stream_options`. */
  noStreamOptions?: true;
  noUserAfterTool?: true;
  nineCharacterIds?: true;
  /** Every assistant message needs `reasoning_content`, even if it is empty. */
  needsReasoningContent?: true;
  /** It refuses Claude's reasoning without a signature. */
  needsSignatures?: true;
  /** Stands in for the signature of a call that another model made. */
  unsignedCall?: Record<string, unknown>;
}

export interface Preset {
  api: "anthropic" | "bedrock" | "vertex" | "responses" | "chat";
  /** The first that is set is used. */
  keyVariables: string[];
  keyOptional?: true;
  baseUrl?: string;
  baseUrlVariable?: string;
  defaultModel?: string;
  /** Set where a limit is required, or the server's own default is too low for writing files. */
  maxTokens?: number;
  /** Each reply says what it cost, so a limit on cost needs no price. */
  statesCost?: true;
  /** It sends a call only once that is whole, and nothing in the meantime. */
  holdsCallsBack?: true;
  /** The provider whose models this one resells, at prices of its own. */
  resells?: string;
  quirks?: ChatQuirks;
}

const thinkingSwitch = (effort: ReasoningEffort) =>
  effort === "none" ? { thinking: { type: "disabled" } } : { reasoning_effort: effort };

/** These rules are in the chat template of Mistral's models, and so hold whoever serves them. */
const MISTRAL_TEMPLATE: ChatQuirks = { noUserAfterTool: true, nineCharacterIds: true };
const MISTRAL_MODEL = /(mi|dev|code|magi|mini)stral|[mp]ixtral/i;

export const quirksOf = ({ quirks }: Preset, model: string): ChatQuirks => ({
  ...quirks,
  ...(MISTRAL_MODEL.test(model) && MISTRAL_TEMPLATE),
});

/** In order of preference, for when no provider is named. */
export const PRESETS: Readonly<Record<string, Preset>> = {
  anthropic: {
    api: "anthropic",
    keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
    baseUrl: "https://api.anthropic.com",
    baseUrlVariable: "ANTHROPIC_BASE_URL",
    defaultModel: "claude-sonnet-5-5",
    maxTokens: 64_000,
  },
  openai: {
    api: "responses",
    keyVariables: ["OPENAI_API_KEY"],
    baseUrl: "https://api.openai.com/v1",
    baseUrlVariable: "OPENAI_BASE_URL",
    defaultModel: "gpt-6.2-sol",
  },
  openrouter: {
    api: "chat",
    keyVariables: ["OPENROUTER_API_KEY"],
    baseUrl: "https://openrouter.ai/api/v1",
    defaultModel: "anthropic/claude-sonnet-5.5",
    // With no limit, it sets aside the price of the longest possible reply, which a small balance does not cover.
    maxTokens: 32_000,
    statesCost: true,
    quirks: {
      effortFields: (effort) => ({ reasoning: { effort } }),
      claudeExtras: { cache_control: { type: "ephemeral" } },
      cacheKeyHeader: "x-session-id",
      needsSignatures: true,
    },
  },
  deepseek: {
    api: "chat",
    keyVariables: ["DEEPSEEK_API_KEY"],
    baseUrl: "https://api.deepseek.com",
    defaultModel: "deepseek-v4-pro",
    maxTokens: 64_000,
    quirks: { effortFields: thinkingSwitch, needsReasoningContent: true },
  },
  gemini: {
    api: "chat",
    keyVariables: ["GEMINI_API_KEY"],
    baseUrl: "https://generativelanguage.googleapis.com/v1beta/openai",
    defaultModel: "gemini-3.8-flash",
    quirks: { unsignedCall: { google: { thought_signature: "skip_thought_signature_validator" } } },
  },
  mistral: {
    api: "chat",
    keyVariables: ["MISTRAL_API_KEY"],
    baseUrl: "https://api.mistral.ai/v1",
    defaultModel: "mistral-medium-latest",
    quirks: { ...MISTRAL_TEMPLATE, noStreamOptions: true, cacheKeyField: "prompt_cache_key" },
  },
  xai: {
    api: "chat",
    keyVariables: ["XAI_API_KEY"],
    baseUrl: "https://api.x.ai/v1",
    defaultModel: "grok-4.7",
    quirks: { cacheKeyHeader: "x-grok-conv-id" },
  },
  moonshot: {
    api: "chat",
    keyVariables: ["MOONSHOT_API_KEY"],
    baseUrl: "https://api.moonshot.ai/v1",
    defaultModel: "kimi-k3.1-pro",
    maxTokens: 32_000,
    quirks: { effortFields: thinkingSwitch, needsReasoningContent: true },
  },
  zai: {
    api: "chat",
    keyVariables: ["ZAI_API_KEY"],
    baseUrl: "https://api.z.ai/api/paas/v4",
    defaultModel: "glm-5.4",
    maxTokens: 64_000,
    quirks: {
      extras: { tool_stream: true, thinking: { type: "enabled", clear_thinking: false } },
      effortFields: thinkingSwitch,
    },
  },
  minimax: {
    api: "chat",
    keyVariables: ["MINIMAX_API_KEY"],
    baseUrl: "https://api.minimax.io/v1",
    defaultModel: "MiniMax-M3",
    quirks: {
      extras: { reasoning_split: true },
      effortFields: (effort) => ({ thinking: { type: effort === "none" ? "disabled" : "adaptive" } }),
    },
  },
  ollama: {
    api: "chat",
    keyVariables: ["OLLAMA_API_KEY"],
    keyOptional: true,
    baseUrl: "http://localhost:11434/v1",
    holdsCallsBack: true,
  },
  lmstudio: { api: "chat", keyVariables: ["LM_API_TOKEN"], keyOptional: true, baseUrl: "http://localhost:1234/v1" },
  litellm: {
    api: "chat",
    keyVariables: ["LITELLM_PROXY_API_KEY"],
    keyOptional: true,
    baseUrl: "http://localhost:4000",
    baseUrlVariable: "LITELLM_PROXY_API_BASE",
    quirks: {
      claudeExtras: {
        cache_control_injection_points: [
          { location: "message", role: "system" },
          { location: "message", index: -1 },
        ],
      },
    },
  },
  "openai-compatible": {
    api: "chat",
    keyVariables: ["OPENAI_API_KEY"],
    keyOptional: true,
    baseUrlVariable: "OPENAI_BASE_URL",
  },
  azure: {
    api: "responses",
    keyVariables: ["AZURE_OPENAI_API_KEY"],
    baseUrlVariable: "AZURE_OPENAI_ENDPOINT",
    resells: "openai",
  },
  bedrock: {
    api: "bedrock",
    keyVariables: ["AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY", "AWS_PROFILE"],
    baseUrlVariable: "ANTHROPIC_BEDROCK_BASE_URL",
    defaultModel: "global.anthropic.claude-sonnet-5-5",
    maxTokens: 64_000,
    resells: "anthropic",
  },
  vertex: {
    api: "vertex",
    keyVariables: ["GOOGLE_OAUTH_ACCESS_TOKEN", "GOOGLE_APPLICATION_CREDENTIALS"],
    baseUrlVariable: "ANTHROPIC_VERTEX_BASE_URL",
    defaultModel: "claude-sonnet-5-5",
    maxTokens: 64_000,
    resells: "anthropic",
  },
};

/** Names come from users, so `constructor` must not find anything. */
export const entryOf = <T>(table: Readonly<Record<string, T>> | undefined, name: string): T | undefined =>
  table && Object.hasOwn(table, name) ? table[name] : undefined;

/** What a caller must know of a provider's habits. One's own provider has none. */
export const habitsOf = (provider: string): Pick<Preset, "statesCost" | "holdsCallsBack"> =>
  entryOf(PRESETS, provider) ?? {};
