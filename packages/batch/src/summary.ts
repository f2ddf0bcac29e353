import type { BatchRecord } from "./record.ts";
import { type Figures, figuresOf, modelsIn, spentUsd, type Tally } from "./tally.ts";

export interface BatchSummary extends Figures {
  id: string;
  /** `blocked` is for rows that need a person, and `paused` for an outage. Every status but `running` can be retried. */
  status: "running" | "completed" | "failed" | "blocked" | "paused" | "over_budget" | "interrupted";
  /** Where the `batch` statechart is, as a dotted path. */
  state: string;
  error: string | null;
  /** The table's file, or the patterns. */
  source: string;
  /** The folder of the results and reports. */
  out: string;
  /** The cost that is known: unlike `usage.costUsd`, it is a number even if some model has no price. */
  spentUsd: number;
  timeLeftMs: number | null;
  /** Its rows are several tries at the same work, of which only one can be applied. */
  trials: boolean;
  /** The folders that its rows are for. */
  workspaces: string[];
  /** Its next run ends by merging the successful rows into those folders, unless it is told not to. */
  applies: boolean;
  /** Its next run pushes the rows' branches. */
  pushes: boolean;
  /** The template for its rows' branches, if they are shipped. */
  branch?: string;
  /** For rows that name a model. */
  models: (Figures & { model: string })[];
  createdAt: number;
}

/** `live` tells whether anyone is working on the batch; what is stored cannot tell a running one from a killed one. */
export function summariseBatch(
  id: string,
  record: BatchRecord,
  tally: Tally,
  { live }: { live: boolean },
): BatchSummary {
  const { counts: stored, usage, meanMs } = figuresOf(tally);
  const counts = live ? stored : { ...stored, running: 0, waiting: stored.waiting + stored.running };
  const left = counts.waiting + counts.running;
  const estimable = meanMs !== null && counts.running > 0 && !record.stop;
  return {
    id,
    status: live ? "running" : statusOf(record, counts),
    state: record.move?.state ?? "preparing",
    error: record.error ?? (left > 0 ? record.stop?.error : undefined) ?? null,
    source: record.config.source,
    out: record.config.out,
    workspaces: Object.keys(record.bases),
    applies: record.config.apply,
    pushes: Boolean(record.config.push || record.config.pr),
    branch: record.config.branch,
    trials: record.config.trials ?? false,
    ...{ counts, usage, meanMs, spentUsd: spentUsd(tally) },
    // A running row is, on average, half done.
    timeLeftMs: estimable ? Math.round(meanMs * (left / counts.running - 0.5)) : null,
    models: modelsIn(tally).map((model) => ({ model, ...figuresOf(tally, model) })),
    createdAt: record.createdAt,
  };
}

/** `counts` are those of the whole batch, or of the rows that a run was asked to work on. */
export function statusOf(
  { stop, error, config, partial, ranToEnd }: BatchRecord,
  counts: Figures["counts"],
): BatchSummary["status"] {
  if (error) return "failed";
  if (counts.waiting + counts.blocked > 0 || partial) {
    if (stop || !ranToEnd) return stop?.status ?? "interrupted";
    return counts.failed > 0 ? "failed" : counts.blocked > 0 ? "blocked" : "interrupted";
  }
  // Branches are made last, so a run that was killed may have left some out.
  if (config.branch !== undefined && !ranToEnd) return "interrupted";
  if (counts.failed > 0 || (config.apply && counts.conflict > 0)) return "failed";
  return config.apply && counts.applied + counts.unchanged < counts.total ? "interrupted" : "completed";
}
