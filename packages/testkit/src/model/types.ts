import type { IncomingHttpHeaders } from "node:http";

export type WireProtocol = "anthropic" | "responses" | "chat";

/** One thing said in a conversation, whichever protocol carried it. */
export type Item = { role: "user" | "assistant" } & (
  | { type: "text" | "reasoning"; text: string }
  | { type: "image"; url: string }
  | { type: "call"; id: string; name: string; args: Record<string, unknown> }
  | { type: "result"; id: string; text: string; isError: boolean }
);

export interface Conversation {
  system: string;
  tools: { name: string; description: string; parameters: Record<string, unknown> }[];
  items: Item[];
}

/** Neighbours of one role are joined, so messages alternate in every protocol. */
export interface SeenMessage {
  role: "user" | "assistant";
  /** With the environment details, which are taken out of the last result if they came in it. */
  text: string;
  reasoning: string[];
  /** As data URLs, those of results included. */
  images: string[];
  calls: { id: string; name: string; args: Record<string, unknown> }[];
  /** Only Anthropic's protocol can say `isError`. */
  results: { id: string; text: string; isError: boolean }[];
}

export interface RawRequest {
  path: string;
  headers: IncomingHttpHeaders;
  raw: string;
  body: Record<string, unknown>;
}

export interface SeenRequest extends RawRequest, Omit<Conversation, "items"> {
  protocol: WireProtocol;
  model: string;
  messages: SeenMessage[];
  /** How many replies the conversation already holds. */
  turn: number;
  /** The text of the first message. */
  prompt: string;
  /** The text of each result in the last message. */
  results: string[];
  receivedAt: number;
  /** Becomes true if the connection closes before the reply is whole. */
  aborted: boolean;
}

export interface ScriptedCall {
  name: string;
  /** A string is sent as it is, so it can be malformed. */
  args: Record<string, unknown> | string;
  id?: string;
}

export type ReplyBlock =
  | { type: "text" | "reasoning"; text: string }
  /** Reasoning that the provider hides. Chat Completions has none. */
  | { type: "redacted" }
  | ({ type: "call" } & ScriptedCall);

export interface Tokens {
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
}

/** An object is sent as one event, named after its `type`; a string is written to the stream as it is. */
export type Frame = Record<string, unknown> | string;

export interface Reply {
  reasoning?: string;
  text?: string;
  calls?: ScriptedCall[];
  /** In place of the three above, when their order matters. */
  blocks?: ReplyBlock[];
  /** Disjoint counts. By default a token is four characters, and nothing is cached. */
  usage?: Partial<Tokens>;
  /** `length` is the output limit. */
  stop?: "length" | "refusal";
  /** Characters in a delta; 24 by default. */
  deltaSize?: number;
  /** Before the response starts. */
  delayMs?: number;
  frameDelayMs?: number;
  /** Sends this many frames (or all but this many, if negative), then resets, goes silent or ends cleanly. */
  cut?: { after: number; how: "drop" | "stall" | "end" };
  /** In place of the frames that the content would give. */
  frames?: Frame[];
  error?: { status: number; message?: string; code?: string; headers?: Record<string, string>; body?: unknown };
}

export type Script = (request: SeenRequest) => Reply | Promise<Reply>;

export type AnswerBlock =
  Exclude<ReplyBlock, { type: "call" }> | { type: "call"; id: string; name: string; json: string };

/** A reply with every default filled in. */
export interface Answer {
  id: string;
  model: string;
  blocks: AnswerBlock[];
  tokens: Tokens;
  stop: Reply["stop"];
  deltasOf(text: string): string[];
}

export interface Dialect {
  /** Throws for what the real service answers with a 400. */
  read(body: unknown, model: string): Conversation;
  frames(answer: Answer): Frame[];
}
