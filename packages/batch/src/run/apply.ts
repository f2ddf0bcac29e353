// Merges a batch's successful rows into their workspaces, and sends those that conflict back to their tasks.

import { given } from "@troupe/machines";
import { openStore } from "@troupe/workspace";
import { ownerOf } from "../backend.ts";
import { isMerged, rowsToDeliver } from "../choose.ts";
import { groupBy } from "../group-by.ts";
import { rowsUnder } from "../needs.ts";
import type { RowOutline, StoredRow } from "../row.ts";
import { findStop } from "../rows/limits.ts";
import type { BatchContext } from "./context.ts";
import { type DeliveryOptions, deliverRows, type RowChanges } from "./deliver-rows.ts";

/** How often one run sends a row back that resolves its conflict, only to meet a new one. */
const MAX_RETURNS = 3;

interface ApplyOptions extends DeliveryOptions {
  /** How often each row has gone back in this run. */
  returns: Map<string, number>;
}

const change = ({ ledger }: BatchContext, rowId: string, changes: Partial<StoredRow>) =>
  ledger.update(rowId, (row) => row && { ...row, ...changes });

/** Gives a problem for each workspace that got none of its rows, and the rows that went back. */
export async function applyRows(context: BatchContext, options: ApplyOptions) {
  const nothing = options.returns.size > 0 ? "Nothing more" : "Nothing";
  const [errors, sentBack]: [string[], string[]] = [[], []];
  for (const [workspace, rows] of groupBy(await mergeableRows(context), ({ workspace }) => workspace)) {
    if (options.signal.aborted) break;
    const sets: RowChanges[] = [];
    for (const row of rows)
      sets.push({ rowId: row.id, requires: row.requires, ...(await unmergedChanges(context, row)) });
    const { conflicts, problem, files } = await deliverRows(context, workspace, sets, options);
    for (const [rowId, paths] of conflicts) await change(context, rowId, { merge: "conflict", conflicts: paths });
    if (problem) errors.push(`${nothing} was merged into ${workspace}. ${problem}`);
    if (files === undefined || options.signal.aborted) continue;
    const conflicting = rows.filter(({ id }) => conflicts.has(id));
    sentBack.push(...(await sendBack(context, await pickToSendBack(context, conflicting, options), files, options)));
  }
  return { errors, sentBack };
}

/** Each comes after the rows that it requires, and only if they come too. */
async function mergeableRows(context: BatchContext) {
  const { ledger, chosen } = context;
  const rows = await ledger.outlines();
  const mergeable = new Map<string, RowOutline & { requires: string[] }>();
  for (const row of rowsToDeliver(rows, context)) {
    if (row.merge === "applied" || row.merge === "unchanged") continue;
    if (chosen && !chosen.has(row.id)) continue;
    const requires = rowsUnder(rows, row).flatMap((need) => (isMerged(need) ? [] : need.id));
    if (isMerged(row)) await change(context, row.id, { merge: "unchanged" });
    else if (requires.every((id) => mergeable.has(id))) mergeable.set(row.id, { ...row, requires });
  }
  return mergeable.values();
}

/** What a row has done since it was last merged. Uncommitted work that its git commands discarded is no part of that. */
async function unmergedChanges({ backend, ledger }: BatchContext, row: RowOutline) {
  const { base, ownBase = base, merged, head = base } = row;
  const store = await backend.fetchSnapshots(row);
  if (merged === undefined) return { base: ownBase, head };
  const paths = await store.changedPaths(base, ownBase);
  return { base: await store.pick(merged, { owner: ownerOf(ledger.id), from: ownBase, paths }), head };
}

/** Rows that change the same file go back one after the other: together, all but one would conflict again. */
async function pickToSendBack({ backend, ledger }: BatchContext, rows: RowOutline[], { returns }: ApplyOptions) {
  if (rows.length === 0 || (await findStop(ledger))) return [];
  const picked: RowOutline[] = [];
  const taken = new Set<string>();
  for (const row of rows) {
    const count = returns.get(row.id) ?? 0;
    // A task that only stopped short of resolving its conflict goes on in the next run.
    const hasHadItsTry = row.onto === undefined ? count >= MAX_RETURNS : row.ended || count > 0;
    if (hasHadItsTry || !(await backend.journal.find(row.taskId))) continue;
    const paths = await (await backend.fetchSnapshots(row)).changedPaths(row.ownBase ?? row.base, given(row.head));
    if (paths.some((path) => taken.has(path))) continue;
    for (const path of paths) taken.add(path);
    picked.push(row);
  }
  return picked;
}

/** Makes rows of one workspace due again. Each task's own delivery then merges its work with `files`. */
async function sendBack(context: BatchContext, rows: RowOutline[], files: string, { returns }: ApplyOptions) {
  if (!rows[0]) return [];
  const onto = await share(context, rows[0].workspace, files);
  for (const row of rows) {
    const conflict = row.onto === undefined && { onto, sentBackAt: context.services.clock.now() };
    await change(context, row.id, { ...conflict, status: "pending", ended: false });
    returns.set(row.id, (returns.get(row.id) ?? 0) + 1);
  }
  return rows.map(({ id }) => id);
}

/** Gives the snapshot as the rows get it: on workers, without the files that must not leave this machine. */
async function share(context: BatchContext, workspace: string, files: string): Promise<string> {
  const { backend, ledger, services } = context;
  if (!backend.publish) return files;
  const { ignore } = await given(context.loadWorkspaceProject)(workspace);
  const store = openStore({ home: services.home, workspace, env: services.env });
  const snapshot = await store.withoutHidden(files, { owner: ownerOf(ledger.id), workspace, ignore, written: [] });
  await backend.publish(ledger, workspace, snapshot);
  return snapshot;
}
