import * as z from "zod";
import { demand, JsonArguments, JsonObject, listOf, sign } from "./rules.ts";
import type { Answer, AnswerBlock, Dialect, Frame, Item } from "./types.ts";

const CallId = z.string().min(1).max(64);
const Part = z.discriminatedUnion("type", [
  z.object({ type: z.literal(["input_text", "output_text"]), text: z.string() }),
  z.object({ type: z.literal("input_image"), image_url: z.string() }),
]);
const Content = listOf(Part, "input_text");
type Content = z.infer<typeof Content>;

const InputItem = z.discriminatedUnion("type", [
  z.object({ type: z.literal("message").optional(), role: z.enum(["user", "assistant"]), content: Content }),
  z.object({
    type: z.literal("reasoning"),
    id: z.string(),
    summary: z.array(z.object({ text: z.string() })),
    encrypted_content: z.string("nothing is stored, so a reasoning item needs its encrypted content"),
  }),
  z.object({ type: z.literal("function_call"), call_id: CallId, name: z.string().min(1), arguments: JsonArguments }),
  z.object({ type: z.literal("function_call_output"), call_id: CallId, output: Content }),
]);

const Body = z.object({
  instructions: z.string().default(""),
  tools: z
    .array(z.object({ name: z.string(), description: z.string().default(""), parameters: JsonObject }))
    .default([]),
  input: z.array(InputItem),
});

const partsOf = (content: Content, role: Item["role"]): Item[] =>
  content.map((part) =>
    part.type === "input_image"
      ? { role, type: "image", url: part.image_url }
      : { role, type: "text", text: part.text },
  );

function itemsOf(item: z.infer<typeof InputItem>, model: string): Item[] {
  switch (item.type) {
    case "reasoning":
      demand(
        item.encrypted_content === sign(model, item.id),
        `The encrypted content for item ${item.id} could not be verified.`,
      );
      return [{ role: "assistant", type: "reasoning", text: item.summary.map(({ text }) => text).join("\n") }];
    case "function_call":
      return [{ role: "assistant", type: "call", id: item.call_id, name: item.name, args: item.arguments }];
    case "function_call_output": {
      const text = item.output.flatMap((part) => ("text" in part ? [part.text] : [])).join("\n");
      const images = partsOf(item.output, "user").filter(({ type }) => type === "image");
      return [{ role: "user", type: "result", id: item.call_id, text, isError: false }, ...images];
    }
    default:
      return partsOf(item.content, item.role);
  }
}

interface OutputItem {
  item: Record<string, unknown>;
  /** The fields that are still empty when the item is announced. */
  blank: Record<string, unknown>;
  deltaType: string;
}

function outputOf(block: AnswerBlock, id: string, model: string): OutputItem {
  if (block.type === "call") {
    return {
      item: { type: "function_call", id: `fc_${id}`, call_id: block.id, name: block.name, arguments: block.json },
      blank: { arguments: "" },
      deltaType: "response.function_call_arguments.delta",
    };
  }
  if (block.type === "text") {
    const content = [{ type: "output_text", text: block.text, annotations: [] }];
    return {
      item: { type: "message", id: `msg_${id}`, role: "assistant", phase: "commentary", content },
      blank: { content: [] },
      deltaType: "response.output_text.delta",
    };
  }
  const summary = block.type === "redacted" ? [] : [{ type: "summary_text", text: block.text }];
  return {
    item: { type: "reasoning", id: `rs_${id}`, summary, encrypted_content: sign(model, `rs_${id}`) },
    blank: { summary: [], encrypted_content: null },
    deltaType: "response.reasoning_summary_text.delta",
  };
}

function blockFrames(block: AnswerBlock, output_index: number, answer: Answer): Frame[] {
  const { item, blank, deltaType } = outputOf(block, `${answer.id}_${output_index}`, answer.model);
  const content = block.type === "call" ? block.json : block.type === "redacted" ? "" : block.text;
  return [
    { type: "response.output_item.added", output_index, item: { ...item, ...blank } },
    ...answer.deltasOf(content).map((delta) => ({ type: deltaType, output_index, item_id: item.id, delta })),
    { type: "response.output_item.done", output_index, item },
  ];
}

function finalFrame({ id, tokens, stop }: Answer): Frame {
  const status = stop ? "incomplete" : "completed";
  const usage = {
    input_tokens: tokens.inputTokens + tokens.cacheReadTokens + tokens.cacheWriteTokens,
    input_tokens_details: { cached_tokens: tokens.cacheReadTokens, cache_write_tokens: tokens.cacheWriteTokens },
    output_tokens: tokens.outputTokens,
  };
  const incomplete_details = stop ? { reason: stop === "length" ? "max_output_tokens" : "content_filter" } : null;
  return { type: `response.${status}`, response: { id: `resp_${id}`, status, incomplete_details, usage } };
}

export const responses: Dialect = {
  read(raw, model) {
    const { instructions, tools, input } = Body.parse(raw);
    const items = input.flatMap((item) => itemsOf(item, model));
    for (const [index, { type }] of items.entries()) {
      const followed = type !== "reasoning" || items[index + 1]?.role === "assistant";
      demand(followed, "An item of type 'reasoning' was provided without its required following item.");
    }
    return { system: instructions, tools, items };
  },

  frames: (answer) => [
    { type: "response.created", response: { id: `resp_${answer.id}`, status: "in_progress" } },
    ...answer.blocks.flatMap((block, index) => blockFrames(block, index, answer)),
    finalFrame(answer),
  ],
};
