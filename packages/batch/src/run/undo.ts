import { groupBy } from "../group-by.ts";
import { rowsUnder } from "../needs.ts";
import { landingsOf } from "../row.ts";
import type { BatchContext } from "./context.ts";
import { type DeliveryOptions, deliverRows } from "./deliver-rows.ts";

/** Merges the reverse of what the chosen rows changed, newest first. Gives the problems. */
export async function undoRows(context: BatchContext, options: DeliveryOptions): Promise<string[]> {
  const { ledger, backend, chosen } = context;
  const all = await ledger.outlines();
  const rows = [...all.values()].filter(({ id }) => chosen?.has(id)).reverse();
  const above = new Map(rows.map(({ id }): [string, string[]] => [id, []]));
  for (const row of rows) for (const need of rowsUnder(all, row)) above.get(need.id)?.push(row.id);

  const errors: string[] = [];
  for (const [workspace, group] of groupBy(rows, ({ workspace }) => workspace)) {
    if (options.signal.aborted) break;
    for (const row of group) await backend.fetchSnapshots(row);
    const sets = group
      .flatMap((row) => landingsOf(row).map((landing) => ({ rowId: row.id, ...landing })))
      .sort((a, b) => b.at - a.at || b.index - a.index)
      .map(({ rowId, before, after }) => ({ rowId, base: after, head: before, requires: above.get(rowId) ?? [] }));
    const { conflicts, problem } = await deliverRows(context, workspace, sets, options);
    if (problem) errors.push(`Nothing was undone in ${workspace}. ${problem}`);
    for (const [rowId, paths] of conflicts) {
      errors.push(`The row ${JSON.stringify(rowId)} stays applied: later edits build on it in ${paths.join(", ")}.`);
    }
  }
  return errors;
}
