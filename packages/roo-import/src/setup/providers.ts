/** How one of Roo Code's providers is reached from Troupe. `key`, `model` and `url` name fields of its profiles. */
export interface Mapping {
  provider: string;
  key?: string;
  model?: string;
  url?: string;
  /** From the URL as Roo Code takes it, if the profile has one, to the URL as Troupe does. */
  baseUrl?(url: string | undefined, fields: Readonly<Record<string, unknown>>): string | undefined;
}

const endingIn = (path: string) => (url: string | undefined) => url && (url.endsWith(path) ? url : `${url}${path}`);

const compatible = (usual: string, key: string, more: Partial<Mapping> = {}): Mapping => ({
  provider: "openai-compatible",
  key,
  baseUrl: (url) => url ?? usual,
  ...more,
});

function zaiUrl(_: unknown, { zaiApiLine = "international_coding" }: Readonly<Record<string, unknown>>): string {
  const line = String(zaiApiLine);
  const host = line.startsWith("china") ? "open.bigmodel.cn" : "api.z.ai";
  return `https://${host}/api/${line.endsWith("coding") ? "coding/" : ""}paas/v4`;
}

// A profile keeps its cloud's region in its URL. Without that, its code would be sent to another part of the world.
const bedrockUrl = (region: string | undefined) => region && `https://bedrock-runtime.${region}.amazonaws.com`;

function vertexUrl(region: string | undefined): string | undefined {
  if (!region || region === "global") return undefined;
  return `https://${region.includes("-") ? `${region}-aiplatform` : `aiplatform.${region}.rep`}.googleapis.com/v1`;
}

const MAPPINGS: Readonly<Record<string, Mapping>> = {
  anthropic: { provider: "anthropic", key: "apiKey", url: "anthropicBaseUrl" },
  bedrock: { provider: "bedrock", url: "awsRegion", baseUrl: bedrockUrl },
  vertex: { provider: "vertex", url: "vertexRegion", baseUrl: vertexUrl },
  "openai-native": {
    provider: "openai",
    key: "openAiNativeApiKey",
    url: "openAiNativeBaseUrl",
    baseUrl: endingIn("/v1"),
  },
  openai: compatible("https://api.openai.com/v1", "openAiApiKey", { model: "openAiModelId", url: "openAiBaseUrl" }),
  openrouter: { provider: "openrouter", key: "openRouterApiKey", model: "openRouterModelId", url: "openRouterBaseUrl" },
  deepseek: { provider: "deepseek", key: "deepSeekApiKey", url: "deepSeekBaseUrl" },
  gemini: { provider: "gemini", key: "geminiApiKey", url: "googleGeminiBaseUrl", baseUrl: endingIn("/v1beta/openai") },
  mistral: {
    provider: "mistral",
    key: "mistralApiKey",
    url: "mistralCodestralUrl",
    baseUrl: (url, { apiModelId }) =>
      String(apiModelId).startsWith("codestral-") ? endingIn("/v1")(url ?? "https://codestral.mistral.ai") : undefined,
  },
  xai: { provider: "xai", key: "xaiApiKey" },
  moonshot: { provider: "moonshot", key: "moonshotApiKey", url: "moonshotBaseUrl" },
  zai: { provider: "zai", key: "zaiApiKey", baseUrl: zaiUrl },
  minimax: {
    provider: "minimax",
    key: "minimaxApiKey",
    url: "minimaxBaseUrl",
    baseUrl: (url) => url?.replace(/\/anthropic$/, "/v1"),
  },
  ollama: {
    provider: "ollama",
    key: "ollamaApiKey",
    model: "ollamaModelId",
    url: "ollamaBaseUrl",
    baseUrl: endingIn("/v1"),
  },
  lmstudio: { provider: "lmstudio", model: "lmStudioModelId", url: "lmStudioBaseUrl", baseUrl: endingIn("/v1") },
  litellm: { provider: "litellm", key: "litellmApiKey", model: "litellmModelId", url: "litellmBaseUrl" },
  fireworks: compatible("https://api.fireworks.ai/inference/v1", "fireworksApiKey"),
  baseten: compatible("https://inference.baseten.co/v1", "basetenApiKey"),
  sambanova: compatible("https://api.sambanova.ai/v1", "sambaNovaApiKey"),
  requesty: compatible("https://router.requesty.ai/v1", "requestyApiKey", {
    model: "requestyModelId",
    url: "requestyBaseUrl",
  }),
  unbound: compatible("https://api.getunbound.ai/v1", "unboundApiKey", { model: "unboundModelId" }),
  "vercel-ai-gateway": compatible("https://ai-gateway.vercel.sh/v1", "vercelAiGatewayApiKey", {
    model: "vercelAiGatewayModelId",
  }),
};

const AZURE: Mapping = {
  provider: "azure",
  key: "openAiApiKey",
  model: "openAiModelId",
  url: "openAiBaseUrl",
  baseUrl: (url) => url?.replace(/(\/\/[^/]+)\/.*/, "$1"),
};

export function mappingOf({
  apiProvider,
  apiModelId,
  openAiUseAzure,
  openAiBaseUrl,
}: Readonly<Record<string, unknown>>) {
  const name = String(apiProvider);
  if (name === "openai" && (openAiUseAzure || /\.openai\.azure\.com\b/.test(String(openAiBaseUrl)))) return AZURE;
  const isCloud = name === "bedrock" || name === "vertex";
  if (isCloud && typeof apiModelId === "string" && !apiModelId.includes("claude")) return undefined;
  return Object.hasOwn(MAPPINGS, name) ? MAPPINGS[name] : undefined;
}
