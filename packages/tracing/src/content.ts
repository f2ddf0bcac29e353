import type { Attributes } from "@opentelemetry/api";
import {
  type Block,
  type CallState,
  clip,
  type Message,
  type Part,
  type TaskState,
  type TreeState,
} from "@troupe/protocol";

/** Backends refuse a span, or its whole batch, that is too large. */
const MAX_TEXT_CHARS = 16_000;

const json = (value: unknown): string =>
  JSON.stringify(value, (_, inner) => (typeof inner === "string" ? clip(inner, MAX_TEXT_CHARS) : inner));

function partOf(item: Block | Part) {
  if (item.type === "call") return { type: "tool_call", id: item.id, name: item.name, arguments: item.args };
  if (item.type === "image") return { type: "text", content: `[${item.mediaType}]` };
  return { type: item.type, content: item.text };
}

function messagesOf(message: Message | undefined) {
  if (message?.role !== "user") return [];
  const results = message.results.map(({ callId, text }) => ({
    type: "tool_call_response",
    id: callId,
    response: text,
  }));
  return [
    { role: "tool", parts: results },
    { role: "user", parts: message.parts.map(partOf) },
  ].filter(({ parts }) => parts.length > 0);
}

/** Only what is new in this request: the whole conversation each time would grow with its square. */
export function requestContent({ prefixes }: TreeState, { prefix = "", messages }: TaskState): Attributes {
  const system = prefixes.get(prefix)?.system;
  return {
    "gen_ai.system_instructions": system && json([{ type: "text", content: system }]),
    "gen_ai.input.messages": json(messagesOf(messages.at(-1))),
  };
}

export const replyContent = (blocks: readonly Block[], finishReason: string): Attributes => ({
  "gen_ai.output.messages": json([{ role: "assistant", parts: blocks.map(partOf), finish_reason: finishReason }]),
});

export const callContent = ({ call, outcome }: CallState): Attributes => ({
  "gen_ai.tool.call.arguments": json(call.args),
  "gen_ai.tool.call.result": outcome?.status === "ok" ? json({ text: outcome.text }) : undefined,
});
