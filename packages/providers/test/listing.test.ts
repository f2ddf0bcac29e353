import type { IncomingMessage } from "node:http";
import { expect, it } from "vitest";
import { createProviders } from "../src/index.ts";
import { KEY, serve } from "./harness.ts";

async function listAt(provider: string, body: unknown, status = 200) {
  const requests: IncomingMessage[] = [];
  const { url } = await serve((request, response) => {
    requests.push(request);
    response.writeHead(status).end(typeof body === "string" ? body : JSON.stringify(body));
  });
  const providers = createProviders({ env: { TEST_KEY: KEY }, models: { big: { price: { input: 1, output: 2 } } } });
  const listing = await providers.listModels({ provider, baseUrl: `${url}/base/`, apiKeyEnv: "TEST_KEY" });
  return { ...listing, requests, ids: listing.models.map(({ id }) => id), known: providers.knownModels(provider) };
}

it("lists the models that a server has for a task, with the windows that it states", async () => {
  const data = [
    { id: "small", meta: { n_ctx: 8192 } },
    { id: "big", max_model_len: 32_000, supported_parameters: ["tools"] },
    { id: "silent", context_length: null },
    { id: "nomic-embed-text" },
    { id: "without-tools", supported_parameters: [] },
  ];
  const { source, models, requests } = await listAt("openai-compatible", { data });
  expect(source).toBe("server");
  expect(models).toEqual([
    { id: "big", contextWindow: 32_000, price: { input: 1, output: 2 } },
    { id: "silent" },
    { id: "small", contextWindow: 8192 },
  ]);
  expect(requests).toMatchObject([{ url: "/base/models", headers: { authorization: `Bearer ${KEY}` } }]);
});

it("asks Anthropic in its own way", async () => {
  const { ids, requests } = await listAt("anthropic", { data: [{ id: "claude-next" }], has_more: false });
  expect(ids).toEqual(["claude-next"]);
  const headers = { "x-api-key": KEY, "anthropic-version": "2023-06-01" };
  expect(requests).toMatchObject([{ url: "/base/v1/models?limit=1000", headers }]);
});

it.each([
  ["gemini", { data: [{ id: "models/gemini-next" }] }, ["gemini-next"]],
  ["openai-compatible", [{ id: "bare" }], ["bare"]],
  ["ollama", { data: null }, []],
])("reads the list of %s: %j", async (provider, body, ids) => {
  expect(await listAt(provider, body)).toMatchObject({ source: "server", ids });
});

it.each([
  [401, { error: { message: `Bad key ${KEY}` } }, "HTTP 401: Bad key [TEST_KEY]"],
  [200, "<html>", "Its answer is not a list of models."],
])("falls back on the catalogue after a %i, and says why", async (status, body, problem) => {
  const listing = await listAt("openai", body, status);
  expect(listing).toMatchObject({ source: "catalogue", problem, ids: listing.known });
  expect(listing.ids.length).toBeGreaterThan(0);
});

it("does not ask a cloud", async () => {
  expect(await listAt("azure", { data: [] })).toMatchObject({ source: "catalogue", problem: undefined, requests: [] });
});
