// Which rows a command is about. All that is wrong with a choice shows here, before anything runs.

import { UsageError } from "@troupe/protocol";
import type { RowChoice } from "./api.ts";
import { groupBy } from "./group-by.ts";
import type { Ledger } from "./ledger.ts";
import { inNeedsOrder, rowsUnder } from "./needs.ts";
import { jobOf } from "./plan.ts";
import { categoryOf, hasSucceeded, landingsOf, type RowOutline } from "./row.ts";
import type { BatchContext } from "./run/context.ts";

const quoted = ({ id }: Pick<RowOutline, "id">): string => JSON.stringify(id);

/** A row that is resolving a conflict has succeeded before. */
const isApplicable = (row: RowOutline): boolean => hasSucceeded(row) || row.onto !== undefined;

/** Whether all that a successful row has changed is in the workspace. */
export const isMerged = (row: RowOutline): boolean =>
  row.merge === "applied" || (hasSucceeded(row) && !row.changes && row.merged === undefined);

/** The rows that fit, less those that `choice` leaves out. To ask for one that does not fit is an error. */
async function choose(ledger: Ledger, choice: RowChoice, fits: (row: RowOutline) => boolean, misfit: string) {
  const [{ config }, rows] = await Promise.all([ledger.record(), ledger.outlines()]);
  const jobs = groupBy(rows.values(), config.trials ? jobOf : ({ id }) => id);
  const find = (name: string) => (rows.has(name) ? [rows.get(name) ?? []].flat() : jobs.get(name));
  /** A comma parts two ids, unless it is within one. */
  const namesIn = (list: string[]) =>
    list.flatMap((text) => (find(text) ? [text] : text.split(",").flatMap((name) => name.trim() || [])));
  function named(name: string): RowOutline[] {
    const found = find(name);
    if (!found) throw new UsageError(`The batch ${ledger.id} has no row ${JSON.stringify(name)}.`);
    return found;
  }
  function fitting(name: string): RowOutline[] {
    const found = named(name).filter(fits);
    if (found.length === 0) throw new UsageError(`The row ${JSON.stringify(name)} ${misfit}.`);
    return found;
  }

  const wanted = choice.only ? namesIn(choice.only).flatMap(fitting) : [...rows.values()].filter(fits);
  const unwanted = new Set(namesIn(choice.except ?? []).flatMap(named));
  const chosen = wanted.filter((row) => !unwanted.has(row));
  return { rows, jobs, chosen, ids: new Set(chosen.map(({ id }) => id)) };
}

export async function chooseToApply(ledger: Ledger, choice: RowChoice): Promise<Set<string>> {
  const { rows, jobs, chosen, ids } = await choose(ledger, choice, isApplicable, "has not succeeded");
  for (const tries of jobs.values()) {
    const [one, other] = tries.filter((row) => ids.has(row.id) || landingsOf(row).length > 0);
    if (!one || !other) continue;
    const remedy =
      ids.has(one.id) && ids.has(other.id) ? "Pick one with --only." : "Undo the one that is applied first.";
    throw new UsageError(`${quoted(one)} and ${quoted(other)} are tries at the same row. ${remedy}`);
  }
  for (const row of chosen) {
    const missing = rowsUnder(rows, row).find((need) => !ids.has(need.id) && !isMerged(need));
    if (missing)
      throw new UsageError(`The row ${quoted(row)} cannot be applied without ${quoted(missing)}, which it needs.`);
  }
  return ids;
}

export async function chooseToUndo(ledger: Ledger, choice: RowChoice): Promise<Set<string>> {
  const isApplied = (row: RowOutline) => landingsOf(row).length > 0;
  const { rows, ids } = await choose(ledger, choice, isApplied, "is not applied");
  if (ids.size === 0) throw new UsageError(`There is nothing to undo in ${ledger.id}.`);
  for (const row of rows.values()) {
    const need = !ids.has(row.id) && isApplied(row) && rowsUnder(rows, row).find(({ id }) => ids.has(id));
    if (need) throw new UsageError(`The row ${quoted(need)} cannot be undone without ${quoted(row)}, which needs it.`);
  }
  return ids;
}

export async function chooseToRetry(ledger: Ledger, choice: RowChoice): Promise<Set<string>> {
  const { rows, chosen, ids } = await choose(ledger, choice, () => true, "");
  for (const row of chosen) {
    const id = row.needs?.find((need) => !ids.has(need) && !hasSucceeded(rows.get(need)));
    if (id) throw new UsageError(`The row ${quoted(row)} needs ${quoted({ id })}, which has not succeeded.`);
  }
  return ids;
}

/** A row that has had its answer, and the rows that wait for it, or for one that may get its answer meanwhile. */
export async function chooseToContinue(ledger: Ledger, rowId: string): Promise<Set<string>> {
  const rows = await ledger.outlines();
  const ids = new Set([rowId]);
  const holdsUp = (id: string) => ids.has(id) || rows.get(id)?.status === "blocked";
  for (const { id, status, needs } of inNeedsOrder(rows)) if (status === "pending" && needs?.some(holdsUp)) ids.add(id);
  return ids;
}

export async function doneApartFrom(ledger: Ledger, ids: ReadonlySet<string>): Promise<Set<string>> {
  const rows = [...(await ledger.outlines()).values()];
  return new Set(rows.filter((row) => hasSucceeded(row) && !ids.has(row.id)).map(({ id }) => id));
}

/** The successful rows that a run applies or ships, each after those that it needs. */
export function rowsToDeliver(
  rows: ReadonlyMap<string, RowOutline>,
  { chosen, doneBefore }: Pick<BatchContext, "chosen" | "doneBefore">,
): RowOutline[] {
  const isOwn = (id: string) => (chosen ?? rows).has(id) && !doneBefore?.has(id) && hasSucceeded(rows.get(id));
  return inNeedsOrder(rows, [...rows.keys()].filter(isOwn)).filter((row) => hasSucceeded(row));
}

export async function chooseToCancel(ledger: Ledger, choice: RowChoice): Promise<Set<string>> {
  const isOpen = (row: RowOutline) => row.status === "running" || categoryOf(row) === "waiting";
  return (await choose(ledger, choice, isOpen, "has ended")).ids;
}
