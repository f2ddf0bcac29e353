import type { Observable } from "rxjs";
import * as z from "zod";
import type { Echo, Message } from "./conversation.ts";
import type { Tokens } from "./usage.ts";

export const ReasoningEffort = z.enum(["none", "minimal", "low", "medium", "high", "xhigh", "max"]);
export type ReasoningEffort = z.infer<typeof ReasoningEffort>;

/** All that is needed to reach the same model again. It is journalled, so it never holds a key. */
export const ModelChoice = z.object({
  provider: z.string(),
  model: z.string(),
  baseUrl: z.string().optional(),
  /** The name of the variable that holds the key, if not the provider's usual one. */
  apiKeyEnv: z.string().optional(),
  reasoningEffort: ReasoningEffort.optional(),
  temperature: z.number().min(0).max(2).optional(),
  contextWindow: z.int().positive().optional(),
});
export type ModelChoice = z.infer<typeof ModelChoice>;

/** The model of a task that ran elsewhere. On its first resume it gets one, as a new task would. */
export const IMPORTED_MODEL: Readonly<ModelChoice> = { provider: "imported", model: "imported" };

const usdPerMillionTokens = z.number().nonnegative();

/** A row of the catalogue. Config may add rows, and override fields of ours. */
export const ModelInfo = z.object({
  contextWindow: z.int().positive().optional(),
  maxOutputTokens: z.int().positive().optional(),
  price: z
    .object({
      input: usdPerMillionTokens,
      output: usdPerMillionTokens,
      cacheRead: usdPerMillionTokens.optional(),
      cacheWrite: usdPerMillionTokens.optional(),
    })
    .describe("US dollars for a million tokens")
    .optional(),
});
export type ModelInfo = z.infer<typeof ModelInfo>;

export const ToolSpec = z.object({
  name: z.string(),
  description: z.string(),
  /** A JSON Schema of type `object`. */
  parameters: z.record(z.string(), z.unknown()),
});
export type ToolSpec = z.infer<typeof ToolSpec>;

export interface ModelRequest {
  model: ModelChoice;
  system: string;
  tools: readonly ToolSpec[];
  messages: readonly Message[];
  /** The same for requests that share a prefix, for providers that route by it. */
  cacheKey: string;
}

/** What a request gave up because its server had refused it. With these it can be encoded again as it was sent. */
export const Adjustments = z.object({
  refuses: z.record(z.string(), z.literal(true)).optional(),
  maxTokens: z.int().optional(),
  reasoningEffort: ReasoningEffort.optional(),
});
export type Adjustments = z.infer<typeof Adjustments>;

/** A request as HTTP carries it, with a name in brackets in place of each secret. */
export interface WireRequest {
  method: string;
  url: string;
  headers: Record<string, string>;
  body: string;
}

export const Failure = z.object({
  kind: z.enum([
    /** Worth another try: a 5xx, a dropped connection, a stall. */
    "transient",
    /** Worth another try, and every task on that provider should slow down. */
    "rate_limited",
    /** No task can go on until a person acts: a bad key, no credit. */
    "outage",
    "context_overflow",
    /** The provider no longer accepts reasoning that it signed earlier. */
    "stale_reasoning",
    /** The provider refuses an image in the conversation, or takes none, or no more. */
    "refused_image",
    /** The provider refuses this request, and would again. */
    "refused",
  ]),
  /** In the provider's words, where it gave any. */
  message: z.string(),
  retryAfterMs: z.number().optional(),
  /** The request was sound, and the model or a filter on its reply would not answer it. */
  byModel: z.boolean().optional(),
  /** If the provider refused the key, or the lack of one: the variable that is to hold it. */
  keyVariable: z.string().optional(),
  /** The model's window, if an overflow names it. */
  contextWindow: z.int().positive().optional(),
});
export type Failure = z.infer<typeof Failure>;

export const StopReason = z.enum(["stop", "length"]);
export type StopReason = z.infer<typeof StopReason>;

export type Chunk =
  /** Continues the open block of its type, or starts one. A chunk with an `echo` is the last of its block. */
  | { type: "text" | "reasoning"; text: string; echo?: Echo }
  /** A piece of a call, as loose as Chat Completions servers send them. The stream parser puts calls together. */
  | { type: "tool_call_partial"; index?: number; id?: string; name?: string; arguments?: string; echo?: Echo }
  | { type: "tool_call"; id: string; name: string; arguments: string; echo?: Echo }
  /** Totals so far; the last one counts. `costUsd` is the provider's own bill, which wins over any price. */
  | { type: "usage"; tokens: Tokens; costUsd?: number }
  /** The server shows that it is still at work, with nothing to show yet. */
  | { type: "alive" }
  /** The provider's final event. A stream that completes without one has failed. */
  | { type: "finish"; reason: StopReason }
  | { type: "failure"; failure: Failure };

export interface Provider {
  /** Sends one request, with no retry. Failure is a chunk, and unsubscribing aborts the request. */
  stream(request: ModelRequest): Observable<Chunk>;
}
