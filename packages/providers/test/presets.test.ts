import { use } from "@troupe/testkit";
import { describe, expect, it } from "vitest";
import { chatStream, foreign, KEY, PICTURE, readCall, resultsFor, scene, user } from "./harness.ts";

const piece = (id: string, extra = {}) => ({
  tool_calls: [{ id, function: { name: "read_file", arguments: "{}" }, ...extra }],
});

it.each([
  ["openrouter", "OPENROUTER_API_KEY", { reasoning: { effort: "high" }, max_tokens: 32_000 }],
  ["deepseek", "DEEPSEEK_API_KEY", { reasoning_effort: "high", max_tokens: 64_000 }],
  ["gemini", "GEMINI_API_KEY", { reasoning_effort: "high" }],
  ["mistral", "MISTRAL_API_KEY", { reasoning_effort: "high" }],
  ["xai", "XAI_API_KEY", { reasoning_effort: "high" }],
  ["moonshot", "MOONSHOT_API_KEY", { reasoning_effort: "high", max_tokens: 32_000 }],
  ["zai", "ZAI_API_KEY", { tool_stream: true, thinking: { type: "enabled", clear_thinking: false } }],
  ["minimax", "MINIMAX_API_KEY", { reasoning_split: true, thinking: { type: "adaptive" } }],
])("%s runs its default model, which has a price, with %s", async (provider, variable, fields) => {
  const setup = { env: { [variable]: KEY }, model: undefined, reasoningEffort: "high" } as const;
  const { roundTrip, sent, providers, choice } = await scene(provider, [use("read_file")], setup);
  expect(await roundTrip()).toMatchObject(fields);
  expect(sent()).toMatchObject({ protocol: "chat", headers: { authorization: `Bearer ${KEY}` } });
  expect(providers.infoOf(choice).price).toBeDefined();
});

it.each(["ollama", "lmstudio", "litellm", "openai-compatible"])(
  "%s needs no key, and gets plain fields",
  async (name) => {
    const { ask, sent } = await scene(name, [], { env: {} });
    await ask();
    expect(sent()?.headers).not.toHaveProperty("authorization");
    expect(Object.keys(sent()?.body ?? {})).toEqual(["model", "stream", "stream_options", "tools", "messages"]);
  },
);

it.each(["reasoning", "reasoning_content"])("sends reasoning back in the field %s, where it came", async (field) => {
  const stream = chatStream([{ [field]: "Hm" }, { [field]: "m.\n" }, { content: "Hi" }]);
  const body = await (await scene("ollama", [stream])).roundTrip();
  expect(body).toHaveProperty("messages.2", { role: "assistant", content: "Hi", [field]: "Hmm.\n" });
});

it.each([
  ["DeepSeek's hits", { prompt_tokens: 10, completion_tokens: 2, prompt_cache_hit_tokens: 8 }, [2, 2, 8]],
  ["Moonshot's cache", { prompt_tokens: 10, completion_tokens: 2, cached_tokens: 8 }, [2, 2, 8]],
  [
    "hits beside other details",
    { prompt_tokens: 10, prompt_cache_hit_tokens: 8, prompt_tokens_details: {} },
    [2, 0, 8],
  ],
  ["reasoning that only the total shows", { prompt_tokens: 10, completion_tokens: 2, total_tokens: 50 }, [10, 40, 0]],
])("counts %s", async (_, usage, [inputTokens, outputTokens, cacheReadTokens]) => {
  const { ask } = await scene("ollama", [chatStream([], "stop", usage)]);
  expect((await ask())[0]).toMatchObject({ tokens: { inputTokens, outputTokens, cacheReadTokens } });
});

it.each([
  ["xai", "headers.x-grok-conv-id"],
  ["openrouter", "headers.x-session-id"],
  ["mistral", "body.prompt_cache_key"],
])("gives %s the key to its cache in %s", async (provider, place) => {
  const { ask, sent } = await scene(provider, []);
  await ask();
  expect(sent()).toHaveProperty(place, "task");
});

describe("OpenRouter", () => {
  const text = { type: "reasoning.text", format: "anthropic-claude-v1", index: 0 };

  it("joins the fragments of signed reasoning, and sends them back", async () => {
    const encrypted = { type: "reasoning.encrypted", data: "AbC+/=", id: "x", index: 1, unknown: [1] };
    const stream = chatStream([
      { reasoning: "Hm", reasoning_details: [{ ...text, text: "Hm" }] },
      { reasoning: "m", reasoning_details: [{ ...text, text: "m", signature: "" }] },
      { reasoning_details: [{ ...text, signature: "S1+/=" }] },
      piece("x"),
      { reasoning_details: [encrypted] },
    ]);
    const body = await (await scene("openrouter", [stream])).roundTrip();
    expect(body).toHaveProperty("messages.2.reasoning_details", [
      { ...text, text: "Hmm", signature: "S1+/=" },
      encrypted,
    ]);
    expect(body).not.toHaveProperty("messages.2.reasoning");
  });

  it.each([
    [{ cost: 0.25, is_byok: false, cost_details: { upstream_inference_cost: 0.25 } }, 0.25],
    [{ cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: 5 } }, 5.25],
    [{ cost: 0, is_byok: true }, undefined],
    [{ cost: { total_cost: 3 } }, undefined],
  ])("reads its bill from %j", async (usage, costUsd) => {
    const { ask } = await scene("openrouter", [chatStream([], "stop", usage)]);
    expect((await ask())[0]).toEqual({ type: "usage", tokens: expect.anything(), costUsd });
  });

  it("drops Claude's reasoning if no signature came", async () => {
    const stream = chatStream([{ reasoning_details: [{ ...text, text: "Hmm" }] }, { content: "Hi" }]);
    const body = await (await scene("openrouter", [stream])).roundTrip();
    expect(body).toHaveProperty("messages.2", { role: "assistant", content: "Hi" });
  });

  it.each([
    ["anthropic/claude-sonnet-5", { type: "ephemeral" }],
    ["~anthropic/claude-sonnet-latest", { type: "ephemeral" }],
    ["openai/gpt-5.5", undefined],
  ])("asks for the cache of %s only if it must", async (model, mark) => {
    const { ask, sent } = await scene("openrouter", [], { model });
    await ask();
    expect(sent()?.body.cache_control).toEqual(mark);
  });
});

it("asks LiteLLM to cache Claude", async () => {
  const { ask, sent } = await scene("litellm", [], { model: "claude-sonnet-5-5" });
  await ask();
  expect(sent()?.body.cache_control_injection_points).toHaveLength(2);
});

describe("Gemini", () => {
  it("gets the signature of a call back", async () => {
    const extra_content = { google: { thought_signature: "CiQB+/=" } };
    const body = await (await scene("gemini", [chatStream([piece("x", { extra_content })])])).roundTrip();
    expect(body).toHaveProperty("messages.2.tool_calls.0.extra_content", extra_content);
  });

  it("gets a stand-in for the first of another model's calls", async () => {
    const { ask, sent } = await scene("gemini", []);
    const reply = foreign(readCall("a"), readCall("b"));
    await ask({ messages: [user("Hello"), reply, resultsFor(reply)] });
    expect(sent()?.raw.match(/skip_thought_signature_validator/g)).toHaveLength(1);
  });
});

describe("DeepSeek", () => {
  it("gets reasoning_content on every reply", async () => {
    expect((await (await scene("deepseek", [use("read_file")])).roundTrip())?.messages).toMatchObject([
      { role: "system" },
      { role: "user" },
      { role: "assistant", reasoning_content: "" },
      { role: "tool", content: "contents" },
      { role: "user", content: "Go on" },
    ]);
  });

  it("can be told not to think", async () => {
    const { ask, sent } = await scene("deepseek", [], { reasoningEffort: "none" });
    await ask();
    expect([sent()?.body.thinking, sent()?.body.reasoning_effort]).toEqual([{ type: "disabled" }, undefined]);
  });

  it("gets a note in place of an image, for a model that reads only text", async () => {
    const { ask, sent } = await scene("deepseek", [], { model: "deepseek-v4-pro" });
    const reply = foreign(readCall("a"));
    await ask({ messages: [{ ...user(""), parts: [PICTURE] }, reply, resultsFor(reply, "", [PICTURE])] });
    expect(sent()?.raw).not.toContain(PICTURE.base64);
    expect(sent()?.raw.match(/reads only text/g)).toHaveLength(2);
  });
});

describe("Mistral", () => {
  it("gets ids of nine characters, no stream_options, and no user message right after a result", async () => {
    const { ask, sent } = await scene("mistral", []);
    const reply = foreign(readCall("toolu_01"), readCall("aB3dE6gH9"));
    await ask({ messages: [user("Hello"), reply, resultsFor(reply, "A picture", [PICTURE])] });
    expect(sent()?.messages[1]?.calls.map(({ id }) => id)).toEqual([
      expect.stringMatching(/^[a-z\d]{9}$/i),
      "aB3dE6gH9",
    ]);
    expect(sent()?.body).not.toHaveProperty("stream_options");
    const roles = ["system", "user", "assistant", "tool", "tool", "assistant", "user"];
    expect(sent()?.body.messages).toMatchObject(roles.map((role) => ({ role })));
  });

  it.each([
    ["openrouter", "mistralai/mistral-medium-3-5"],
    ["openai-compatible", "Devstral-Small-2"],
  ])("is held to the same rules behind %s", async (provider, model) => {
    const body = await (await scene(provider, [use("read_file")], { model })).roundTrip();
    expect(body).toHaveProperty("messages.3.tool_call_id", expect.stringMatching(/^[a-z\d]{9}$/i));
    expect(body).toHaveProperty("messages.4.role", "assistant");
  });

  it("gets its thinking back as a part of the content", async () => {
    const thinking = { type: "thinking", thinking: [{ type: "text", text: "Hmm" }] };
    const body = await (await scene("mistral", [chatStream([{ content: [thinking] }, { content: "Hi" }])])).roundTrip();
    expect(body).toHaveProperty("messages.2.content", [thinking, { type: "text", text: "Hi" }]);
  });
});
