import { type Attributes, SpanKind } from "@opentelemetry/api";
import {
  type CallState,
  type EventOf,
  firstChars,
  type ModelChoice,
  type TaskState,
  totalTokens,
  type Usage,
} from "@troupe/protocol";
import type { Description } from "./span.ts";

/** Where the conventions have a name for a provider that is not Troupe's. */
const PROVIDER_NAMES = new Map([
  ["azure", "azure.ai.openai"],
  ["bedrock", "aws.bedrock"],
  ["gemini", "gcp.gemini"],
  ["mistral", "mistral_ai"],
  ["moonshot", "moonshot_ai"],
  ["vertex", "gcp.vertex_ai"],
  ["xai", "x_ai"],
]);

/** A model can make up a name of any length. */
const MAX_TOOL_NAME_CHARS = 64;

const taskAttributes = ({ id, mode }: TaskState): Attributes => ({
  "gen_ai.agent.name": mode,
  "gen_ai.conversation.id": id,
});

const modelAttributes = ({ provider, model }: ModelChoice): Attributes => ({
  "gen_ai.provider.name": PROVIDER_NAMES.get(provider) ?? provider,
  "gen_ai.request.model": model,
});

function serverAttributes({ baseUrl = "" }: ModelChoice): Attributes {
  if (!URL.canParse(baseUrl)) return {};
  const { hostname, port, protocol } = new URL(baseUrl);
  return { "server.address": hostname, "server.port": Number(port) || (protocol === "https:" ? 443 : 80) };
}

const operation = (name: string, subject: string, kind: SpanKind, attributes: Attributes): Description => ({
  name: `${name} ${subject}`,
  kind,
  attributes: { "gen_ai.operation.name": name, ...attributes },
});

export const invokeAgent = (task: TaskState, status: string): Description =>
  operation("invoke_agent", task.mode, SpanKind.INTERNAL, {
    ...taskAttributes(task),
    ...modelAttributes(task.model),
    "troupe.status": status,
  });

export const chat = (task: TaskState, model: ModelChoice, usage: Usage, finishReason: string): Description =>
  operation("chat", model.model, SpanKind.CLIENT, {
    ...taskAttributes(task),
    ...modelAttributes(model),
    ...serverAttributes(model),
    "gen_ai.request.stream": true,
    "gen_ai.request.reasoning.level": model.reasoningEffort,
    "gen_ai.conversation.compacted": task.summary ? true : undefined,
    "gen_ai.response.finish_reasons": [finishReason],
    // Troupe's counts are disjoint. Here the input includes what the cache served and took.
    "gen_ai.usage.input_tokens": totalTokens(usage) - usage.outputTokens,
    "gen_ai.usage.output_tokens": usage.outputTokens,
    "gen_ai.usage.cache_read.input_tokens": usage.cacheReadTokens || undefined,
    "gen_ai.usage.cache_write.input_tokens": usage.cacheWriteTokens || undefined,
    "troupe.cost_usd": usage.costUsd ?? undefined,
  });

export const finishReasonOf = ({ blocks, stop }: EventOf<"reply.received">): string =>
  stop === "stop" && blocks.some(({ type }) => type === "call") ? "tool_call" : stop;

export function executeTool(task: TaskState, { call, outcome }: CallState): Description {
  const name = firstChars(call.name, MAX_TOOL_NAME_CHARS);
  return operation("execute_tool", name, SpanKind.INTERNAL, {
    ...taskAttributes(task),
    "gen_ai.tool.name": name,
    "gen_ai.tool.type": "function",
    "gen_ai.tool.call.id": call.id,
    "troupe.status": outcome?.status ?? "suspended",
    "troupe.worker.id": outcome?.worker,
  });
}
