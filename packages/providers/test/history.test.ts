import type { Message } from "@troupe/protocol";
import { call, type Reply, type SeenRequest } from "@troupe/testkit";
import { describe, expect, it } from "vitest";
import { sign } from "../../testkit/src/model/rules.ts";
import { foreign, PICTURE, PROTOCOLS, readCall, resultsFor, scene, user } from "./harness.ts";

const thoughtful: Reply = { reasoning: 'So "ä"\n', text: "Look.", calls: [call("read_file", { path: "a.txt" })] };
const interleaved: Reply = {
  blocks: [
    { type: "reasoning", text: " First,\n\tthis. " },
    { type: "call", id: "one", name: "read_file", args: { path: "a.txt" } },
    { type: "redacted" },
    { type: "call", id: "two", name: "read_file", args: { path: "b.txt" } },
  ],
};

const cacheable = ({ body }: SeenRequest) =>
  [body.tools, body.system ?? body.instructions, body.messages ?? body.input]
    .flat()
    .map((part) => JSON.stringify(part, (key, value) => (key === "cache_control" ? undefined : value)));

describe.each(PROTOCOLS)("%s", (provider) => {
  it("only extends what it sent before, also from a history that was read back", async () => {
    const { reply, server } = await scene(provider, () => thoughtful);
    let messages: Message[] = [user("Hello")];
    for (let turn = 0; turn < 4; turn++) {
      if (turn === 2) messages = structuredClone(messages);
      const next = await reply({ messages });
      messages = [...messages, next, resultsFor(next)];
    }
    const requests = server.requests.map(cacheable);
    expect(requests).toHaveLength(4);
    for (const request of requests) expect(requests.at(-1)?.slice(0, request.length)).toEqual(request);
  });

  it("sends Troupe's own notes in the last result, and a person's words after it", async () => {
    const { ask, sent } = await scene(provider, []);
    const reply = foreign(readCall("a"), readCall("b"));
    const turn = { ...resultsFor(reply), parts: user("Words").parts };
    await ask({ messages: [user("Hello"), reply, { ...turn, automatic: true }] });
    expect([sent()?.results, sent()?.messages[2]?.text]).toEqual([["contents", "contents\n\nWords"], ""]);
    await ask({ messages: [user("Hello"), reply, turn] });
    expect([sent()?.results, sent()?.messages[2]?.text]).toEqual([["contents", "contents"], "Words"]);
  });

  it("converts a message only once", async () => {
    let reads = 0;
    const watched = new Proxy(user("Hello"), {
      get(message, key) {
        if (key === "parts") reads++;
        return Reflect.get(message, key);
      },
    });
    const { ask } = await scene(provider, []);
    await ask({ messages: [watched] });
    reads = 0;
    await ask({ messages: [watched, foreign({ type: "text", text: "Hi" }), user("More")] });
    expect(reads).toBe(0);
  });

  it("sends the images of prompts and of results", async () => {
    const { ask, sent } = await scene(provider, []);
    const reply = foreign(readCall("a"), readCall("b"));
    const prompt = { ...user("See"), parts: [...user("See").parts, PICTURE] };
    await ask({ messages: [prompt, reply, resultsFor(reply, "A picture", [PICTURE])] });
    const url = "data:image/png;base64,cGljdHVyZQ==";
    expect(sent()?.messages.map(({ images }) => images)).toEqual([[url], [], [url, url]]);
  });

  it("makes another model's reply acceptable", async () => {
    const { ask, sent } = await scene(provider, []);
    const reply = foreign(
      {
        type: "reasoning",
        text: "Theirs",
        echo: { signature: "S", encrypted_content: "E", field: "reasoning_content" },
      },
      { type: "text", text: " \n" },
      readCall("functions.read_file:0"),
      readCall("x".repeat(200)),
    );
    await ask({ messages: [user("Hello"), reply, resultsFor(reply, "")] });
    expect(sent()?.messages[1]).toMatchObject({ reasoning: [], text: "", calls: [{}, {}] });
    expect(sent()?.results).toEqual(["(no output)", "(no output)"]);
  });

  it("leaves out a reply that is only reasoning", async () => {
    const { roundTrip, sent } = await scene(provider, [{ reasoning: "Hmm", stop: "length" }]);
    await roundTrip();
    expect(sent()?.messages).toMatchObject([{ text: "Hello\nGo on" }]);
  });

  it("never sends reasoning that was cut before its end", async () => {
    const { reply, ask, sent } = await scene(provider, [{ reasoning: "x".repeat(99), cut: { after: 4, how: "end" } }]);
    const cut = await reply();
    expect(cut.blocks).toMatchObject([{ type: "reasoning" }]);
    await ask({
      messages: [user("Hello"), { ...cut, blocks: [...cut.blocks, { type: "text", text: "Hi" }] }, user("More")],
    });
    expect(sent()?.messages[1]).toMatchObject({ reasoning: [], text: "Hi" });
  });

  it("replaces half a surrogate pair, and nothing that only looks like one", async () => {
    const { ask, sent } = await scene(provider, []);
    await ask({ system: "", tools: [], messages: [user("cut \ud83d, whole 👀, source \\ud83d")] });
    expect(sent()?.prompt).toBe("cut \ufffd, whole 👀, source \\ud83d");
  });
});

describe("Anthropic", () => {
  it("sends signed and redacted thinking back unchanged, and in its place", async () => {
    const signed = expect.stringMatching(/^signed-/);
    expect(await (await scene("anthropic", [interleaved])).roundTrip()).toHaveProperty("messages.1.content", [
      { type: "thinking", thinking: " First,\n\tthis. ", signature: signed },
      { type: "tool_use", id: "one", name: "read_file", input: { path: "a.txt" } },
      { type: "redacted_thinking", data: signed },
      { type: "tool_use", id: "two", name: "read_file", input: { path: "b.txt" } },
    ]);
  });

  it("sends back a signature whose thinking was omitted", async () => {
    const blocks = [{ type: "reasoning", text: "" } as const, { type: "text", text: "Hi" } as const];
    const body = await (await scene("anthropic", [{ blocks }])).roundTrip();
    expect(body).toHaveProperty("messages.1.content.0", {
      type: "thinking",
      thinking: "",
      signature: expect.any(String),
    });
  });

  it("marks the system prompt, the last request's end and this one's for the cache", async () => {
    const { ask, sent } = await scene("anthropic", []);
    const replies = ["a", "b", "c"].map((id) => foreign(readCall(id)));
    await ask({ messages: [user("Hello"), ...replies.flatMap((reply) => [reply, resultsFor(reply)])] });
    for (const path of ["system.0", "messages.4.content.0", "messages.6.content.0"]) {
      expect(sent()?.body).toHaveProperty(`${path}.cache_control`, { type: "ephemeral" });
    }
    expect(sent()?.raw.match(/cache_control/g)).toHaveLength(3);
  });

  it("says which results are errors", async () => {
    const { ask, sent } = await scene("anthropic", []);
    const results = [{ callId: "a", text: "No such file", images: [], isError: true }];
    await ask({ messages: [user("Hello"), foreign(readCall("a")), { role: "user", results, parts: [] }] });
    expect(sent()?.messages[2]?.results).toEqual([{ id: "a", text: "No such file", isError: true }]);
  });

  it("says in words that a result with an image is an error", async () => {
    const { ask, sent } = await scene("anthropic", []);
    const results = [{ callId: "a", text: "No such button", images: [PICTURE], isError: true }];
    await ask({ messages: [user("Hello"), foreign(readCall("a")), { role: "user", results, parts: [] }] });
    expect(sent()?.messages[2]).toMatchObject({
      results: [{ text: "The call failed.\nNo such button", isError: false }],
      images: { length: 1 },
    });
  });

  const unbound = { type: "adaptive", display: "summarized" };
  const adaptive = { ...unbound, block_binding: { prefix_mismatch_behavior: "drop_block" } };
  it.each([
    ["claude-sonnet-5-5", undefined, adaptive, undefined],
    ["claude-sonnet-5-5", "max", adaptive, { effort: "max" }],
    ["claude-sonnet-5-5", "none", adaptive, { effort: "low" }],
    ["claude-sonnet-4-6", undefined, unbound, undefined],
    ["claude-opus-5", "none", { type: "disabled" }, undefined],
    ["claude-haiku-4-5", undefined, undefined, undefined],
    ["claude-haiku-4-5-20251001", "low", { type: "enabled", budget_tokens: 4096 }, undefined],
    ["claude-sonnet-4-5", "max", { type: "enabled", budget_tokens: 24_000 }, undefined],
    ["claude-sonnet-9", undefined, adaptive, undefined],
    ["a-local-model", undefined, undefined, undefined],
  ] as const)("tells %s how to think at effort %s", async (model, reasoningEffort, thinking, config) => {
    const { ask, sent } = await scene("anthropic", [], { model, reasoningEffort });
    await ask();
    expect([sent()?.body.thinking, sent()?.body.output_config]).toEqual([thinking, config]);
    if (thinking === adaptive) expect(sent()?.headers["anthropic-beta"]).toMatch(/^thinking-binding/);
    expect(sent()?.raw.includes("eager_input_streaming")).toBe(model.startsWith("claude"));
  });
});

describe("OpenAI Responses", () => {
  it("sends encrypted reasoning back unchanged, with the ids of what it led to", async () => {
    const reasoning = {
      type: "reasoning",
      id: expect.any(String),
      encrypted_content: expect.stringMatching(/^signed-/),
    };
    const calling = { type: "function_call", id: expect.stringMatching(/^fc_/), status: "completed" };
    expect((await (await scene("openai", [interleaved])).roundTrip())?.input).toMatchObject([
      { role: "user" },
      { ...reasoning, summary: [{ type: "summary_text", text: " First,\n\tthis. " }] },
      { ...calling, call_id: "one" },
      { ...reasoning, summary: [] },
      { ...calling, call_id: "two" },
      { type: "function_call_output", call_id: "one" },
      { type: "function_call_output", call_id: "two" },
      { role: "user" },
    ]);
  });

  it("sends back encrypted reasoning that came only with the final event", async () => {
    const item = { type: "reasoning", id: "rs_1", summary: [] };
    const calling = { type: "function_call", id: "fc_1", call_id: "a", name: "read_file", arguments: "{}" };
    const encrypted_content = sign("scripted", "rs_1");
    const frames = [
      { type: "response.output_item.done", output_index: 0, item },
      { type: "response.output_item.done", output_index: 1, item: calling },
      { type: "response.completed", response: { output: [{ ...item, encrypted_content }, calling] } },
    ];
    const body = await (await scene("openai", [{ frames }])).roundTrip();
    expect(body?.input).toMatchObject([{}, { ...item, encrypted_content }, calling, { call_id: "a" }, {}]);
  });

  it("keeps a message's phase, but no id, without reasoning", async () => {
    const body = await (await scene("openai", [{ text: "Look." }])).roundTrip();
    expect(body).toHaveProperty("input.1", {
      type: "message",
      role: "assistant",
      phase: "commentary",
      content: "Look.",
    });
  });

  it("stores nothing, and routes by the cache key", async () => {
    const { ask, sent } = await scene("openai", [], { reasoningEffort: "high" });
    await ask();
    expect(sent()?.body).toMatchObject({
      store: false,
      prompt_cache_key: "task",
      include: ["reasoning.encrypted_content"],
      reasoning: { effort: "high", summary: "auto" },
      tools: [{ strict: false }],
    });
  });

  it("asks no reasoning of a model that has none", async () => {
    const { ask, sent } = await scene("openai", [], { model: "gpt-4.1" });
    await ask();
    expect(sent()?.raw).not.toContain("reasoning");
  });
});
