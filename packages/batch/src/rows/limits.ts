import type { Usage } from "@troupe/protocol";
import type { RateGate } from "@troupe/providers";
import { defer, map, switchMap, timer } from "rxjs";
import type { Ledger } from "../ledger.ts";
import type { Stop } from "../record.ts";
import { spentUsd } from "../tally.ts";

/** Why the batch may send no further request, if it may not. `usage` is that of the row that asks. */
export async function findStop(ledger: Ledger, usage?: Usage): Promise<Stop | undefined> {
  const { stop, config } = await ledger.runState();
  const budget = config.batchMaxCostUsd;
  if (stop || budget === undefined) return stop;
  // An unknown cost could be any cost.
  if (usage?.costUsd !== null && spentUsd(await ledger.tally()) < budget) return undefined;
  const spent: Stop = { status: "over_budget", error: `The batch's budget of $${budget} is spent.` };
  await ledger.stop(spent);
  return spent;
}

/** Spaces out the requests of all rows, wherever they run, and lets one row's 429 hold back the others. */
export function batchGate({ store, id }: Ledger, requestsPerMinute: number | undefined): RateGate {
  const gapMs = requestsPerMinute ? 60_000 / requestsPerMinute : 0;
  return {
    // If the store cannot be reached, the next request fails with that error.
    pause: (_, afterMs) => void store.book(id, { afterMs, gapMs: 0 }).catch(() => {}),
    whenOpen: () =>
      defer(() => store.book(id, { afterMs: 0, gapMs })).pipe(
        switchMap((ms) => (ms > 0 ? timer(ms) : [0])),
        map(() => {}),
      ),
  };
}
