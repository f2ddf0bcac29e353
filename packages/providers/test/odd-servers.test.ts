import { lastValueFrom, toArray } from "rxjs";
import { expect, it } from "vitest";
import { blocksOf, chatStream, PROTOCOLS, scene } from "./harness.ts";

const DONE = "data: [DONE]\n\n";
const words = { choices: [{ delta: { content: "Hi" } }] };
const usage = { choices: [], usage: { prompt_tokens: 9, completion_tokens: 1 } };

it.each([
  ["its usage and [DONE]", [words, usage, DONE], true],
  ["[DONE] alone", [words, DONE], false],
  ["more text after its usage", [usage, words, DONE], false],
  ["its usage alone", [words, usage], false],
])("a reply with no finish reason that ends in %s", async (_, frames, isWhole) => {
  const { ask } = await scene("openai-compatible", [{ frames }]);
  expect((await ask()).some(({ type }) => type === "finish")).toBe(isWhole);
});

it.each(PROTOCOLS)("%s: passes on comments and pings as signs of life", async (provider) => {
  const { providers, usual } = await scene(provider, [{ frames: [": working\n\n", { type: "ping" }] }]);
  expect(await lastValueFrom(providers.stream(usual).pipe(toArray()))).toEqual([{ type: "alive" }, { type: "alive" }]);
});

it.each([
  [
    "anthropic",
    { type: "content_block_start", index: 0, content_block: { type: "server_tool_use", id: "s", name: "search" } },
    { type: "content_block_delta", index: 0, delta: { type: "input_json_delta", partial_json: "{}" } },
    { type: "message_stop" },
  ],
  [
    "openai",
    { type: "response.output_item.done", output_index: 0, item: { type: "tool_search_call", arguments: {} } },
    { type: "response.completed", response: {} },
  ],
])("%s: a tool that the server ran itself is no call", async (provider, ...frames) => {
  const chunks = await (await scene(provider, [{ frames }])).ask();
  expect([blocksOf(chunks), chunks.at(-1)?.type]).toEqual([[], "finish"]);
});

it.each([
  ["stop", true],
  ["length", false],
])("sends unsigned reasoning back unless it may have been cut: %s", async (reason, isSent) => {
  const reasoning_details = [{ type: "reasoning.text", format: "anthropic-claude-v1", text: "Hmm" }];
  const { roundTrip, sent } = await scene("openai-compatible", [
    chatStream([{ reasoning_details, content: "Hi" }], reason),
  ]);
  await roundTrip();
  expect(sent()?.raw.includes("Hmm")).toBe(isSent);
});
