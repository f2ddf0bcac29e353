import type { Chunk } from "@troupe/protocol";
import * as z from "zod";

export const count = z.number().nullish();
export const CacheDetails = z.object({ cached_tokens: count, cache_write_tokens: count }).nullish();

/** OpenAI counts cached tokens as part of the prompt, and our counts are disjoint. */
export function usageOf(
  promptTokens: number,
  outputTokens: number,
  cache: z.infer<typeof CacheDetails>,
): Extract<Chunk, { type: "usage" }> {
  const cacheReadTokens = cache?.cached_tokens ?? 0;
  const cacheWriteTokens = cache?.cache_write_tokens ?? 0;
  const inputTokens = Math.max(0, promptTokens - cacheReadTokens - cacheWriteTokens);
  return { type: "usage", tokens: { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } };
}
