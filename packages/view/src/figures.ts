import type { Tokens } from "@troupe/protocol";

export function duration(ms: number): string {
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export function compact(n: number): string {
  if (n < 1000) return `${n}`;
  return n < 999_950 ? `${(n / 1000).toFixed(1)}k` : `${(n / 1_000_000).toFixed(2)}M`;
}

export const dollars = (usd: number | null): string =>
  usd === null ? "unknown" : `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;

export const sentTokens = (tokens: Tokens): number =>
  tokens.inputTokens + tokens.cacheReadTokens + tokens.cacheWriteTokens;

/** The percentage of what was sent that the provider read from its cache. */
export const cacheHitRate = (tokens: Tokens): number =>
  Math.floor((100 * tokens.cacheReadTokens) / Math.max(sentTokens(tokens), 1));
