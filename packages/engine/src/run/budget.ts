import { type Budget, totalTokens, type Usage } from "@troupe/protocol";
import type { Halt } from "./stops.ts";

const spent = (what: string): Halt => ({ status: "over_budget", error: `The budget of ${what} is spent.` });

/** Why the tree may send no further request, if it may not. */
export function overBudget(usage: Usage, { maxRequests, maxTotalTokens, maxCostUsd }: Budget): Halt | undefined {
  if (maxRequests && usage.requests >= maxRequests)
    return spent(`${maxRequests} ${maxRequests === 1 ? "request" : "requests"}`);
  if (maxTotalTokens && totalTokens(usage) >= maxTotalTokens) return spent(`${maxTotalTokens} tokens`);
  // An unknown cost could be any cost.
  if (maxCostUsd && (usage.costUsd ?? Infinity) >= maxCostUsd) return spent(`$${maxCostUsd}`);
  return undefined;
}

export const outOfTime = (seconds: number): Halt => spent(`${seconds} s`);
