import * as z from "zod";
import { demand, JsonArguments, JsonObject, listOf } from "./rules.ts";
import type { Answer, AnswerBlock, Dialect, Item } from "./types.ts";

const CallId = z.string().min(1).max(40);
const Text = z.object({ type: z.literal("text"), text: z.string() });
const Image = z.object({ type: z.literal("image_url"), image_url: z.object({ url: z.string() }) });
/** Mistral's form of reasoning. */
const Thinking = z.object({ type: z.literal("thinking"), thinking: z.array(Text) });
const Message = z.discriminatedUnion("role", [
  z.object({ role: z.literal("system"), content: listOf(Text) }),
  z.object({ role: z.literal("user"), content: listOf(z.discriminatedUnion("type", [Text, Image])) }),
  z.object({ role: z.literal("tool"), tool_call_id: CallId, content: listOf(Text) }),
  z.object({
    role: z.literal("assistant"),
    content: listOf(z.discriminatedUnion("type", [Text, Thinking])).nullish(),
    reasoning_content: z.string().optional(),
    tool_calls: z
      .array(z.object({ id: CallId, function: z.object({ name: z.string().min(1), arguments: JsonArguments }) }))
      .min(1)
      .default([]),
  }),
]);

const Tool = z.object({ name: z.string(), description: z.string().default(""), parameters: JsonObject });
const Body = z.object({
  tools: z
    .array(z.object({ function: Tool }))
    .min(1)
    .default([]),
  messages: z.array(Message),
});

const textOf = (parts: z.infer<typeof Text>[]) => parts.map(({ text }) => text).join("\n");

function itemsOf(message: z.infer<typeof Message>): Item[] {
  switch (message.role) {
    case "system":
      return [];
    case "tool":
      return [
        { role: "user", type: "result", id: message.tool_call_id, text: textOf(message.content), isError: false },
      ];
    case "user":
      return message.content.map((part) =>
        part.type === "text" ? { role: "user", ...part } : { role: "user", type: "image", url: part.image_url.url },
      );
    case "assistant": {
      const { role, content, reasoning_content, tool_calls } = message;
      const text = textOf(content?.filter((part) => part.type === "text") ?? []);
      demand(text || tool_calls.length > 0, "an assistant message needs content or tool calls");
      return [
        ...(reasoning_content ? [{ role, type: "reasoning", text: reasoning_content } as const] : []),
        { role, type: "text", text },
        ...tool_calls.map(
          ({ id, function: fn }): Item => ({ role, type: "call", id, name: fn.name, args: fn.arguments }),
        ),
      ];
    }
  }
}

function deltasOf(block: AnswerBlock, answer: Answer): object[] {
  switch (block.type) {
    case "text":
      return answer.deltasOf(block.text).map((content) => ({ content }));
    case "reasoning":
      return answer.deltasOf(block.text).map((reasoning_content) => ({ reasoning_content }));
    case "redacted":
      return [];
    case "call": {
      const index = answer.blocks.filter(({ type }) => type === "call").indexOf(block);
      return [
        { tool_calls: [{ index, id: block.id, type: "function", function: { name: block.name, arguments: "" } }] },
        ...answer.deltasOf(block.json).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
      ];
    }
  }
}

function finishReasonOf({ stop, blocks }: Answer): string {
  if (stop) return stop === "length" ? "length" : "content_filter";
  return blocks.some(({ type }) => type === "call") ? "tool_calls" : "stop";
}

export const chat: Dialect = {
  read(raw) {
    const { tools, messages } = Body.parse(raw);
    return {
      system: textOf(messages.flatMap((message) => (message.role === "system" ? message.content : []))),
      tools: tools.map((tool) => tool.function),
      items: messages.flatMap(itemsOf),
    };
  },

  frames(answer) {
    const { tokens } = answer;
    const head = { id: `chatcmpl-${answer.id}`, object: "chat.completion.chunk", model: answer.model };
    const frame = (delta: object, finish_reason: string | null = null) => ({
      ...head,
      choices: [{ index: 0, delta, finish_reason }],
    });
    const usage = {
      prompt_tokens: tokens.inputTokens + tokens.cacheReadTokens + tokens.cacheWriteTokens,
      prompt_tokens_details: { cached_tokens: tokens.cacheReadTokens, cache_write_tokens: tokens.cacheWriteTokens },
      completion_tokens: tokens.outputTokens,
    };
    return [
      frame({ role: "assistant", content: "" }),
      ...answer.blocks.flatMap((block) => deltasOf(block, answer)).map((delta) => frame(delta)),
      frame({}, finishReasonOf(answer)),
      { ...head, choices: [], usage },
      "data: [DONE]\n\n",
    ];
  },
};
