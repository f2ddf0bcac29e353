import type { WorkflowReport } from "@troupe/protocol";
import { compact, dollars, sentTokens } from "./figures.ts";
import type { Phase } from "./workflow.ts";

interface Words {
  done(done: number, all: number): string;
  failed(n: number): string;
  reusedCount(n: number): string;
  ranCount(n: number): string;
  saved(what: string): string;
  tokens(n: string): string;
}

export const progressText = ({ steps, ended, failed, reused }: Phase, words: Words): string =>
  [words.done(ended, steps.length), failed > 0 && words.failed(failed), reused > 0 && words.reusedCount(reused)]
    .filter(Boolean)
    .join(" · ");

/** What a pass took from earlier ones. */
export function reuseText({ reused, ran, saved }: WorkflowReport, words: Words): string {
  const tokens = sentTokens(saved) + saved.outputTokens;
  const amounts = [words.tokens(compact(tokens)), ...(saved.costUsd ? [dollars(saved.costUsd)] : [])];
  return [
    words.reusedCount(reused),
    words.ranCount(ran),
    ...(tokens > 0 ? [words.saved(amounts.join(", "))] : []),
  ].join(" · ");
}
