import { type Block, Image, type Outcome, type Part, textOf } from "@troupe/protocol";
import * as z from "zod";

export interface Result {
  type: "result";
  callId: string;
  parts: Part[];
  status: Outcome["status"];
}

/** How Roo Code's results begin when a call did not succeed: in JSON, and in older versions in words. */
const DENIED = /^(?:\{\s*"status":\s*"(?:denied"|error",\s*"type":\s*"access_denied")|The user denied this operation)/;
const FAILED = /^(?:\{\s*"status":\s*"error"|The tool execution failed)/;
/** What may come first: the call's name in an XML task, or the feedback that came with an approval. */
const PREAMBLE = /^(?:\[\w+.*\] Result:\s*)?(?:\{"status":"approved".*\s*)?/;

/** Roo Code seldom sets `is_error`, and says in the text what became of a call. */
export function statusOf(parts: readonly Part[], isError?: boolean | null): Result["status"] {
  const text = textOf(parts).replace(PREAMBLE, "");
  if (DENIED.test(text)) return "denied";
  return isError || FAILED.test(text) ? "error" : "ok";
}

const Text = z.object({ type: z.literal("text"), text: z.string() });

const Picture = z
  .object({ type: z.literal("image"), source: z.object({ media_type: Image.shape.mediaType, data: z.string() }) })
  .transform(({ source }): Image => ({ type: "image", mediaType: source.media_type, base64: source.data }));

/** A string, or a list in which blocks of unknown kinds count for nothing. */
const content = <Item extends Block | Part | Result>(block: z.ZodType<Item>) =>
  z.preprocess(
    (value) => (typeof value === "string" ? [{ type: "text", text: value }] : (value ?? [])),
    z
      .array(block.optional().catch(undefined))
      .transform((items) => items.filter((item): item is Item => item !== undefined && !isBlank(item))),
  );

const isBlank = (item: Block | Part | Result) => "text" in item && item.text.trim() === "";

const ToolResult = z
  .object({
    type: z.literal("tool_result"),
    tool_use_id: z.string(),
    content: content<Part>(z.union([Text, Picture])).default([]),
    is_error: z.boolean().nullish(),
  })
  .transform(
    (block): Result => ({
      type: "result",
      callId: block.tool_use_id,
      parts: block.content,
      status: statusOf(block.content, block.is_error),
    }),
  );

const ToolUse = z
  .object({
    type: z.literal("tool_use"),
    id: z.string().catch(""),
    name: z.string().min(1),
    input: z.record(z.string(), z.unknown()).catch({}),
  })
  .transform(({ id, name, input }): Block => ({ type: "call", id, name: legalName(name), args: input }));

const legalName = (name: string) => name.replace(/[^\w-]/g, "_").slice(0, 64);

/** Without its signature, which holds only under Roo Code's prompt. So it is shown, and never sent. */
const Reasoning = z
  .object({ type: z.enum(["thinking", "reasoning"]), thinking: z.string().optional(), text: z.string().default("") })
  .transform(({ thinking, text }): Block => ({ type: "reasoning", text: thinking ?? text }));

const marks = z
  .object({
    ts: z.number().catch(0),
    isSummary: z.boolean().nullable(),
    condenseId: z.string().nullable(),
    condenseParent: z.string().nullable(),
    isTruncationMarker: z.boolean().nullable(),
    truncationId: z.string().nullable(),
    truncationParent: z.string().nullable(),
  })
  .partial();

/** An item of `api_conversation_history.json`, with its blocks in Troupe's shapes. */
export const RooMessage = z.discriminatedUnion("role", [
  marks.extend({ role: z.literal("user"), content: content<Part | Result>(z.union([Text, Picture, ToolResult])) }),
  marks.extend({ role: z.literal("assistant"), content: content<Block>(z.union([Text, Reasoning, ToolUse])) }),
]);
export type RooMessage = z.infer<typeof RooMessage>;
