import type { Usage } from "@troupe/protocol";
import { categoryOf, type RowCategory, type StoredRow, spendingOf } from "./row.ts";

/** Sums over a batch's rows, by `measure model`. All are whole numbers, so that they can be kept up by increments. */
export type Tally = Record<string, number>;

const NANO = 1e9;

export interface Figures {
  counts: Record<RowCategory | "total" | "applied" | "conflict" | "unchanged", number>;
  /** Of every task that has run, over all retries. */
  usage: Usage;
  /** The mean time of a row that has succeeded or failed. */
  meanMs: number | null;
}

function shareOf(row: StoredRow | undefined): Tally {
  if (!row) return {};
  const share: Tally = {};
  function add(model: string | undefined, measures: Record<string, number>): void {
    for (const [measure, n] of Object.entries(measures)) {
      const key = `${measure} ${model ?? ""}`;
      share[key] = (share[key] ?? 0) + Math.round(n);
    }
  }
  // What was spent counts even if its task has been replaced, or its row has left the table.
  for (const { model, usage } of spendingOf(row)) {
    const { costUsd, ...counts } = usage;
    add(model, { ...counts, ...(costUsd === null ? { unpriced: 1 } : { spent: costUsd * NANO }) });
  }
  if (!row.listed) return share;
  const category = categoryOf(row);
  const ms = category === "succeeded" || category === "failed" ? row.durationMs : 0;
  add(row.model, { total: 1, [category]: 1, ...(row.merge && { [row.merge]: 1 }), ms });
  return share;
}

/** What to add to the tally when one version of a row replaces another. */
export function tallyChange(before: StoredRow | undefined, after: StoredRow): Tally {
  const change = shareOf(after);
  for (const [key, n] of Object.entries(shareOf(before))) change[key] = (change[key] ?? 0) - n;
  return Object.fromEntries(Object.entries(change).filter(([, n]) => n !== 0));
}

const sumOf = (tally: Tally, measure: string): number =>
  Object.entries(tally).reduce((sum, [key, n]) => (key.startsWith(`${measure} `) ? sum + n : sum), 0);

/** All that is known to have been spent. */
export const spentUsd = (tally: Tally): number => sumOf(tally, "spent") / NANO;

/** Of all rows, or of those that name `model`. */
export function figuresOf(tally: Tally, model?: string): Figures {
  const of = (measure: string) => (model === undefined ? sumOf(tally, measure) : (tally[`${measure} ${model}`] ?? 0));
  const ended = of("succeeded") + of("failed");
  return {
    counts: {
      ...{ total: of("total"), succeeded: of("succeeded"), failed: of("failed") },
      ...{ running: of("running"), blocked: of("blocked"), waiting: of("waiting") },
      ...{ applied: of("applied"), conflict: of("conflict"), unchanged: of("unchanged") },
    },
    usage: {
      ...{ requests: of("requests"), inputTokens: of("inputTokens"), outputTokens: of("outputTokens") },
      ...{ cacheReadTokens: of("cacheReadTokens"), cacheWriteTokens: of("cacheWriteTokens") },
      costUsd: of("unpriced") > 0 ? null : of("spent") / NANO,
    },
    meanMs: ended > 0 ? Math.round(of("ms") / ended) : null,
  };
}

export const modelsIn = (tally: Tally): string[] =>
  Object.entries(tally)
    .flatMap(([key, n]) => (n > 0 && /^total (.+)/s.exec(key)?.[1]) || [])
    .sort();
