import { UsageError } from "@troupe/protocol";
import { describe, expect, it } from "vitest";
import { loadEnv, loadProject, locations, resolveModel, type Settings, withoutSaved } from "../src/index.ts";
import { load, scene } from "./scene.ts";

const USER = "~/config/config.json";
const PROJECT = ".troupe/config.json";

describe("a settings file", () => {
  const clean = '{\n  "model": "café",\n  "denyCommands": ["rm"]\n}\n';
  it.each([
    ["a BOM and CRLF", `\uFEFF${clean.replaceAll("\n", "\r\n")}`],
    ["UTF-16", Buffer.from(`\uFEFF${clean}`, "utf16le")],
    ["comments and trailing commas", '// mine\n{ "model": "café", /* x */ "denyCommands": ["rm",], }'],
    ["curly quotes", "{ “model”: “café”, “denyCommands”: [“rm”] }"],
    ["a Markdown fence", `\`\`\`json\n${clean}\`\`\`\n`],
    ["YAML with an empty key", "model: café\nprofile:\ndenyCommands:\n\u00A0\u00A0- rm\n"],
  ])("reads the same with %s", async (_, content) => {
    const { settings, warnings } = await load({ [USER]: content });
    expect({ settings, warnings }).toEqual({ settings: { model: "café", denyCommands: ["rm"] }, warnings: [] });
  });

  it.each([
    ['{\n"model": "m",\n"maxDepth": "deep"\n}', /^\.troupe\/config\.json:3: maxDepth: expected number/],
    ['{\n"model": "m"\n"mode": "ask"\n}', /^\.troupe\/config\.json:[23]: /],
    ['{ "baseUrl": "localhost:1234" }', /baseUrl: expected a URL/],
    ['{ "apiKeyEnv": "sk-1" }', /apiKeyEnv: expected the name of an environment variable, not the key itself$/],
    ['{ "encoding": "chinese-ish" }', /encoding: .*such as gbk/],
    ['{ "encoding": "UTF-16" }', /encoding: .*extends ASCII/],
    ["a: &a [*a]", /alias/],
    [`"${"x".repeat(2 ** 20)}"`, /larger than 1 MB/],
  ])("is refused with its cause (%#)", async (content, message) => {
    const loading = load({ [PROJECT]: content });
    await expect(loading).rejects.toThrow(UsageError);
    await expect(loading).rejects.toThrow(message);
  });

  it("warns of unknown keys and of a second file", async () => {
    const { settings, warnings } = await load({
      [PROJECT]: { mode: "ask", condense: { atPercnt: 50 } },
      ".troupe/config.yaml": "mode: debug",
    });
    expect(settings.mode).toBe("ask");
    expect(warnings).toEqual([
      ".troupe/config.yaml is not read, because .troupe/config.json comes first.",
      '.troupe/config.json:4: unknown setting "condense.atPercnt" is ignored.',
    ]);
  });
});

it("lays the project's settings over the user's, but never drops the user's denials", async () => {
  const { settings } = await load({
    [USER]: { mode: "code", maxDepth: 3, denyCommands: ["rm"], disabledTools: ["skill"], customInstructions: "A" },
    [PROJECT]: { mode: "ask", denyCommands: ["curl"], disabledTools: [], customInstructions: "B" },
  });
  expect(settings).toEqual({
    mode: "ask",
    maxDepth: 3,
    denyCommands: ["rm", "curl"],
    disabledTools: ["skill"],
    customInstructions: "A\n\nB",
  });
});

it("does not hand the user's key to the provider that a project names", async () => {
  const files = { [USER]: { provider: "openai", apiKeyEnv: "MINE", model: "a" }, [PROJECT]: { provider: "ollama" } };
  expect((await load(files, true)).settings).toEqual({ provider: "ollama" });
});

it("names a workspace that is missing or is a file", async () => {
  const { env, path } = scene({ file: "" });
  await expect(loadProject({ workspace: path("none"), env })).rejects.toThrow(/none does not exist/);
  await expect(loadProject({ workspace: path("file"), env })).rejects.toThrow(/file is not a folder/);
});

describe("the model", () => {
  const settings: Settings = {
    provider: "anthropic",
    model: "big",
    apiKeyEnv: "WORK",
    contextWindow: 500,
    profiles: { local: { provider: "ollama", model: "small" }, hard: { reasoningEffort: "high" } },
    modeProfiles: { ask: "local", debug: { model: "other" } },
  };
  const work = { provider: "anthropic", apiKeyEnv: "WORK" };

  it.each([
    [{}, { ...work, model: "big", contextWindow: 500 }],
    [{ mode: "ask" }, { provider: "ollama", model: "small" }],
    [{ mode: "debug" }, { ...work, model: "other" }],
    [{ mode: "constructor" }, { ...work, model: "big", contextWindow: 500 }],
    [
      { mode: "debug", env: { TROUPE_MODEL: "env" } },
      { ...work, model: "env" },
    ],
    [
      { env: { TROUPE_MODEL: "env" }, flags: { model: "flag" } },
      { ...work, model: "flag" },
    ],
    [{ flags: { provider: "openai" } }, { provider: "openai" }],
    [{ flags: { profile: "hard" } }, { ...work, model: "big", contextWindow: 500, reasoningEffort: "high" }],
  ])("follows %j", (sources, expected) => {
    expect(resolveModel({ env: {}, settings, ...sources })).toEqual(expected);
  });

  it("is refused for an unknown profile or a bad URL", () => {
    expect(() => resolveModel({ env: { TROUPE_PROFILE: "x" }, settings })).toThrow(/"x".*local, hard/);
    expect(() => resolveModel({ env: { TROUPE_BASE_URL: "host:1" }, settings })).toThrow(/TROUPE_BASE_URL/);
  });
});

it("reads the user's .env under the environment, and never the project's", async () => {
  const files = { "~/config/.env": "\uFEFFA=saved\r\nB=saved\r\nTROUPE_HOME=/elsewhere", ".env": "C=project" };
  const { env } = scene(files, { B: "set" });
  expect(await loadEnv(env)).toMatchObject({ ...env, A: "saved" });
  expect(withoutSaved(await loadEnv(await loadEnv(env)))).toEqual(env);
});

it.each([
  ["linux", {}, "/u/.local/share/troupe", "/u/.config/troupe"],
  ["linux", { XDG_DATA_HOME: "/d", XDG_CONFIG_HOME: "relative" }, "/d/troupe", "/u/.config/troupe"],
  ["darwin", {}, "/u/Library/Application Support/troupe", "/u/Library/Application Support/troupe"],
  ["linux", { TROUPE_HOME: "/t" }, "/t", "/t"],
] as const)("finds its folders on %s with %j", (platform, env, home, configDir) => {
  expect(locations({ HOME: "/u", ...env }, platform)).toEqual({ home, configDir });
});
