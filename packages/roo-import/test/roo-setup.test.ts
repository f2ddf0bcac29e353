import { existsSync, readFileSync, statSync } from "node:fs";
import { expect, it } from "vitest";
import { loadEnv } from "../../project/src/index.ts";
import { type Files, scene } from "../../project/test/scene.ts";
import { findRooSources, importRooSetup } from "../src/index.ts";

const STORAGE = "~/.config/Code/User/globalStorage/rooveterinaryinc.roo-cline";
const mode = (slug: string, roleDefinition = "Roo's") => ({ slug, name: "N", roleDefinition, groups: ["read"] });

const EXPORT = {
  providerProfiles: {
    currentApiConfigName: "My work",
    apiConfigs: {
      "My work": { id: "1", apiProvider: "anthropic", apiKey: "SECRET#1", apiModelId: "big", modelTemperature: 0.2 },
      local: { id: "2", apiProvider: "ollama", ollamaModelId: "small", ollamaBaseUrl: "http://127.0.0.1:9/" },
      editor: { id: "3", apiProvider: "vscode-lm" },
    },
    modeApiConfigs: { code: "1", ask: "2", debug: "3" },
  },
  globalSettings: {
    autoApprovalEnabled: true,
    alwaysAllowWrite: true,
    alwaysAllowExecute: true,
    allowedCommands: ["npm test"],
    deniedCommands: ["rm", "sudo"],
    allowedMaxCost: null,
    soundEnabled: true,
    openRouterImageApiKey: "SECRET-2",
    customModes: [mode("docs")],
    customModePrompts: { architect: { customInstructions: "Draw it." } },
  },
};

function setUp(exported: object, files: Files = {}) {
  const user = scene({ "export.json": exported, ...files });
  const run = async (dryRun = false) =>
    importRooSetup(await findRooSources([user.path("export.json")], user.env, "linux"), { env: user.env, dryRun });
  return { ...user, run, read: (name: string) => readFileSync(user.path(`~/config/${name}`), "utf8") };
}

it("carries over profiles, approvals, modes and servers, once", async () => {
  const user = setUp(EXPORT, {
    [`${STORAGE}/settings/custom_modes.json`]: { customModes: [mode("docs"), mode("review"), { slug: "bad" }] },
    [`${STORAGE}/settings/mcp_settings.json`]: { mcpServers: { db: { command: "serve" } } },
  });
  const preview = await user.run(true);
  expect(existsSync(user.path("~/config"))).toBe(false);
  const report = await user.run();
  expect(report).toEqual(preview);

  const { settings, modes, mcpServers, warnings } = await user.load();
  expect(settings).toEqual({
    profile: "My work",
    profiles: {
      "My work": { provider: "anthropic", model: "big", apiKeyEnv: "ROO_MY_WORK_API_KEY" },
      local: { provider: "ollama", model: "small", baseUrl: "http://127.0.0.1:9/v1" },
    },
    modeProfiles: { ask: "local" },
    allow: ["edit"],
    allowCommands: ["npm test"],
    denyCommands: ["Bash(rm*)", "Bash(sudo*)"],
  });
  expect(modes.filter(({ source }) => source === "global")).toMatchObject([
    { slug: "architect", customInstructions: "Draw it.", editOnly: { fileRegex: "\\.md$" } },
    { slug: "docs" },
    { slug: "review" },
  ]);
  expect({ mcpServers, warnings }).toMatchObject({ mcpServers: [{ name: "db" }], warnings: [] });
  expect(report.skipped).toEqual([
    expect.stringMatching(/^mode "bad": name: /),
    'of profile "My work": modelTemperature',
    'profile "editor": Troupe cannot reach this model through vscode-lm',
    "settings that Troupe does not have: soundEnabled, openRouterImageApiKey",
  ]);
  expect(await user.run()).toEqual({ added: [], files: [], skipped: report.skipped });
});

it("makes the user's list of servers private before it adds a token to it", async () => {
  const user = setUp(EXPORT, {
    "~/config/mcp_settings.json": { mcpServers: {} },
    [`${STORAGE}/settings/mcp_settings.json`]: { mcpServers: { db: { command: "serve", env: { TOKEN: "SECRET" } } } },
  });
  await user.run();
  expect(statSync(user.path("~/config/mcp_settings.json")).mode & 0o777).toBe(0o600);
});

it("puts keys in a private .env, beside the user's own, and nowhere else", async () => {
  const user = setUp(EXPORT, { "~/config/.env": "# mine\nROO_MY_WORK_API_KEY=other" });
  const report = await user.run();
  expect(await loadEnv(user.env)).toMatchObject({ ROO_MY_WORK_API_KEY: "other", ROO_MY_WORK_2_API_KEY: "SECRET#1" });
  expect(statSync(user.path("~/config/.env")).mode & 0o777).toBe(0o600);
  expect(user.read("config.json")).toContain("ROO_MY_WORK_2_API_KEY");
  expect(user.read("config.json") + JSON.stringify(report)).not.toContain("SECRET");
});

it.each([
  [
    "config.json",
    '{\n  // why\n  "model": "mine", "allow": [], "denyCommands": ["rm"], "profiles": { "local": {} },\n}',
  ],
  ["config.yaml", "# why\nmodel: mine\nallow: []\nallowCommands:\ndenyCommands:\n  - rm\nprofiles:\n  local: {}\n"],
])("keeps what %s says, and its comments", async (name, content) => {
  const user = setUp(EXPORT, { [`~/config/${name}`]: content, "~/config/custom_modes.yaml": [mode("docs", "Mine")] });
  const { skipped } = await user.run();
  const { settings, modes } = await user.load();
  expect(settings).toEqual({
    ...{ model: "mine", allow: [], allowCommands: ["npm test"], denyCommands: ["rm", "Bash(rm*)", "Bash(sudo*)"] },
    profiles: { local: {}, "My work": expect.objectContaining({ model: "big" }) },
  });
  expect(modes.at(-1)?.roleDefinition).toBe("Mine");
  expect(user.read(name)).toContain(" why\n");
  expect(skipped.filter((line) => line.endsWith("is kept"))).toHaveLength(4);
});

it.each([
  [{ autoApprovalEnabled: false, alwaysAllowWrite: true, alwaysAllowExecute: true, allowedCommands: ["*"] }, {}],
  [{ autoApprovalEnabled: true, allowedCommands: ["git log"] }, {}],
  [{ autoApprovalEnabled: true, alwaysAllowExecute: true, allowedCommands: ["*"] }, { allow: ["command"] }],
  [{ autoApprovalEnabled: true, alwaysAllowExecute: true, allowedCommands: ["*"], deniedCommands: ["*"] }, {}],
  [
    { allowedMaxCost: 2, allowedMaxRequests: -1, autoCondenseContextPercent: 70 },
    { maxCostUsd: 2, condense: { atPercent: 70 } },
  ],
])("grants no more than %j did", async (globalSettings, settings) => {
  const user = setUp({ globalSettings });
  await user.run();
  expect((await user.load()).settings).toEqual(settings);
});

const ownKey = { apiKeyEnv: "ROO_P_API_KEY" };

it.each([
  [
    {
      apiProvider: "openai",
      openAiBaseUrl: "http://127.0.0.1:9/v1",
      openAiCustomModelInfo: { contextWindow: 8000 },
      apiKey: "old",
    },
    { provider: "openai-compatible", baseUrl: "http://127.0.0.1:9/v1", contextWindow: 8000, ...ownKey },
  ],
  [
    { apiProvider: "openai", openAiUseAzure: true, openAiBaseUrl: "https://a.invalid/openai/x?v=1", openAiApiKey: "k" },
    { provider: "azure", baseUrl: "https://a.invalid", ...ownKey },
  ],
  [
    { apiProvider: "openai-native", reasoningEffort: "high" },
    { provider: "openai", reasoningEffort: "high" },
  ],
  [
    { apiProvider: "zai", reasoningEffort: "disable" },
    { provider: "zai", baseUrl: "https://api.z.ai/api/coding/paas/v4" },
  ],
  [
    { apiProvider: "bedrock", awsRegion: "eu-west-3" },
    { provider: "bedrock", baseUrl: "https://bedrock-runtime.eu-west-3.amazonaws.com" },
  ],
  [
    { apiProvider: "vertex", vertexRegion: "europe-west1" },
    { provider: "vertex", baseUrl: "https://europe-west1-aiplatform.googleapis.com/v1" },
  ],
  [{ apiProvider: "vertex", apiModelId: "gemini-pro" }, undefined],
  [{ apiProvider: "litellm", litellmBaseUrl: "http://me:secret@127.0.0.1:9" }, undefined],
  [{ apiProvider: "anthropic", anthropicBaseUrl: "nowhere" }, undefined],
  [{ apiProvider: "anthropic", apiKey: "k\nOTHER=1" }, undefined],
])("translates the profile %j", async (p, expected) => {
  const user = setUp({ providerProfiles: { apiConfigs: { p } } });
  await user.run();
  expect((await user.load()).settings.profiles?.p).toEqual(expected);
});

it("changes nothing when the export is wrong, or the user's file cannot be added to", async () => {
  await expect(setUp({ name: "a package" }).run()).rejects.toThrow(/export\.json:1: expected a settings export/);
  const user = setUp(EXPORT, { "~/config/config.json": "```json\n{}\n```" });
  await expect(user.run()).rejects.toThrow(/Cannot add to .*config\.json/);
  expect(existsSync(user.path("~/config/.env"))).toBe(false);
});

it("finds the storage of an editor, also where it was moved, and names what is none", async () => {
  const { env, path, write, root } = scene({ "moved/tasks/_index.json": {} });
  await expect(findRooSources([], env, "linux")).rejects.toThrow(/Found no Roo Code storage/);
  await expect(findRooSources([root], env)).rejects.toThrow(/is not Roo Code's storage/);
  await expect(findRooSources([path("none")], env)).rejects.toThrow(/does not exist/);
  write({
    [`${STORAGE}/tasks/_index.json`]: {},
    "~/.config/Code/User/settings.json": { "roo-cline.customStoragePath": path("moved") },
  });
  expect((await findRooSources([], env, "linux")).storages).toEqual([path("moved"), path(STORAGE)]);
});

it("finds the storage of Roo Code's nightly build and of its command line", async () => {
  const storages = [STORAGE.replace("roo-cline", "roo-code-nightly"), "~/.vscode-mock/global-storage"];
  const { env, path } = scene(Object.fromEntries(storages.map((folder) => [`${folder}/tasks/_index.json`, {}])));
  expect((await findRooSources([], env, "linux")).storages).toEqual(storages.map((folder) => path(folder)));
});

it("does not take ollamaNumCtx for a window that Ollama has, and says how to get it", async () => {
  const local = { apiProvider: "ollama", ollamaModelId: "small", ollamaNumCtx: 32768 };
  const user = setUp({ providerProfiles: { apiConfigs: { local } } });
  expect(JSON.stringify(await user.run())).toContain("OLLAMA_CONTEXT_LENGTH=32768");
  expect((await user.load()).settings.profiles?.local).toEqual({ provider: "ollama", model: "small" });
});
