import { once } from "node:events";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { chatStream, KEY, PICTURE, PROTOCOLS, resultsFor, scene, serve, user } from "./harness.ts";

const said = (message: string, fields = {}) => ({ error: { message, ...fields } });
const google = (quotaId: string) => [
  said("You exceeded your current quota", {
    status: "RESOURCE_EXHAUSTED",
    details: [{ quotaId }, { retryDelay: "7.5s" }],
  }),
];

const RESPONSES: [kind: string, status: number, body: unknown][] = [
  ["transient", 500, said("Internal error")],
  ["transient", 529, said("Overloaded", { type: "overloaded_error" })],
  ["transient", 502, "<html>Bad Gateway</html>"],
  ["transient", 408, ""],
  ["rate_limited", 429, said("Slow down")],
  ["rate_limited", 429, { message: "Too many tokens, please wait before trying again." }],
  ["rate_limited", 429, google("GenerateRequestsPerMinutePerProject")],
  ["outage", 429, google("GenerateRequestsPerDayPerProject")],
  ["outage", 401, said("Revoked")],
  ["outage", 400, [said("API key not valid. Please pass a valid API key.")]],
  ["outage", 402, said("Insufficient Balance")],
  ["outage", 400, said("Your credit balance is too low to access the API.", { type: "invalid_request_error" })],
  ["outage", 429, said("You exceeded your current quota.", { code: "insufficient_quota" })],
  ["context_overflow", 400, said("prompt is too long: 210000 tokens > 200000 maximum")],
  ["context_overflow", 400, said("Too much", { code: "context_length_exceeded" })],
  ["context_overflow", 400, { object: "error", message: "This model's maximum context length is 4096 tokens." }],
  ["context_overflow", 400, [said("The input token count (1200000) exceeds the maximum number of tokens allowed")]],
  ["context_overflow", 500, said("the request exceeds the available context size")],
  ["context_overflow", 429, said("Request too large for gpt-4.1 on tokens per min", { code: "rate_limit_exceeded" })],
  ["context_overflow", 413, "<html>Payload Too Large</html>"],
  [
    "stale_reasoning",
    400,
    said("Invalid `signature` in `thinking` block. The block is bound to a different conversation."),
  ],
  ["stale_reasoning", 400, said("Provider error", { metadata: { raw: "Thought signature is not valid." } })],
  ["context_overflow", 400, said("Too much", { type: "too_many_prompt_tokens" })],
  ["rate_limited", 402, said("Not enough credits", { metadata: { reason: "in_flight_budget_exhausted" } })],
  ["transient", 400, said("No call", { code: "tool_use_failed", failed_generation: "the context window" })],
  ["refused", 400, said("tools.0.name: bad")],
  ["refused", 404, said("No such model")],
  ["refused", 403, said("This model requires moderation. Your input was flagged.")],
];

describe.each(PROTOCOLS)("%s", (provider) => {
  it.each(RESPONSES)("%s: %d %j", async (kind, status, body) => {
    const { ask, server } = await scene(provider, [{ error: { status, body } }]);
    expect(await ask()).toMatchObject([{ type: "failure", failure: { kind } }]);
    expect(server.requests).toHaveLength(1);
  });

  it("gives the provider's words, on one line of bounded length", async () => {
    const errors = [{ message: "No such\nmodel" }, { body: { detail: "Not Found" } }, { body: "x".repeat(99_999) }];
    const { failure } = await scene(
      provider,
      errors.map((error) => ({ error: { status: 404, ...error } })),
    );
    expect((await failure())?.message).toBe("HTTP 404: No such model");
    expect((await failure())?.message).toContain("Not Found");
    expect((await failure())?.message).toHaveLength(2000);
  });

  it.each([
    [{ "retry-after": "2" }, 2000],
    [{ "retry-after": "2", "retry-after-ms": "1500" }, 1500],
    [{ "retry-after": "Wed, 21 Oct 2015 07:28:00 GMT" }, 0],
    [{ "retry-after": "soon" }, undefined],
    [{}, undefined],
  ])("reads the wait from %j", async (headers, ms) => {
    const { failure } = await scene(provider, [{ error: { status: 429, headers } }]);
    expect((await failure())?.retryAfterMs).toBe(ms);
  });

  it("never repeats a key", async () => {
    const message = `Incorrect API key provided: ${KEY}`;
    const frames = [{ type: "error", error: { message } }];
    const { failure } = await scene(provider, [
      { error: { status: 401, message } },
      { frames },
      { frames: [`data: ${KEY}\n\n`] },
    ]);
    expect((await failure())?.message).toBe(
      "HTTP 401: Incorrect API key provided: [TEST_KEY] (the key is from TEST_KEY)",
    );
    expect((await failure())?.message).toBe("Incorrect API key provided: [TEST_KEY] (the key is from TEST_KEY)");
    expect(await failure()).toEqual({
      kind: "transient",
      message: "The provider's answer is unreadable: it is not JSON.",
    });
  });

  it("follows no redirect, and says where it leads", async () => {
    const elsewhere = await scene(provider, []);
    const location = `${elsewhere.server.url}/v1/messages`;
    const { failure } = await scene(provider, [{ error: { status: 307, body: "", headers: { location } } }]);
    expect(await failure()).toMatchObject({ kind: "refused", message: expect.stringContaining(location) });
    expect(elsewhere.server.requests).toEqual([]);
  });

  it("takes nothing from the process's own environment", async () => {
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const name of ["ANTHROPIC_AUTH_TOKEN", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"]) vi.stubEnv(name, "ambient");
    for (const name of ["ANTHROPIC_CUSTOM_HEADERS", "OPENAI_CUSTOM_HEADERS"])
      vi.stubEnv(name, "x-gateway: ambient\n X-Api-Key : ambient\nauthorization: ambient\nAuthorization: ambient");
    const { ask, sent } = await scene(provider, []);
    await ask();
    expect(JSON.stringify(sent()?.headers)).toContain(KEY);
    expect(JSON.stringify(sent()?.headers)).not.toContain("ambient");
  });

  it("names a server that is not there", async () => {
    const { server, url } = await serve(() => {});
    await once(server.close(), "close");
    const { failure } = await scene(provider, [], { baseUrl: url });
    expect(await failure()).toMatchObject({ kind: "transient", message: expect.stringContaining(new URL(url).host) });
  });

  it.each([
    ["refused", "<!doctype html><title>Welcome</title>"],
    ["outage", '{"base_resp":{"status_code":1008,"status_msg":"insufficient balance"}}'],
  ])("%s: a 200 that holds %s", async (kind, body) => {
    const { failure } = await scene(provider, [{ error: { status: 200, body } }]);
    expect(await failure()).toEqual({ kind, message: `Expected an event stream, but got: ${body}` });
  });
});

it.each([
  ["anthropic", "transient", { type: "error", error: { type: "overloaded_error", message: "Words" } }],
  ["anthropic", "rate_limited", { type: "error", error: { type: "rate_limit_error", message: "Words" } }],
  ["openai", "transient", { type: "error", code: "server_error", message: "Words" }],
  ["openai", "outage", { type: "error", error: { code: "insufficient_quota", message: "Words" } }],
  [
    "openai",
    "context_overflow",
    { type: "response.failed", response: said("Words", { code: "context_length_exceeded" }) },
  ],
  ["openrouter", "rate_limited", { ...said("Words", { code: 429 }), choices: [{ finish_reason: "error" }] }],
  ["openai", "refused", { type: "response.failed", response: said("Words", { code: "bio_policy" }) }],
  ["openai", "refused", { type: "response.failed", response: said("Words", { code: "data_residency_mismatch" }) }],
  ["openai", "refused", { type: "response.failed", response: said("Words", { code: "invalid_image" }) }],
  ["ollama", "transient", { error: "Words" }],
])("%s: an error in the stream is %s", async (provider, kind, frame) => {
  const { ask } = await scene(provider, [{ frames: [frame], cut: { after: 1, how: "stall" } }]);
  expect(await ask()).toEqual([{ type: "failure", failure: { kind, message: "Words" } }]);
});

it.each([
  ["model_context_window_exceeded", "context_overflow"],
  ["insufficient_system_resource", "transient"],
  ["MALFORMED_FUNCTION_CALL", "transient"],
  ["sensitive", "refused"],
])("a reply that ends with %s is %s", async (reason, kind) => {
  expect(await (await scene("ollama", [chatStream([], reason)])).failure()).toMatchObject({ kind });
});

it.each([
  [400, "At least one of the image dimensions exceed max allowed size for many-image requests: 2000 pixels"],
  [404, "No endpoints found that support image input"],
  [400, "qwen3 is not a multimodal model"],
  [400, "messages[1].content must be a string"],
  [500, "image input is not supported"],
])("blames an image for %d %s, if the request holds one", async (status, message) => {
  const { failure } = await scene("openai-compatible", () => ({ error: { status, message } }));
  expect((await failure({ messages: [{ ...user(""), parts: [PICTURE] }] }))?.kind).toBe("refused_image");
  expect((await failure())?.kind).toBe("refused");
});

it.each([
  ["prompt is too long: 210000 tokens > 200000 maximum", 200_000],
  ["This model's maximum context length is 4096 tokens. However, you requested 5000 tokens", 4096],
  ["request (17000 tokens) exceeds the available context size (16384 tokens)", 16_384],
  ["The input (9000 tokens) is longer than the model's context length (8,192 tokens).", 8192],
  ["The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).", 1_048_576],
  ["Prompt contains 40000 tokens, too large for model with 32768 maximum context length", 32_768],
  ["Range of input length should be [1, 129024]", 129_024],
  ["prompt token count of 70000 exceeds the limit of 64000", 64_000],
  ["Your input exceeds the context window of this model.", undefined],
])("reads the window from: %s", async (message, contextWindow) => {
  const { failure } = await scene("openai-compatible", [{ error: { status: 400, message } }]);
  expect(await failure()).toEqual({ kind: "context_overflow", message: `HTTP 400: ${message}`, contextWindow });
});

it("reads Google's wait from the body", async () => {
  const { failure } = await scene("gemini", [{ error: { status: 429, body: google("PerMinute") } }]);
  expect((await failure())?.retryAfterMs).toBe(7500);
});

it.each(["anthropic", "openai"])("%s: a signature that no longer holds is stale reasoning", async (provider) => {
  const { reply, failure, choice } = await scene(provider, [{ reasoning: "Hmm", text: "Hi" }]);
  const signed = { ...(await reply()), author: { provider, model: "retrained" } };
  const messages = [user("Hello"), signed, { ...resultsFor(signed), parts: user("More").parts }];
  expect(await failure({ messages, model: { ...choice, model: "retrained" } })).toMatchObject({
    kind: "stale_reasoning",
  });
});
