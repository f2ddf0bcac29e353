import { type Chunk, type Echo, NO_TOKENS, type Tokens } from "@troupe/protocol";
import * as z from "zod";
import type { Decoder } from "../connection.ts";
import { endOf, failed, failureIn } from "../failure.ts";

const text = z.string().optional();
const count = z.number().nullish();

const Usage = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
});
const Event = z.object({ type: text });
const MessageStart = z.object({ message: z.object({ usage: Usage.nullish() }) });
const MessageDelta = z.object({
  delta: z.object({ stop_reason: text.nullable(), stop_details: z.object({ explanation: text.nullable() }).nullish() }),
  usage: Usage.nullish(),
});
const Content = z.object({ type: z.string(), text, thinking: text, signature: text, partial_json: text });
const BlockStart = z.object({ index: z.number(), content_block: Content.extend({ id: text, name: text, data: text }) });
const BlockDelta = z.object({ index: z.number(), delta: Content });

export function createDecoder(): Decoder {
  let tokens: Tokens = NO_TOKENS;
  let end = endOf("end_turn");
  let open: z.infer<typeof BlockStart>["content_block"] | undefined;
  let signature = "";
  /** A tool that the server runs itself streams its input just as a call does. */
  const calls = new Set<number>();

  function usageOf(usage: z.infer<typeof Usage> | null | undefined): Chunk[] {
    tokens = {
      inputTokens: usage?.input_tokens ?? tokens.inputTokens,
      outputTokens: usage?.output_tokens ?? tokens.outputTokens,
      cacheReadTokens: usage?.cache_read_input_tokens ?? tokens.cacheReadTokens,
      cacheWriteTokens: usage?.cache_creation_input_tokens ?? tokens.cacheWriteTokens,
    };
    return [{ type: "usage", tokens }];
  }

  function contentOf(index: number, content: z.infer<typeof Content>): Chunk[] {
    signature += content.signature ?? "";
    if (content.partial_json && calls.has(index)) {
      return [{ type: "tool_call_partial", index, arguments: content.partial_json }];
    }
    if (content.text) return [{ type: "text", text: content.text }];
    return content.thinking ? [{ type: "reasoning", text: content.thinking }] : [];
  }

  function echoOfOpenBlock(): Echo | undefined {
    if (open?.type === "redacted_thinking") return { redacted: open.data };
    if (open?.type === "thinking") return signature ? { signature } : {};
    return undefined;
  }

  return (event) => {
    switch (Event.parse(event).type) {
      case "content_block_delta": {
        const { index, delta } = BlockDelta.parse(event);
        return contentOf(index, delta);
      }
      case "content_block_start": {
        const { index, content_block: block } = BlockStart.parse(event);
        [open, signature] = [block, ""];
        if (block.type !== "tool_use") return contentOf(index, block);
        calls.add(index);
        return [{ type: "tool_call_partial", index, id: block.id, name: block.name }];
      }
      case "content_block_stop": {
        const echo = echoOfOpenBlock();
        return echo ? [{ type: "reasoning", text: "", echo }] : [];
      }
      case "message_start":
        return usageOf(MessageStart.parse(event).message.usage);
      case "message_delta": {
        const { delta, usage } = MessageDelta.parse(event);
        if (delta.stop_reason) end = endOf(delta.stop_reason, delta.stop_details?.explanation);
        return usageOf(usage);
      }
      case "message_stop":
        return [end];
      case "error":
        return [failed(failureIn(event))];
      default:
        return [];
    }
  };
}
