import { matchesAll, wordsOf } from "@troupe/protocol";
import type { BatchStatus, RowFilter } from "./api.ts";
import type { Ledger } from "./ledger.ts";
import { jobOf } from "./plan.ts";
import { rowAsShown } from "./records.ts";
import { categoryOf, Row, type StoredRow } from "./row.ts";
import type { BatchSummary } from "./summary.ts";

const SCANNED_AT_ONCE = 1000;

const searchedIn = ({ id, prompt, result, error, verifyOutput, taskId }: Row) =>
  [id, prompt, result, error, verifyOutput, taskId].join("\n");

/** The first rows from `offset` on that pass the filter. */
export async function pageOf(
  ledger: Ledger,
  summary: BatchSummary,
  { offset, limit, category, search = "", id, triesAt }: RowFilter & { offset: number; limit: number },
): Promise<Pick<BatchStatus, "rows" | "next">> {
  const words = wordsOf(search);
  const tried = triesAt === undefined ? undefined : await ledger.row(triesAt);
  const fits = (row: Row) =>
    (!category || categoryOf(row) === category) &&
    (triesAt === undefined || (tried !== undefined && jobOf(row) === jobOf(tried))) &&
    (words.length === 0 || matchesAll(searchedIn(row), words));
  const shown = (row: StoredRow) => Row.parse(rowAsShown(row, summary));
  if (id !== undefined) {
    const row = await ledger.row(id);
    return { rows: row?.listed ? [shown(row)].filter(fits) : [] };
  }

  const { counts } = summary;
  const step = category || words.length > 0 || triesAt !== undefined ? SCANNED_AT_ONCE : limit;
  const rows: Row[] = [];
  for (
    let from = offset;
    from < counts.total && rows.length < Math.min(limit, counts[category ?? "total"]);
    from += step
  ) {
    for (const [index, stored] of (await ledger.rows("order", from, step)).entries()) {
      if (!fits(rowAsShown(stored, summary))) continue;
      const next = from + index + 1;
      if (rows.push(shown(stored)) === limit) return next < counts.total ? { rows, next } : { rows };
    }
  }
  return { rows };
}
