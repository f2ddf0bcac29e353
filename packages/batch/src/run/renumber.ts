import * as z from "zod";
import type { Ledger } from "../ledger.ts";
import type { RowSpec } from "../row.ts";
import { newRow, StoredRow } from "../row.ts";

const UNDER_WAY = "renumbering";
/** A row's number, before any model or repeat. */
const NUMBER = /^\d+(?=$|[@#])/;

const askOf = ({ id, prompt, workspace, mode, model }: RowSpec): string =>
  JSON.stringify([id.replace(NUMBER, ""), prompt, workspace, mode, model]);

/**
 * A row that has only a number for its id gets another when a line is added above it. Its record goes with it, or it
 * would be run and merged again. Records only change places, so what the batch has cost stays the same.
 */
export async function renumber(ledger: Ledger, specs: readonly RowSpec[]): Promise<void> {
  await write(ledger, z.array(StoredRow).parse((await ledger.attachment(UNDER_WAY)) ?? []));
  const asks = new Map<string, RowSpec>();
  for (const spec of specs) if (NUMBER.test(spec.id)) asks.set(spec.id, spec);
  const strays = await straysOf(ledger, asks);
  if (strays.size === 0) return;
  const byAsk = new Map<string, StoredRow[]>();
  for (const row of strays.values()) {
    const twins = byAsk.get(askOf(row)) ?? [];
    twins.push(row);
    byAsk.set(askOf(row), twins);
  }

  const moves = new Map<string, StoredRow>();
  for (const spec of asks.values()) {
    const row = byAsk.get(askOf(spec))?.shift();
    if (row) moves.set(spec.id, row);
  }
  const movers = new Set(moves.values());
  const displaced = [...strays.values()].filter((row) => moves.has(row.id) && !movers.has(row));
  for (const { id, workspace, taskId, base } of movers) {
    if (!moves.has(id)) moves.set(id, displaced.pop() ?? newRow({ id, prompt: "", workspace }, taskId, base));
  }

  const rows = [...moves].map(([id, row]) => ({ ...row, id, listed: false, claim: undefined }));
  if (rows.length === 0) return;
  // Saved as a whole first, because halfway through the swaps some of these rows are stored nowhere else.
  await ledger.attach(UNDER_WAY, rows);
  await write(ledger, rows);
}

/** The stored rows whose number now belongs to another prompt. Rows that still match are removed from `asks`. */
async function straysOf(ledger: Ledger, asks: Map<string, RowSpec>): Promise<Map<string, StoredRow>> {
  const strays = new Map<string, StoredRow>();
  function sort(row: StoredRow | undefined): void {
    if (!row || !NUMBER.test(row.id)) return;
    const spec = asks.get(row.id);
    if (spec && askOf(spec) === askOf(row)) asks.delete(row.id);
    else strays.set(row.id, row);
  }
  for await (const row of ledger) sort(row);
  if (strays.size === 0) return strays;
  // A row that has left the table is in no list, but keeps its place.
  for (const id of [...asks.keys()]) if (!strays.has(id)) sort(await ledger.row(id));
  return strays;
}

async function write(ledger: Ledger, rows: readonly StoredRow[]): Promise<void> {
  for (const row of rows) await ledger.update(row.id, () => row);
  if (rows.length > 0) await ledger.attach(UNDER_WAY, []);
}
