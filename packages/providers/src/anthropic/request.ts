import type { Anthropic } from "@anthropic-ai/sdk";
import type { Block, CallResult, Message, ModelRequest, Part } from "@troupe/protocol";
import type { ServedModel } from "../adjust.ts";
import { bodyWith, createHistory, createToolList, encoded, legalId, toJson, withoutTrailing } from "../history.ts";

const CACHE_MARK = { cache_control: { type: "ephemeral" } } as const;
const THINKING_BUDGETS = { minimal: 1024, low: 4096, medium: 10_000, high: 20_000, xhigh: 32_000, max: 48_000 };

const idOf = (id: string) => legalId(id, /^[\w-]{1,64}$/);

const partOf = (part: Part): Anthropic.TextBlockParam | Anthropic.ImageBlockParam =>
  part.type === "text"
    ? { type: "text", text: part.text }
    : { type: "image", source: { type: "base64", media_type: part.mediaType, data: part.base64 } };

function resultOf({ callId, text, images, isError }: CallResult): Anthropic.ToolResultBlockParam {
  // A result that is marked as an error may hold only text, so one with an image says it in words.
  const inWords = isError && images.length > 0;
  return {
    type: "tool_result",
    tool_use_id: idOf(callId),
    content: [{ type: "text", text: inWords ? `The call failed.\n${text}` : text }, ...images.map(partOf)],
    is_error: (isError && !inWords) || undefined,
  };
}

function blockOf(block: Block): Anthropic.ContentBlockParam[] {
  if (block.type === "text") return [{ type: "text", text: block.text }];
  if (block.type === "call") return [{ type: "tool_use", id: idOf(block.id), name: block.name, input: block.args }];
  const { signature, redacted } = block.echo ?? {};
  if (typeof redacted === "string") return [{ type: "redacted_thinking", data: redacted }];
  return typeof signature === "string" ? [{ type: "thinking", thinking: block.text, signature }] : [];
}

/** Empty if nothing of the message can be sent. */
function jsonOf(message: Message): Buffer {
  const content =
    message.role === "user"
      ? [...message.results.map(resultOf), ...message.parts.map(partOf)]
      : withoutTrailing(message.blocks.flatMap(blockOf), ({ type }) => type.endsWith("thinking"));
  return content.length > 0 ? encoded({ role: message.role, content }) : Buffer.alloc(0);
}

/** Puts a cache mark on the last block of a message, whose JSON ends with `}]}`. */
const marked = (json: Buffer) =>
  Buffer.concat([json.subarray(0, -3), Buffer.from(`,${toJson(CACHE_MARK).slice(1)}]}`)]);

/**
 * From Claude 5 on, thinking holds only for the prompt and history that it was written under. A switch of mode or a
 * summary changes those, and the request is refused unless it lets the API drop that thinking.
 */
const DROP_STALE_THINKING = { block_binding: { prefix_mismatch_behavior: "drop_block" } } as const;
const BINDING_BETA = "thinking-binding-controls-2026-08-01";

const bindsThinking = ({ model, refuses }: ServedModel): boolean =>
  Number(/claude-[a-z]+-(\d+)/.exec(model)?.[1]) >= 5 && !refuses?.blockBinding;

export const headersOf = (model: ServedModel): Record<string, string> =>
  bindsThinking(model) ? { "anthropic-beta": BINDING_BETA } : {};

function thinkingOf(model: ServedModel): Pick<Anthropic.MessageCreateParams, "thinking" | "output_config"> {
  const { thinking: style, reasoningEffort: effort, maxTokens = 0 } = model;
  if (effort === "none" && style !== "always") return { thinking: { type: "disabled" } };
  const thinking = {
    type: "adaptive",
    display: "summarized",
    ...(bindsThinking(model) && DROP_STALE_THINKING),
  } as const;
  if (!effort) return style === "adaptive" || style === "always" ? { thinking } : {};
  if (style === "budget" && effort !== "none") {
    const budget_tokens = Math.min(THINKING_BUDGETS[effort], Math.floor(maxTokens * 0.75));
    return budget_tokens < THINKING_BUDGETS.minimal ? {} : { thinking: { type: "enabled", budget_tokens } };
  }
  return { thinking, output_config: { effort: effort === "none" || effort === "minimal" ? "low" : effort } };
}

export function createEncoder(model: ServedModel): (request: ModelRequest) => Buffer {
  const history = createHistory(model, jsonOf);
  // Without this a large call arrives all at once, after a silence that looks like a stall.
  const eager_input_streaming = (model.model.includes("claude") && !model.refuses?.eagerInput) || undefined;
  const toolList = createToolList(({ name, description, parameters }) => ({
    name,
    description,
    input_schema: parameters,
    eager_input_streaming,
  }));

  return ({ system, tools, messages }) => {
    // One mark writes this request to the cache. The other is where the last request wrote, however far back.
    const previousEnd = messages.findLastIndex(({ role }) => role === "assistant") - 1;
    const items = history(messages)
      .map((json, index) => {
        const isMarked = index === messages.length - 1 || index === previousEnd;
        return json.length > 0 && isMarked ? marked(json) : json;
      })
      .filter((json) => json.length > 0);
    const fields = {
      model: model.model,
      max_tokens: model.maxTokens,
      temperature: model.temperature,
      stream: true,
      ...thinkingOf(model),
      ...(system.trim() && { system: [{ type: "text", text: system, ...CACHE_MARK }] }),
    };
    return bodyWith(fields, { tools: toolList(tools), messages: items });
  };
}
