import { type Block, callsOf, type Message, type Part, textOf, type UserMessage } from "@troupe/protocol";
import { dataUrlOf, legalId, toJson } from "../history.ts";
import type { ChatQuirks } from "../presets.ts";

interface ChatMessage extends Record<string, unknown> {
  role: "user" | "assistant" | "tool";
}

/** A model's own ids go back as they came: some servers number calls by them, or keep a signature in them. */
function idOf(id: string, own: boolean, quirks: ChatQuirks): string {
  if (quirks.nineCharacterIds) return legalId(id, /^[a-z\d]{9}$/i, 9);
  return own ? id : legalId(id, /^[\w-]{1,40}$/);
}

/** A plain string where that will do, because not every server takes a list. */
function contentOf(parts: Part[]): unknown {
  if (parts.every(({ type }) => type === "text")) return textOf(parts);
  return parts.map((part) =>
    part.type === "text" ? part : { type: "image_url", image_url: { url: dataUrlOf(part) } },
  );
}

function userMessagesOf({ results, parts }: UserMessage, own: boolean, quirks: ChatQuirks): ChatMessage[] {
  const answers = results.map(({ callId, text }) => ({
    role: "tool" as const,
    tool_call_id: idOf(callId, own, quirks),
    content: text,
  }));
  // A tool message holds only text, so its images follow in the user's.
  const pictures = results.flatMap(({ callId, images }): Part[] =>
    images.length > 0 ? [{ type: "text", text: `From the call ${idOf(callId, own, quirks)}:` }, ...images] : [],
  );
  const rest = [...pictures, ...parts];
  return rest.length === 0 ? answers : [...answers, { role: "user", content: contentOf(rest) }];
}

/** Reasoning goes back in the field that it came in. */
function reasoningOf(blocks: Block[], content: string): Record<string, unknown> {
  const thoughts = blocks.filter((block) => block.type === "reasoning");
  const details = thoughts.findLast(({ echo }) => echo?.details)?.echo?.details;
  if (Array.isArray(details)) return details.length > 0 ? { reasoning_details: details } : {};
  const field = thoughts[0]?.echo?.field;
  const text = thoughts.map((thought) => thought.text).join("");
  if (field === "reasoning" || field === "reasoning_content") return { [field]: text };
  if (field !== "content") return {};
  const thinking = { type: "thinking", thinking: [{ type: "text", text }] };
  return { content: content ? [thinking, { type: "text", text: content }] : [thinking] };
}

function assistantMessagesOf(blocks: Block[], own: boolean, quirks: ChatQuirks): ChatMessage[] {
  const content = textOf(blocks);
  const calls = callsOf(blocks).map(({ id, name, args, echo }, index) => ({
    id: idOf(id, own, quirks),
    type: "function",
    function: { name, arguments: toJson(args) },
    extra_content: echo?.extra_content ?? (index === 0 ? quirks.unsignedCall : undefined),
  }));
  if (!content && calls.length === 0) return [];
  return [
    {
      role: "assistant",
      content: content || null,
      ...(quirks.needsReasoningContent && { reasoning_content: "" }),
      ...reasoningOf(blocks, content),
      ...(calls.length > 0 && { tool_calls: calls }),
    },
  ];
}

export const messagesOf = (message: Message, own: boolean, quirks: ChatQuirks): ChatMessage[] =>
  message.role === "user" ? userMessagesOf(message, own, quirks) : assistantMessagesOf(message.blocks, own, quirks);
