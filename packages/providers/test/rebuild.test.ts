import { inOrder, startModel } from "@troupe/testkit";
import { lastValueFrom } from "rxjs";
import { expect, it } from "vitest";
import { createProviders } from "../src/index.ts";
import { KEY, PROTOCOLS, READ_FILE, user } from "./harness.ts";

const SECRET = "gateway-secret-0123";
const env = { TEST_KEY: KEY, GATEWAY: SECRET, ANTHROPIC_VERTEX_PROJECT_ID: "p" };

async function sent(provider: string, ...replies) {
  const { url, requests } = await startModel(inOrder(...replies, { text: "Hi" }));
  const headers = { [url]: { "X-Auth": `Bearer \${env:GATEWAY}` } };
  const providers = createProviders({ env, headers });
  const model = providers.choose({ provider, model: "claude-x", baseUrl: url, apiKeyEnv: "TEST_KEY" });
  const request = { model, system: "S", tools: [READ_FILE], messages: [user("Hi, 世界")], cacheKey: "k" };
  expect(await lastValueFrom(providers.stream(request))).not.toHaveProperty("failure");
  // Another process, which has no key.
  const other = createProviders({ env: { ANTHROPIC_VERTEX_PROJECT_ID: "p" }, headers });
  return { url, requests, providers, request, wire: await other.rebuild(request, providers.adjustmentsOf(model)) };
}

it.each([...PROTOCOLS, "bedrock", "vertex"])("rebuilds what %s was sent, and sends nothing", async (provider) => {
  const { url, requests, wire } = await sent(provider);
  expect(requests).toHaveLength(1);
  expect(wire).toMatchObject({ method: "POST", url: url + requests[0].path, body: requests[0].raw });
  expect(wire.headers).toMatchObject({ "x-auth": "[X-Auth]", "content-type": "application/json" });
  expect(wire.headers.authorization ?? wire.headers["x-api-key"]).toMatch(/\[(TEST_KEY|credentials)]$/);
});

it.each(PROTOCOLS)("rebuilds the headers of %s", async (provider) => {
  const { requests, wire } = await sent(provider);
  const filledIn = JSON.stringify(wire.headers).replace("[TEST_KEY]", KEY).replace("[X-Auth]", `Bearer ${SECRET}`);
  const { host, connection, "content-length": length, ...headers } = requests[0].headers;
  expect(JSON.parse(filledIn)).toEqual(headers);
});

it("rebuilds a request as it was after the server had refused a field", async () => {
  const { requests, wire } = await sent("anthropic", { error: { status: 400, message: "eager_input_streaming?" } });
  expect(requests.map(({ raw }) => raw === wire.body)).toEqual([false, true]);
});

it("shows no secret, not even one that a message holds", async () => {
  const { providers, request } = await sent("openai");
  const wire = JSON.stringify(await providers.rebuild({ ...request, messages: [user(`${KEY} ${SECRET}`)] }));
  expect(wire).toContain("[TEST_KEY] [X-Auth]");
  expect(wire).not.toMatch(new RegExp(`${KEY}|${SECRET}`));
});
