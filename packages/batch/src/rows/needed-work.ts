// The files that a row starts from, if it needs other rows.
import { mergeInto } from "@troupe/engine";
import { given } from "@troupe/machines";
import { openStore } from "@troupe/workspace";
import { ownerOf } from "../backend.ts";
import type { Ledger } from "../ledger.ts";
import { rowsUnder } from "../needs.ts";
import { landingsOf, outlineOf, type RowOutline } from "../row.ts";
import type { RowRun } from "./task.ts";

/** Another try would meet the same. */
export class NeedsConflictError extends Error {}

/** Before a row first starts, merges the work of the rows under it into its `base`. */
export async function buildOnNeeds({ claim, services, project, publish, fetch }: RowRun): Promise<void> {
  const { ledger, row } = claim;
  if (!row.needs || row.builtOn) return;
  const rows = await withAllNeeded(ledger, row.needs);
  const under = rowsUnder(rows, outlineOf(row));

  // A row that resolved a conflict holds the rows that were merged before it, with which it would conflict again.
  const [resolver] = under
    .filter(({ sentBackAt, onto }) => sentBackAt !== undefined && onto === undefined)
    .sort((a, b) => given(b.sentBackAt) - given(a.sentBackAt));
  const isHeld = (other: RowOutline) =>
    resolver !== undefined &&
    (other === resolver ||
      (other.merge === "applied" && landingsOf(other).every(({ at }) => at <= given(resolver.sentBackAt))));
  const parts = under.filter((other) => other.changes && !isHeld(other));
  const sets = parts.map(({ base, ownBase = base, head }) => ({ base: ownBase, head: given(head) }));
  const snapshot = resolver?.head ?? given((await ledger.record()).bases[row.workspace]);
  for (const needed of [snapshot, ...sets.flatMap(({ base, head }) => [base, head])]) await fetch?.(needed);

  const store = openStore({ home: services.home, workspace: project.root, env: services.env });
  const target = {
    store,
    owner: ownerOf(ledger.id),
    folder: project.root,
    include: [],
    snapshot,
    ignored: { mayDelete: () => false },
  };
  const { to: base, conflicts } = await mergeInto(target, sets, "leaveOut");
  const index = conflicts.findIndex((found) => found.length > 0);
  if (index >= 0) {
    const paths = given(conflicts[index]).map(({ path }) => path);
    throw new NeedsConflictError(
      `Of the rows that it needs, ${JSON.stringify(parts[index]?.id)} conflicts with another in ${paths.join(", ")}. ` +
        "Apply them, which resolves that, and retry. Or have one of them need the other.",
    );
  }
  await publish?.(base);
  await claim.save({ base, builtOn: row.needs.map((id) => given(rows.get(id)).taskId) });
}

async function withAllNeeded(ledger: Ledger, needs: readonly string[]): Promise<Map<string, RowOutline>> {
  const rows = new Map<string, RowOutline>();
  const ids = new Set(needs);
  for (const id of ids) {
    const row = given(await ledger.row(id));
    rows.set(id, outlineOf(row));
    for (const need of row.needs ?? []) ids.add(need);
  }
  return rows;
}
