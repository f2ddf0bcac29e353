import * as z from "zod";
import { demand, JsonObject, listOf, sign } from "./rules.ts";
import type { Answer, AnswerBlock, Dialect, Frame, Item } from "./types.ts";

const MAX_CACHE_MARKS = 4;

const marked = { cache_control: JsonObject.optional() };
const CallId = z.string().regex(/^[\w-]+$/);
const Text = z.strictObject({ type: z.literal("text"), text: z.string().regex(/\S/, "text is blank"), ...marked });
const Image = z.strictObject({
  type: z.literal("image"),
  source: z.object({ media_type: z.string(), data: z.string() }),
  ...marked,
});
const Block = z.discriminatedUnion("type", [
  Text,
  Image,
  z.strictObject({ type: z.literal("thinking"), thinking: z.string(), signature: z.string() }),
  z.strictObject({ type: z.literal("redacted_thinking"), data: z.string() }),
  z.strictObject({ type: z.literal("tool_use"), id: CallId, name: z.string().min(1), input: JsonObject, ...marked }),
  z.strictObject({
    type: z.literal("tool_result"),
    tool_use_id: CallId,
    content: listOf(z.discriminatedUnion("type", [Text, Image])).default([]),
    is_error: z.boolean().default(false),
    ...marked,
  }),
]);
type Block = z.infer<typeof Block>;

const Body = z.object({
  max_tokens: z.int().positive(),
  system: listOf(Text).default([]),
  tools: z
    .array(z.object({ name: z.string(), description: z.string().default(""), input_schema: JsonObject, ...marked }))
    .default([]),
  messages: z.array(z.object({ role: z.enum(["user", "assistant"]), content: listOf(Block) })),
  ...marked,
});

const textOf = (blocks: Block[]) => blocks.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");

function itemsOf(block: Block, role: Item["role"], model: string): Item[] {
  switch (block.type) {
    case "text":
      return [{ role, type: "text", text: block.text }];
    case "image":
      return [{ role, type: "image", url: `data:${block.source.media_type};base64,${block.source.data}` }];
    case "thinking":
      demand(block.signature === sign(model, block.thinking), "Invalid `signature` in `thinking` block");
      return [{ role, type: "reasoning", text: block.thinking }];
    case "redacted_thinking":
      demand(block.data === sign(model, ""), "Invalid `data` in `redacted_thinking` block");
      return [{ role, type: "reasoning", text: "" }];
    case "tool_use":
      return [{ role, type: "call", id: block.id, name: block.name, args: block.input }];
    case "tool_result": {
      demand(!block.is_error || block.content.length > 0, "a tool_result that is an error needs content");
      const images = block.content.flatMap((part) => (part.type === "image" ? itemsOf(part, role, model) : []));
      const { tool_use_id: id, is_error: isError } = block;
      return [{ role, type: "result", id, text: textOf(block.content), isError }, ...images];
    }
  }
}

/** How a block opens, and the deltas that fill it. */
function streamOf(block: AnswerBlock, { model, deltasOf }: Answer): [Frame, Frame[]] {
  switch (block.type) {
    case "text":
      return [{ type: "text", text: "" }, deltasOf(block.text).map((text) => ({ type: "text_delta", text }))];
    case "reasoning":
      return [
        { type: "thinking", thinking: "", signature: "" },
        [
          ...deltasOf(block.text).map((thinking) => ({ type: "thinking_delta", thinking })),
          { type: "signature_delta", signature: sign(model, block.text) },
        ],
      ];
    case "redacted":
      return [{ type: "redacted_thinking", data: sign(model, "") }, []];
    case "call":
      return [
        { type: "tool_use", id: block.id, name: block.name, input: {} },
        deltasOf(block.json).map((partial_json) => ({ type: "input_json_delta", partial_json })),
      ];
  }
}

function stopReasonOf({ stop, blocks }: Answer): string {
  if (stop) return stop === "length" ? "max_tokens" : "refusal";
  return blocks.some(({ type }) => type === "call") ? "tool_use" : "end_turn";
}

export const anthropic: Dialect = {
  read(raw, model) {
    const body = Body.parse(raw);
    const { system, tools, messages } = body;
    const markable = [body, ...system, ...tools, ...messages.flatMap(({ content }) => content)];
    demand(markable.filter((part) => "cache_control" in part).length <= MAX_CACHE_MARKS, "too many cache marks");
    for (const { content } of messages) {
      demand(content.length > 0, "a message has no content");
      demand(content.at(-1)?.type !== "thinking", "the last block of a message cannot be `thinking`");
    }
    return {
      system: textOf(system),
      tools: tools.map(({ name, description, input_schema }) => ({ name, description, parameters: input_schema })),
      items: messages.flatMap(({ role, content }) => content.flatMap((block) => itemsOf(block, role, model))),
    };
  },

  frames(answer) {
    const { id, model, tokens } = answer;
    const usage = {
      input_tokens: tokens.inputTokens,
      cache_read_input_tokens: tokens.cacheReadTokens,
      cache_creation_input_tokens: tokens.cacheWriteTokens,
      output_tokens: 0,
    };
    return [
      { type: "message_start", message: { id: `msg_${id}`, type: "message", role: "assistant", model, usage } },
      ...answer.blocks.flatMap((block, index) => {
        const [content_block, deltas] = streamOf(block, answer);
        return [
          { type: "content_block_start", index, content_block },
          ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
          { type: "content_block_stop", index },
        ];
      }),
      {
        type: "message_delta",
        delta: { stop_reason: stopReasonOf(answer) },
        usage: { output_tokens: tokens.outputTokens },
      },
      { type: "message_stop" },
    ];
  },
};
