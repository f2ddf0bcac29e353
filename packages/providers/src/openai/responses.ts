import type { Block, CallResult, Message, ModelRequest, Part } from "@troupe/protocol";
import type {
  FunctionTool,
  ResponseCreateParamsStreaming,
  ResponseInputItem,
} from "openai/resources/responses/responses";
import type { ServedModel } from "../adjust.ts";
import { type Connection, streamOptions } from "../connection.ts";
import type { Endpoint } from "../endpoint.ts";
import {
  bodyWith,
  createHistory,
  createToolList,
  dataUrlOf,
  encoded,
  legalId,
  toJson,
  withoutTrailing,
} from "../history.ts";
import { bodyOf } from "../http.ts";
import { Client } from "./client.ts";
import { createDecoder } from "./responses-events.ts";

/** These refuse any field about reasoning. Under another name, their refusal tells. */
const MODELS_WITHOUT_REASONING = /^(gpt-[34]|chatgpt)/;

const idOf = (id: string) => legalId(id, /^[\w-]{1,64}$/);

const partOf = (part: Part) =>
  part.type === "text"
    ? ({ type: "input_text", text: part.text } as const)
    : ({ type: "input_image", image_url: dataUrlOf(part), detail: "auto" } as const);

const resultOf = ({ callId, text, images }: CallResult): ResponseInputItem => ({
  type: "function_call_output",
  call_id: idOf(callId),
  output: images.length > 0 ? [{ type: "input_text", text }, ...images.map(partOf)] : text,
});

/** An item's id ties it to the reasoning before it, and is refused without that reasoning. */
function itemOf(block: Block, withIds: boolean): object {
  const id = withIds ? block.echo?.id : undefined;
  switch (block.type) {
    case "reasoning":
      return { type: "reasoning", ...block.echo };
    case "call": {
      const call = { call_id: idOf(block.id), name: block.name, arguments: toJson(block.args) };
      return { type: "function_call", id, ...call, status: "completed" };
    }
    case "text": {
      const message = { type: "message", role: "assistant", phase: block.echo?.phase };
      if (!id) return { ...message, content: block.text };
      return {
        ...message,
        id,
        status: "completed",
        content: [{ type: "output_text", text: block.text, annotations: [] }],
      };
    }
  }
}

/** A reply's last block holds, by item id, any encrypted reasoning that came only with the final event. */
function withLateReasoning(blocks: Block[]): Block[] {
  const late = blocks.at(-1)?.echo?.late as Record<string, string> | undefined;
  return blocks.map((block) => {
    const encrypted_content = late?.[String(block.echo?.id)];
    return encrypted_content ? { ...block, echo: { ...block.echo, encrypted_content } } : block;
  });
}

function itemsOf(message: Message): object[] {
  if (message.role === "user") {
    const content = message.parts.map(partOf);
    return [...message.results.map(resultOf), ...(content.length > 0 ? [{ role: "user", content }] : [])];
  }
  const isReasoning = (block: Block) => block.type === "reasoning";
  const sendable = withLateReasoning(message.blocks).filter(
    (block) => !isReasoning(block) || block.echo?.encrypted_content,
  );
  const blocks = withoutTrailing(sendable, isReasoning);
  const withIds = blocks.some(isReasoning);
  return blocks.map((block) => itemOf(block, withIds));
}

function fieldsOf(model: ServedModel, { system, cacheKey }: ModelRequest): ResponseCreateParamsStreaming {
  const { reasoningEffort: effort, refuses } = model;
  const reasons = !MODELS_WITHOUT_REASONING.test(model.model) && !refuses?.encryptedReasoning;
  // Without a summary, a model that thinks for minutes shows nothing.
  const summary = reasons && !refuses?.summary ? "auto" : undefined;
  return {
    model: model.model,
    stream: true,
    store: false,
    max_output_tokens: model.maxTokens,
    temperature: model.temperature,
    prompt_cache_key: legalId(cacheKey, /^.{1,64}$/),
    ...(reasons && { include: ["reasoning.encrypted_content"] }),
    ...((effort || summary) && { reasoning: { effort, summary } }),
    instructions: system,
  };
}

// Strict mode would make every optional parameter required.
const toolList = createToolList(
  ({ name, description, parameters }): FunctionTool => ({
    type: "function",
    name,
    description,
    parameters,
    strict: false,
  }),
);

export function connect(endpoint: Endpoint, model: ServedModel): Connection {
  const client = new Client(endpoint);
  const history = createHistory(model, (message) => itemsOf(message).map(encoded));
  return {
    send(request, signal) {
      const body = bodyWith(fieldsOf(model, request), {
        tools: toolList(request.tools),
        input: history(request.messages).flat(),
      });
      return client.post("/responses", streamOptions(body, signal)).asResponse().then(bodyOf);
    },
    createDecoder,
  };
}
