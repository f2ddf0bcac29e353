import type { Chunk } from "@troupe/protocol";
import * as z from "zod";
import type { Decoder } from "../connection.ts";
import { endOf, failed, failureIn } from "../failure.ts";
import { CacheDetails, count, usageOf } from "./usage.ts";

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? undefined);
const Parts = z.array(z.looseObject({ text: z.string().optional(), refusal: z.string().optional() })).nullish();

const Event = z.object({ type: z.string().default("error") });
const Delta = z.object({ output_index: z.number(), delta: z.string() });
const SummaryPart = z.object({ summary_index: z.number() });
const ItemEvent = z.object({
  output_index: z.number(),
  item: z.object({
    type: z.string(),
    id: text,
    call_id: text,
    name: text,
    // The items of the server's own tools have an object here.
    arguments: text.catch(undefined),
    phase: text,
    encrypted_content: text,
    summary: Parts,
    content: Parts,
  }),
});
const Final = z.object({
  response: z.object({
    error: z.unknown().optional(),
    output: z.array(z.object({ id: text, encrypted_content: text })).catch([]),
    incomplete_details: z.object({ reason: text }).nullish(),
    usage: z.object({ input_tokens: count, output_tokens: count, input_tokens_details: CacheDetails }).nullish(),
  }),
});

const joined = (parts: z.infer<typeof Parts>) => parts?.map((part) => part.text ?? "").join("") ?? "";

const headOf = (index: number, { id, call_id, name }: z.infer<typeof ItemEvent>["item"]) =>
  ({ type: "tool_call_partial", index, id: call_id, name, echo: { id } }) as const;

/** Some servers send an item whole, with no deltas: then its content is still to be told. */
function closingOf({ output_index: index, item }: z.infer<typeof ItemEvent>, streamed: boolean): Chunk[] {
  const { id, phase, summary, encrypted_content } = item;
  switch (item.type) {
    case "reasoning": {
      const echo = { id, summary: summary ?? [], encrypted_content };
      return [{ type: "reasoning", text: streamed ? "" : joined(summary), echo }];
    }
    case "message":
      return [{ type: "text", text: streamed ? "" : joined(item.content), echo: { id, phase } }];
    case "function_call":
      return streamed ? [] : [{ ...headOf(index, item), arguments: item.arguments }];
    default:
      return [];
  }
}

function finalOf(type: string, { response }: z.infer<typeof Final>, refusal: string | undefined): Chunk[] {
  const { usage, error, incomplete_details } = response;
  const spent = usage ? [usageOf(usage.input_tokens ?? 0, usage.output_tokens ?? 0, usage.input_tokens_details)] : [];
  if (type === "response.failed") return [...spent, error ? failed(failureIn(error)) : endOf("failed")];
  if (refusal) return [...spent, endOf("refusal", refusal)];
  if (type === "response.completed") return [...spent, endOf("stop")];
  return [...spent, endOf(incomplete_details?.reason === "content_filter" ? "content_filter" : "length")];
}

/** Azure may send an item's encrypted reasoning only with the final event. */
function lateReasoningOf({ response }: z.infer<typeof Final>, missing: ReadonlySet<string | undefined>): Chunk[] {
  const items = response.output.filter(({ id, encrypted_content }) => encrypted_content && missing.has(id));
  const late = Object.fromEntries(items.map(({ id, encrypted_content }) => [id, encrypted_content]));
  return items.length > 0 ? [{ type: "reasoning", text: "", echo: { late } }] : [];
}

export function createDecoder(): Decoder {
  const streamed = new Set<number>();
  const unencrypted = new Set<string | undefined>();
  let refusal: string | undefined;

  function deltaOf(event: unknown) {
    const parsed = Delta.parse(event);
    if (parsed.delta) streamed.add(parsed.output_index);
    return parsed;
  }

  return (event) => {
    const { type } = Event.parse(event);
    switch (type) {
      case "response.function_call_arguments.delta": {
        const { output_index: index, delta } = deltaOf(event);
        return [{ type: "tool_call_partial", index, arguments: delta }];
      }
      case "response.output_text.delta":
        return [{ type: "text", text: deltaOf(event).delta }];
      case "response.reasoning_summary_text.delta":
      case "response.reasoning_text.delta":
        return [{ type: "reasoning", text: deltaOf(event).delta }];
      case "response.reasoning_summary_part.added":
        return SummaryPart.parse(event).summary_index > 0 ? [{ type: "reasoning", text: "\n\n" }] : [];
      case "response.output_item.added": {
        const { output_index: index, item } = ItemEvent.parse(event);
        return item.type === "function_call" ? [headOf(index, item)] : [];
      }
      case "response.output_item.done": {
        const done = ItemEvent.parse(event);
        refusal ??= done.item.content?.find((part) => part.refusal)?.refusal;
        if (done.item.type === "reasoning" && !done.item.encrypted_content) unencrypted.add(done.item.id);
        return closingOf(done, streamed.has(done.output_index));
      }
      case "response.completed":
      case "response.incomplete":
      case "response.failed": {
        const final = Final.parse(event);
        return [...lateReasoningOf(final, unencrypted), ...finalOf(type, final, refusal)];
      }
      case "error":
        return [failed(failureIn(event))];
      default:
        return [];
    }
  };
}
