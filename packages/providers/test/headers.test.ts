import { inOrder, type Reply, startModel } from "@troupe/testkit";
import { lastValueFrom } from "rxjs";
import { expect, it } from "vitest";
import type { CustomHeaders } from "../src/headers.ts";
import { createProviders } from "../src/index.ts";
import { KEY, PROTOCOLS, user } from "./harness.ts";

const SECRET = "gateway-secret-0123";

async function ask(provider: string, headersAt: (url: string) => CustomHeaders, reply: Reply = { text: "Hi" }) {
  const { url, requests } = await startModel(inOrder(reply));
  const env = { TEST_KEY: KEY, GATEWAY: SECRET, BROKEN: "two\nlines" };
  const providers = createProviders({ env, headers: headersAt(url) });
  const model = providers.choose({ provider, model: "scripted", baseUrl: `${url}/team`, apiKeyEnv: "TEST_KEY" });
  const last = await lastValueFrom(
    providers.stream({ model, system: "", tools: [], messages: [user("Hi")], cacheKey: "k" }),
  );
  return { last, headers: requests[0]?.headers, model };
}

const variable = (name: string) => `\${env:${name}}`;

it.each(PROTOCOLS)("sends %s the headers of its URL, and of no other", async (provider) => {
  const { headers, model } = await ask(provider, (url) => ({
    [`${url}/team/`]: { "X-Team": "near", Authorization: `Bearer ${variable("GATEWAY")}` },
    [url]: { "x-team": "far", "X-Wide": "yes" },
    [`${url}/te`]: { "X-Other": "path" },
    [url.slice(0, -1)]: { "X-Other": variable("UNSET") },
  }));
  expect(headers).toMatchObject({ "x-team": "near", "x-wide": "yes", authorization: `Bearer ${SECRET}` });
  expect(headers).not.toHaveProperty("x-other");
  expect(JSON.stringify(model)).not.toMatch(/near|gateway/i);
});

it("keeps a header's value out of a failure", async () => {
  const reply = { error: { status: 401, message: `No such token: ${SECRET}` } };
  const { last } = await ask("openai", (url) => ({ [url]: { "X-Auth": `Bearer ${SECRET}` } }), reply);
  expect(last).toMatchObject({ failure: { message: "HTTP 401: No such token: [X-Auth] (the key is from TEST_KEY)" } });
});

it.each([
  ["UNSET", "The header X-Auth needs UNSET, which is not set."],
  ["BROKEN", "The header X-Auth holds a line break, or text that is not ASCII."],
])("refuses a header from %s before any request", async (name, message) => {
  await expect(ask("openai", (url) => ({ [url]: { "X-Auth": variable(name) } }))).rejects.toThrow(message);
});
