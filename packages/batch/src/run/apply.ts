import type { Candidate } from "@troupe/machines/batch";
import type { SnapshotStore } from "@troupe/workspace";
import type { BatchBackend } from "../backend.ts";
import type { Ledger } from "../ledger.ts";
import type { PendingApply } from "../record.ts";
import type { StoredRow } from "../row.ts";
import { categoryOf } from "../row.ts";
import type { Copy } from "../rows/copy.ts";

export interface Applying {
  ledger: Ledger;
  backend: BatchBackend;
  owner: string;
  storeOf(workspace: string): SnapshotStore;
}

type Mergeable = Pick<StoredRow, "id" | "workspace" | "taskId" | "base"> & { head: string };

const mark = ({ ledger }: Applying, rowId: string, merge: StoredRow["merge"], conflicts: string[] = []) =>
  ledger.update(
    rowId,
    (row) => row && { ...row, merge, conflicts, merged: merge === "applied" ? row.head : row.merged },
  );

/** Merges, in the store, the successful rows of the next workspace that has any left. */
export async function mergeRows(
  applying: Applying,
  { settled, include }: { settled: readonly string[]; include: readonly string[] },
): Promise<Candidate | undefined> {
  const rows = await mergeableRows(applying, settled);
  const workspace = rows[0]?.workspace;
  if (workspace === undefined) return undefined;

  const { owner, backend } = applying;
  const paths = new Set(include);
  for (const row of rows) {
    for (const path of await (await backend.fetchSnapshots(row)).changedPaths(row.base, row.head)) paths.add(path);
  }
  const store = applying.storeOf(workspace);
  const alongside = [...new Set(rows.map(({ base }) => base))];
  const from = await store.snapshot(workspace, { owner, include: [...paths], alongside });

  const candidate: Candidate = { workspace, from, to: from, rowIds: [] };
  for (const { id, base, head } of rows) {
    const { snapshot, conflicts } = await store.merge({ owner, base, parent: candidate.to, child: head });
    const files = conflicts.map(({ path }) => path);
    if (files.length > 0) await mark(applying, id, "conflict", files);
    else {
      candidate.to = snapshot;
      candidate.rowIds.push(id);
    }
  }
  return candidate.rowIds.length > 0 ? candidate : mergeRows(applying, { settled: [...settled, workspace], include });
}

async function mergeableRows(applying: Applying, settled: readonly string[]): Promise<Mergeable[]> {
  const rows: Mergeable[] = [];
  for await (const row of applying.ledger) {
    const { id, workspace, taskId, head, changes, merge, merged } = row;
    const base = merged ?? row.base;
    if (categoryOf(row) !== "succeeded" || merge === "applied" || merge === "unchanged") continue;
    if (!(changes || merged) || head === undefined) await mark(applying, id, "unchanged");
    else if (!settled.includes(workspace) && workspace === (rows[0]?.workspace ?? workspace)) {
      rows.push({ id, workspace, taskId, base, head });
    }
  }
  return rows;
}

/** Runs the project's `verify` on the merged files, in a copy. */
export async function checkMerged(copy: Copy, { to, workspace }: Candidate, verify: string) {
  await copy.remove();
  try {
    await copy.show(to);
    const failure = await copy.run(verify);
    return failure && `Nothing was merged into ${workspace}: with all rows together, \`${verify}\` ${failure}`;
  } finally {
    await copy.remove();
  }
}

/** Intent, effect, result. After a crash it is called again with what was noted. Gives the paths in the way, if any. */
export async function landRows(applying: Applying, landing: PendingApply): Promise<string[]> {
  const { ledger } = applying;
  if (!landing.landed) {
    await ledger.note({ landing });
    const result = await applying.storeOf(landing.workspace).apply(landing.workspace, landing);
    await ledger.note({ landing: result.applied ? { ...landing, landed: true } : undefined });
    if (!result.applied) return result.blocked;
  }
  for (const rowId of landing.rowIds) await mark(applying, rowId, "applied");
  await ledger.note({ landing: undefined });
  return [];
}
