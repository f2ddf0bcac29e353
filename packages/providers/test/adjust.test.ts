import type { SeenRequest } from "@troupe/testkit";
import { expect, it } from "vitest";
import { scene } from "./harness.ts";

const refusing = (matches: (request: SeenRequest) => boolean, message: string) => (request: SeenRequest) =>
  matches(request) ? { error: { status: 400, message } } : { text: "Hi" };

it.each([
  ["anthropic", "claude-opus-5", "block_binding", "thinking.adaptive.block_binding: Extra inputs are not permitted"],
  ["anthropic", "claude-opus-5", "eager_input", "tools.0.custom.eager_input_streaming: Extra inputs are not permitted"],
  ["openai", "gpt-5.5", '"summary"', "Your organization must be verified to generate reasoning summaries."],
  ["azure", "my-deployment", "reasoning", "Encrypted content is not supported with this model."],
  ["litellm", "claude", "cache_control", "Unknown parameter: cache_control_injection_points"],
])("%s, %s: leaves out %s once it has been refused", async (provider, model, field, message) => {
  const script = refusing(({ raw }) => raw.includes(field), message);
  const { failure, server } = await scene(provider, script, { model });
  expect(await Promise.all([failure(), failure()])).toEqual([undefined, undefined]);
  const before = server.requests.length;
  expect(await failure()).toBeUndefined();
  expect([server.requests[0]?.raw.includes(field), server.requests.length]).toEqual([true, before + 1]);
});

it.each([
  ["none", ["none", "minimal", "low"]],
  ["max", ["max", "xhigh", "high"]],
] as const)("goes from the effort %s to the nearest that the model has", async (reasoningEffort, tried) => {
  const isUnknown = ({ body }: SeenRequest) => !["low", "medium", "high"].includes(String(body.reasoning_effort));
  const { failure, server } = await scene("xai", refusing(isUnknown, "Invalid reasoning effort"), { reasoningEffort });
  expect(await failure()).toBeUndefined();
  expect(server.requests.map(({ body }) => body.reasoning_effort)).toEqual(tried);
});

it.each(["openai", "openrouter", "gemini", "xai", "moonshot", "zai"])(
  "asks the default model of %s for no level that it lacks",
  async (provider) => {
    const { ask, sent } = await scene(provider, [], { model: undefined, reasoningEffort: "none" });
    await ask();
    expect(sent()?.raw).toContain('effort":"low"');
  },
);

it("passes a refusal on when nothing is left to give up, and forgets what it tried", async () => {
  const script = refusing(() => true, "This model does not support thinking");
  const { failure, server } = await scene("ollama", script, { reasoningEffort: "medium" });
  expect(await failure()).toMatchObject({ kind: "refused" });
  await failure();
  expect(server.requests.map(({ body }) => body.reasoning_effort)).toEqual(["medium", "high", "medium", "high"]);
});

it("asks for less output when the limit itself overflows a small window", async () => {
  const message = "This endpoint's maximum context length is 30000 tokens. You requested 32100 (32000 in the output).";
  const script = refusing(({ body }) => Number(body.max_tokens) > 29_000, message);
  const { failure, sent } = await scene("openrouter", script);
  expect([await failure(), sent()?.body.max_tokens]).toEqual([undefined, 6000]);
});
