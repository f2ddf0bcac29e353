import { isDeepStrictEqual } from "node:util";
import type { Journal } from "@troupe/protocol";
import type { Ledger } from "../ledger.ts";
import type { RowSpec, StoredRow } from "../row.ts";
import { categoryOf, newRow, PENDING } from "../row.ts";
import { isDue } from "../rows/claim.ts";
import { renumber } from "./renumber.ts";

const ROWS_AT_ONCE = 200;
/** With a row's number and a random part, a task's id must stay within 64 characters. */
const BATCH_ID_CHARS = 48;

interface Preparation {
  ledger: Ledger;
  /** Rows that are marked as running may really be, on a worker. */
  remote: boolean;
  journal: Journal;
  randomId(): string;
  findPrefix(workspace: string): Promise<string>;
}

/** Stores the table's rows, keeping what earlier runs have made of those that are the same. */
export async function storeTable(preparation: Preparation, specs: readonly RowSpec[]): Promise<void> {
  const { ledger } = preparation;
  const { bases } = await ledger.record();
  await renumber(ledger, specs);
  const prefixes = new Map<string, string>();
  for (const workspace of Object.keys(bases)) prefixes.set(workspace, await preparation.findPrefix(workspace));
  const ids = new Set(specs.map(({ id }) => id));
  const dropped: string[] = [];
  for await (const { id } of ledger) if (!ids.has(id)) dropped.push(id);
  // Dropped rows leave the list only after they have left the totals, so that a crash cannot leave one counted and unlisted.
  await ledger.setOrder([...ids, ...dropped]);

  for (let start = 0; start < specs.length; start += ROWS_AT_ONCE) {
    const updates = specs.slice(start, start + ROWS_AT_ONCE).map((spec, n) =>
      ledger.update(spec.id, (row) => {
        if (!row || !asksTheSame(row, spec)) {
          const fresh = newRow(spec, taskIdOf(preparation, start + n + 1), bases[spec.workspace] ?? "", row);
          return { ...fresh, prefix: prefixes.get(spec.workspace) };
        }
        if (isDeepStrictEqual(row.verify, spec.verify)) return row.listed ? undefined : { ...row, listed: true };
        // Only the check is new, so the work stands and is checked again.
        const again = row.status === "completed" || row.status === "running" ? PENDING : {};
        return { ...row, ...again, verify: spec.verify, listed: true, claim: undefined };
      }),
    );
    await Promise.all(updates);
  }
  for (const id of dropped) await ledger.update(id, (row) => row && { ...row, listed: false, claim: undefined });
  if (dropped.length > 0) await ledger.setOrder([...ids]);
  await ledger.note({ partial: undefined });
}

const asksTheSame = (row: StoredRow, spec: RowSpec): boolean =>
  (["prompt", "workspace", "mode", "model"] as const).every((key) => row[key] === spec[key]);

const taskIdOf = ({ ledger, randomId }: Preparation, number: number): string =>
  `${ledger.id.slice(0, BATCH_ID_CHARS)}-${number}-${randomId().slice(0, 5)}`;

/** Readies every row that has not succeeded, and gives their ids in the order in which to run them. */
export async function dueRows(preparation: Preparation): Promise<string[]> {
  const { ledger } = preparation;
  const [first, last]: [string[], string[]] = [[], []];
  let number = 0;
  for await (const stored of ledger) {
    const resumed = await wasResumed(preparation, stored);
    const readied = (row: StoredRow | undefined) =>
      row && (resumed ? { ...row, ...PENDING, ended: false } : readyAgain(preparation, row, number));
    number++;
    const row = (readied(stored) && (await ledger.update(stored.id, readied))) || stored;
    if (isDue(row)) (row.outage ? last : first).push(row.id);
  }
  return [...first, ...last];
}

/** Whether someone has gone on with the task since its row ended. That work belongs to the row too. */
async function wasResumed({ journal, remote }: Preparation, { ended, taskId, usage }: StoredRow): Promise<boolean> {
  if (remote || !ended) return false;
  return ((await journal.find(taskId))?.summary?.usage.requests ?? 0) > usage.requests;
}

/** A task that ended without success starts over. Any other goes on where it stopped. */
function readyAgain(preparation: Preparation, row: StoredRow, number: number): StoredRow | undefined {
  const category = categoryOf(row);
  if (category === "running" && !preparation.remote) return { ...row, status: "interrupted" };
  if (category !== "failed" || !row.listed) return undefined;
  if (!row.ended) return { ...row, status: "interrupted", error: null };
  const { id, prompt, workspace, mode, model, verify } = row;
  const fresh = newRow({ id, prompt, workspace, mode, model, verify }, taskIdOf(preparation, number), row.base, row);
  // It takes the place of whatever its earlier task had merged.
  return { ...fresh, prefix: row.prefix, merged: row.merged };
}
