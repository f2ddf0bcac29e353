import type { Readable } from "node:stream";
import type { Chunk, ModelRequest } from "@troupe/protocol";

/** Stands for the line `[DONE]`, which is no JSON. */
export const DONE = Symbol("[DONE]");

/** Turns the events of one reply into chunks. */
export type Decoder = (event: unknown) => Chunk[];

/** One model at one endpoint. */
export interface Connection {
  /** Gives the body of the response. */
  send(request: ModelRequest, signal: AbortSignal): Promise<Readable>;
  createDecoder(): Decoder;
  /** The stream goes on after `finish`, until `[DONE]`, which the decoder gets too. */
  usageFollowsFinish?: true;
}

/** Each SDK adds the headers that a variable of the process lists, unless its `defaultHeaders` name them too. */
export function overrideHeadersIn<Value>(variable: string, value: Value): Record<string, Value> {
  const names = process.env[variable]?.match(/^[^:\n]+(?=:)/gm) ?? [];
  return Object.fromEntries(names.map((name) => [name.trim(), value]));
}

/** The options of an SDK's `post` for a body that is JSON already. Silence is for the caller's watchdog to judge. */
export const streamOptions = (body: Buffer | string, signal: AbortSignal, headers: Record<string, string> = {}) => ({
  body,
  signal,
  stream: true,
  timeout: 2 ** 31 - 1,
  headers: { "content-type": "application/json", ...headers },
});
