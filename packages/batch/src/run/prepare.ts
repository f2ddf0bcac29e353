import { isDeepStrictEqual } from "node:util";
import { given } from "@troupe/machines";
import type { Journal } from "@troupe/protocol";
import type { Ledger } from "../ledger.ts";
import { inNeedsOrder } from "../needs.ts";
import {
  categoryOf,
  INTERRUPTED,
  newRow,
  outlineOf,
  PENDING,
  type RowOutline,
  RowSpec,
  type StoredRow,
} from "../row.ts";
import { isDue } from "../rows/claim.ts";
import type { BatchContext } from "./context.ts";
import { renumber } from "./renumber.ts";

const ROWS_AT_ONCE = 200;
/** With a row's number and a random part, a task's id must stay within 64 characters. */
const BATCH_ID_CHARS = 48;

interface Preparation {
  ledger: Ledger;
  /** Rows that are marked as running may really be, on a worker. */
  remote: boolean;
  journal: Journal;
  chosen: BatchContext["chosen"];
  startsOnly: BatchContext["startsOnly"];
  /** Only the rows that have succeeded before go on. */
  isApplying: boolean;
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
        const hasSameCheck = isDeepStrictEqual(row?.verify, spec.verify);
        // The files of a task with an unresolved conflict are not the row's work, so they cannot be checked for it.
        if (!row || !asksTheSame(row, spec) || (row.onto !== undefined && !hasSameCheck)) {
          const fresh = newRow(spec, taskIdOf(preparation, start + n + 1), bases[spec.workspace] ?? "", row);
          return { ...fresh, prefix: prefixes.get(spec.workspace) };
        }
        const { needs, verify, branch } = spec;
        if (hasSameCheck) {
          const isSame = row.listed && isDeepStrictEqual(row.needs, needs) && row.branch === branch;
          return isSame ? undefined : { ...row, needs, branch, listed: true };
        }
        // Only the check is new, so the work stands and is checked again.
        const again = row.status === "completed" || row.status === "running" ? PENDING : {};
        return { ...row, ...again, needs, verify, branch, listed: true, claim: undefined };
      }),
    );
    await Promise.all(updates);
  }
  for (const id of dropped) await ledger.update(id, (row) => row && { ...row, listed: false, claim: undefined });
  if (dropped.length > 0) await ledger.setOrder([...ids]);
  await ledger.note({ partial: undefined });
}

const asksTheSame = (row: StoredRow, spec: RowSpec): boolean =>
  (["prompt", "workspace", "mode", "model", "schema"] as const).every((key) => isDeepStrictEqual(row[key], spec[key]));

const taskIdOf = ({ ledger, randomId }: Preparation, number: number): string =>
  `${ledger.id.slice(0, BATCH_ID_CHARS)}-${number}-${randomId().slice(0, 5)}`;

/** Readies the rows that have not succeeded, and gives their ids in the order in which to run them. */
export async function dueRows(preparation: Preparation): Promise<string[]> {
  const { ledger, chosen, startsOnly = chosen, isApplying } = preparation;
  const [{ bases }, rows] = await Promise.all([ledger.record(), ledger.outlines()]);
  const numbers = new Map([...rows.keys()].map((id, index) => [id, index + 1]));
  const dependents = new Map<string, string[]>();
  const [first, last]: [string[], string[]] = [[], []];

  for (const stored of inNeedsOrder(rows)) {
    const { id, needs = [] } = stored;
    for (const need of needs) dependents.set(need, dependents.get(need) ?? []);
    if (startsOnly && !startsOnly.has(id)) continue;
    const step = await nextStep(preparation, stored, rows);
    const taskId = taskIdOf(preparation, given(numbers.get(id)));
    const changed = step && (await ledger.update(id, (row) => row && ready(row, step, taskId, bases)));
    const row = changed ? outlineOf(changed) : stored;
    rows.set(id, row);
    if (!isDue(row) || (isApplying && row.onto === undefined && step !== "takeIn")) continue;
    (row.outage ? last : first).push(id);
    for (const need of needs) dependents.get(need)?.push(id);
  }
  if (dependents.size > 0) await ledger.setDependents(dependents);
  return [...first, ...last];
}

type Step = "resume" | "takeIn" | "startOver" | "rebuild";

/** A task that ended without success starts over. Any other goes on where it stopped. */
async function nextStep(
  preparation: Preparation,
  row: RowOutline,
  rows: ReadonlyMap<string, RowOutline>,
): Promise<Step | undefined> {
  const { isApplying, chosen, remote } = preparation;
  const category = categoryOf(row);
  const tasksNeeded = (row.needs ?? []).map((id) => rows.get(id)?.taskId);
  const builtOn = row.builtOn ?? (row.homes.length > 0 ? [] : tasksNeeded);
  if (!isApplying && !isDeepStrictEqual(new Set(builtOn), new Set(tasksNeeded))) return "rebuild";
  if (await wasResumed(preparation, row)) return "takeIn";
  if (row.status === "running") return remote ? undefined : "resume";
  if (isApplying) return undefined;
  if (category === "blocked") return "resume";
  if (category === "failed") return row.ended ? "startOver" : "resume";
  // A row that could not resolve its conflict has succeeded, so it starts over only if it is picked.
  return chosen && row.onto !== undefined && row.ended ? "startOver" : undefined;
}

function ready(row: StoredRow, step: Step, taskId: string, bases: Record<string, string>): StoredRow {
  if (step === "resume") return { ...row, ...INTERRUPTED, error: null };
  if (step === "takeIn") return { ...row, ...PENDING, ended: false };
  const { prefix, base, onto, merged, builtOn, sentBackAt } = row;
  const startFrom = (snapshot: string) => ({ ...newRow(RowSpec.parse(row), taskId, snapshot, row), prefix });
  // What it built on has been done anew.
  if (step === "rebuild") return startFrom(given(bases[row.workspace]));
  // It starts from the files that it conflicted with.
  if (onto !== undefined) return { ...startFrom(onto), builtOn, sentBackAt };
  // It takes the place of whatever its earlier task had merged.
  return { ...startFrom(base), builtOn, sentBackAt, merged };
}

/** Whether someone has gone on with the task since its row ended. That work belongs to the row too. */
async function wasResumed({ journal, remote }: Preparation, { ended, taskId, usage }: RowOutline): Promise<boolean> {
  if (remote || !ended) return false;
  return ((await journal.find(taskId))?.summary?.usage.requests ?? 0) > usage.requests;
}
