import type { Chunk } from "@troupe/protocol";
import * as z from "zod";
import { type Decoder, DONE } from "../connection.ts";
import { endOf, failed, failureIn } from "../failure.ts";
import type { ChatQuirks } from "../presets.ts";
import { CacheDetails, count, usageOf } from "./usage.ts";

const text = z.string().nullish();
const dollars = z.number().nonnegative().optional().catch(undefined);

const Usage = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  total_tokens: count,
  prompt_tokens_details: CacheDetails,
  prompt_cache_hit_tokens: count,
  cached_tokens: count,
  cost: dollars,
  is_byok: z.boolean().optional().catch(undefined),
  cost_details: z.object({ upstream_inference_cost: dollars }).optional().catch(undefined),
});
const CallPiece = z.object({
  index: count,
  id: text,
  function: z.object({ name: text, arguments: z.union([text, z.looseObject({})]).optional() }).nullish(),
  extra_content: z.unknown().optional(),
});
const Detail = z.looseObject({ type: text, index: count, format: text, text, summary: text, signature: text });
type Detail = z.infer<typeof Detail>;
const ContentPart = z.object({ text, thinking: z.array(z.object({ text })).optional() });
const Delta = z.object({
  content: z.union([text, z.array(ContentPart)]).optional(),
  refusal: text,
  reasoning: text,
  reasoning_content: text,
  reasoning_details: z.array(Detail).nullish(),
  tool_calls: z.array(CallPiece).nullish(),
});
const Choice = z.object({ delta: Delta.nullish(), finish_reason: text, usage: Usage.nullish() });
const Event = z.object({ choices: z.array(Choice).nullish(), usage: Usage.nullish(), error: z.unknown().optional() });
/** It checks every delta. Compiling takes a while, so the first request does not wait for it. */
let CompiledEvent: typeof Event | undefined;

/**
 * What OpenRouter, and gateways that copy its fields, charged. With the user's own key behind it, that is only a fee,
 * and the model's maker bills the rest. Other servers have a `cost` too, in units of their own.
 */
function billOf({ cost, is_byok, cost_details }: z.infer<typeof Usage>): number | undefined {
  if (cost === undefined || (is_byok === undefined && !cost_details)) return undefined;
  if (!is_byok) return cost;
  const upstream = cost_details?.upstream_inference_cost;
  return upstream ? cost + upstream : undefined;
}

function spent(usage: z.infer<typeof Usage>): Chunk {
  const prompt = usage.prompt_tokens ?? 0;
  // Gemini and xAI count reasoning only in the total.
  const output = Math.max(usage.completion_tokens ?? 0, (usage.total_tokens ?? 0) - prompt);
  const cached_tokens =
    usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens;
  return { ...usageOf(prompt, output, { ...usage.prompt_tokens_details, cached_tokens }), costUsd: billOf(usage) };
}

function pieceOf({ index, id, function: fn, extra_content }: z.infer<typeof CallPiece>): Chunk {
  const args = fn?.arguments ?? undefined;
  return {
    type: "tool_call_partial",
    index: index ?? undefined,
    id: id || undefined,
    name: fn?.name || undefined,
    arguments: typeof args === "object" ? JSON.stringify(args) : args,
    echo: extra_content ? { extra_content } : undefined,
  };
}

/** A signature covers a whole block, so its fragments are put together again. */
function addDetail(details: Detail[], next: Detail): void {
  const last = details.at(-1);
  const field = next.type === "reasoning.summary" ? "summary" : "text";
  const isWhole = next.type === "reasoning.encrypted" || last?.signature;
  if (!last || isWhole || last.type !== next.type || last.index !== next.index) {
    details.push(next);
    return;
  }
  const present = Object.entries(next).filter(([, value]) => value);
  Object.assign(last, Object.fromEntries(present), { [field]: (last[field] ?? "") + (next[field] ?? "") });
}

const isUnsigned = ({ type, format, signature }: Detail) =>
  type === "reasoning.text" && format?.startsWith("anthropic") && !signature;

export function createDecoder(quirks: ChatQuirks): Decoder {
  const details: Detail[] = [];
  /** The field that the open block of reasoning came in. */
  let openField: string | undefined;
  let refusal = "";
  let ended = false;
  let endsInUsage = false;
  let chunks: Chunk[] = [];

  function think(field: string, text: string | null | undefined) {
    if (!text) return;
    openField = field;
    chunks.push({ type: "reasoning", text });
  }

  function closeReasoning() {
    if (openField) chunks.push({ type: "reasoning", text: "", echo: { field: openField } });
    openField = undefined;
  }

  function say(chunk: Chunk) {
    closeReasoning();
    chunks.push(chunk);
  }

  function readDelta(delta: z.infer<typeof Delta>) {
    const { content, reasoning, reasoning_content } = delta;
    const fragments = delta.reasoning_details ?? [];
    if (reasoning_content) think("reasoning_content", reasoning_content);
    else think("reasoning", reasoning || fragments.map((detail) => detail.text ?? detail.summary).join(""));
    for (const fragment of fragments) addDetail(details, fragment);
    for (const part of Array.isArray(content) ? content : [{ text: content }]) {
      for (const thought of part.thinking ?? []) think("content", thought.text);
      if (part.text) say({ type: "text", text: part.text });
    }
    for (const piece of delta.tool_calls ?? []) say(pieceOf(piece));
    refusal += delta.refusal ?? "";
  }

  function end(reason: string) {
    ended = true;
    // Some servers never sign Claude's reasoning. At the output limit, though, a signature may have been cut off.
    const sendable =
      quirks.needsSignatures || reason === "length" ? details.filter((detail) => !isUnsigned(detail)) : details;
    // Details may arrive after the text or the calls that they sign, so only now are they whole.
    if (details.length > 0) say({ type: "reasoning", text: "", echo: { details: sendable } });
    say(refusal ? endOf("refusal", refusal) : endOf(reason));
  }

  return (event) => {
    chunks = [];
    if (event === DONE) {
      // Snowflake gives no reason for the end. Only a whole reply is followed by its usage.
      if (endsInUsage && !ended) end("stop");
      return chunks;
    }
    CompiledEvent ??= z.compile(Event);
    const { choices, error, usage } = CompiledEvent.parse(event);
    if (error) return [failed(failureIn(event))];
    const choice = choices?.[0];
    const counted = usage ?? choice?.usage;
    if (choice?.delta) readDelta(choice.delta);
    endsInUsage = Boolean(counted) && chunks.length === 0;
    if (counted) chunks.push(spent(counted));
    if (choice?.finish_reason && !ended) end(choice.finish_reason);
    return chunks;
  };
}
