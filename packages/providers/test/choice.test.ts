import { type ModelChoice, type Provider, UsageError } from "@troupe/protocol";
import { lastValueFrom, of, throwError } from "rxjs";
import { describe, expect, it } from "vitest";
import { createProviders, keyVariables, listProviders } from "../src/index.ts";
import { KEY, scene, user } from "./harness.ts";

const choose = (env: Record<string, string>, partial: Partial<ModelChoice> = {}) =>
  createProviders({ env }).choose(partial);

describe("choosing", () => {
  it("takes the first provider whose key is set, and never a cloud unasked", () => {
    const env = { ANTHROPIC_API_KEY: " ", AWS_BEARER_TOKEN_BEDROCK: KEY, XAI_API_KEY: KEY, GEMINI_API_KEY: KEY };
    expect(choose(env)).toEqual({ provider: "gemini", model: expect.stringMatching(/^gemini/) });
    expect(() => choose({ AWS_BEARER_TOKEN_BEDROCK: KEY })).toThrow(/^No model provider.*\n.*ollama.*\n.*demo.*$/);
  });

  it("records a URL from the environment, and never a key", () => {
    const choice = choose({ OPENAI_API_KEY: KEY, OPENAI_BASE_URL: "http://127.0.0.1:1/v1" }, { model: "m" });
    expect(choice).toEqual({ provider: "openai", model: "m", baseUrl: "http://127.0.0.1:1/v1" });
  });

  it.each([
    [{}, { provider: "constructor" }, /Unknown provider "constructor". Choose from: anthropic, /],
    [{}, { provider: "deepseek" }, /set DEEPSEEK_API_KEY/],
    [{}, { provider: "ollama" }, /--model/],
    [{}, { provider: "ollama", apiKeyEnv: "MINE" }, /set MINE/],
    [{ MINE: KEY }, { apiKeyEnv: "MINE" }, /Name the provider/],
    [{}, { provider: "openai-compatible" }, /--base-url/],
    [{}, { provider: "ollama", baseUrl: "localhost:11434" }, /starts with http/],
    [{}, { provider: "ollama", baseUrl: "http://me:secret@127.0.0.1" }, /no password/],
    [{ XAI_API_KEY: "two\nlines" }, {}, /XAI_API_KEY holds a line break/],
    [{ AWS_SECRET_ACCESS_KEY: KEY }, { provider: "bedrock" }, /AWS_ACCESS_KEY_ID/],
    [{}, { provider: "bedrock" }, /AWS_PROFILE/],
    [{ GOOGLE_OAUTH_ACCESS_TOKEN: KEY }, { provider: "vertex" }, /ANTHROPIC_VERTEX_PROJECT_ID/],
  ])("with %j, refuses %j", (env, partial, message) => {
    expect(() => choose(env, partial)).toThrow(UsageError);
    expect(() => choose(env, partial)).toThrow(message);
  });

  it.each(["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"])(
    "sends %s without the line end that it was saved with",
    async (name) => {
      const { ask, sent } = await scene("anthropic", [], { env: { [name]: `${KEY}\r\n` } });
      await ask();
      expect(sent()?.headers.authorization).toBe(`Bearer ${KEY}`);
    },
  );

  it("reports a key that has gone since the choice was made", async () => {
    const { failure, choice } = await scene("openai", []);
    const message = "The provider openai needs a key: set GONE.";
    expect(await failure({ model: { ...choice, apiKeyEnv: "GONE" } })).toEqual({ kind: "outage", message });
  });

  it("lists providers and the variables that hold secrets", () => {
    const set = listProviders({ ANTHROPIC_AUTH_TOKEN: KEY }).filter(({ keySet }) => keySet);
    expect(set).toMatchObject([{ name: "anthropic", keyVariable: "ANTHROPIC_AUTH_TOKEN", keyRequired: true }]);
    expect(keyVariables).toEqual(expect.arrayContaining(["OPENAI_API_KEY", "ZAI_API_KEY", "AWS_SESSION_TOKEN"]));
    expect(keyVariables).not.toContain("AWS_PROFILE");
  });
});

it("runs one's own provider, and turns its errors into failures", async () => {
  const custom: Record<string, Provider> = {
    mine: { stream: () => of({ type: "finish", reason: "stop" } as const) },
    openai: { stream: () => throwError(() => new Error("Broken")) },
  };
  const providers = createProviders({ env: {}, custom });
  const request = { system: "", tools: [], messages: [user("Hi")], cacheKey: "task" };
  const run = (provider: string) =>
    lastValueFrom(providers.stream({ ...request, model: providers.choose({ provider }) }));
  expect(await run("mine")).toEqual({ type: "finish", reason: "stop" });
  expect(await run("openai")).toMatchObject({ failure: { message: expect.stringContaining("Broken") } });
});
