// Merges a batch's successful rows into their workspaces: for each workspace, all of them in one delivery.
import { join } from "node:path";
import { blockedIn, mergeInto, switchNotice } from "@troupe/engine";
import { deliver, given, type Supervisor } from "@troupe/machines";
import { openStore, type SnapshotStore } from "@troupe/workspace";
import { fromEvent, map } from "rxjs";
import { ownerOf } from "../backend.ts";
import { runInCopy, setUpCopy } from "../commands.ts";
import type { Ledger } from "../ledger.ts";
import { runOptionsOf } from "../options.ts";
import type { PendingApply } from "../record.ts";
import { categoryOf, type StoredRow } from "../row.ts";
import type { BatchContext } from "./context.ts";

type Mergeable = Pick<StoredRow, "id" | "workspace" | "taskId" | "base" | "ownBase" | "merged"> & { head: string };

interface ApplyOptions extends Pick<Supervisor, "moved"> {
  signal: AbortSignal;
  warn(message: string): void;
}

const mark = (ledger: Ledger, rowId: string, merge: StoredRow["merge"], conflicts: string[] = []) =>
  ledger.update(
    rowId,
    (row) => row && { ...row, merge, conflicts, merged: merge === "applied" ? row.head : row.merged },
  );

/** Gives a problem for each workspace that got none of its rows. */
export async function applyRows(context: BatchContext, options: ApplyOptions): Promise<string[]> {
  const problems: string[] = [];
  for (const [workspace, rows] of await mergeableRows(context.ledger)) {
    const problem = options.signal.aborted ? undefined : await deliverRows(context, workspace, rows, options);
    if (problem) problems.push(`Nothing was merged into ${workspace}. ${problem}`);
  }
  return problems;
}

async function mergeableRows(ledger: Ledger): Promise<Map<string, Mergeable[]>> {
  const byWorkspace = new Map<string, Mergeable[]>();
  for await (const row of ledger) {
    const { id, workspace, taskId, base, ownBase, head, changes, merge, merged } = row;
    if (categoryOf(row) !== "succeeded" || merge === "applied" || merge === "unchanged") continue;
    if (!(changes || merged) || head === undefined) await mark(ledger, id, "unchanged");
    else {
      if (!byWorkspace.has(workspace)) byWorkspace.set(workspace, []);
      byWorkspace.get(workspace)?.push({ id, workspace, taskId, base, ownBase, merged, head });
    }
  }
  return byWorkspace;
}

/** What a row has done since it was last merged. Uncommitted work that its git commands discarded is no part of that. */
async function unmergedChanges(store: SnapshotStore, { base, ownBase = base, merged, head }: Mergeable, owner: string) {
  if (merged === undefined) return { base: ownBase, head };
  const paths = await store.changedPaths(base, ownBase);
  return { base: await store.pick(merged, { owner, from: ownBase, paths }), head };
}

async function deliverRows(context: BatchContext, workspace: string, rows: Mergeable[], options: ApplyOptions) {
  const { ledger, backend, lock, record, services } = context;
  const { signal, warn, moved } = options;
  const { home, env } = services;
  const store = openStore({ home, workspace, env });
  const project = await given(context.loadWorkspaceProject)(workspace);
  const { verify } = project.settings;
  const root = join(home, "batches", `${ledger.id}.merged`);
  const copy = { root, project, env, options: runOptionsOf(record.config), signal };
  const changed = new Set<string>();
  const sets: { base: string; head: string }[] = [];
  for (const row of rows) {
    await backend.fetchSnapshots(row);
    const changes = await unmergedChanges(store, row, ownerOf(ledger.id));
    for (const path of await store.changedPaths(changes.base, changes.head)) changed.add(path);
    sets.push(changes);
  }
  const findSwitch = async () => {
    const switched = switchNotice(record.branches?.[workspace], await store.currentBranch(workspace));
    return switched && `${switched} To merge the rows there, run: troupe batch retry ${ledger.id} --apply`;
  };

  let rowIds: string[] = [];
  const delivery = deliver(
    {
      stops: () => fromEvent(signal, "abort").pipe(map(() => ({ type: "stop", kind: "halt" }))),
      snapshot: async () => ({ next: "merge", problem: await findSwitch() }),
      async merge({ overtaken }) {
        const target = {
          store,
          owner: ownerOf(ledger.id),
          folder: workspace,
          include: [...changed, ...overtaken.flat()],
        };
        const { from, to, conflicts } = await mergeInto(target, sets, "leaveOut");
        rowIds = [];
        for (const [index, { id }] of rows.entries()) {
          const paths = given(conflicts[index]).map(({ path }) => path);
          if (paths.length > 0) await mark(ledger, id, "conflict", paths);
          else rowIds.push(id);
        }
        return { from, to, verify: Boolean(verify) && rowIds.length > 0 };
      },
      async catchUp({ merge }) {
        await store.removeCopy(root);
        await store.createCopy({ from: workspace, snapshot: given(merge).to, to: root });
        return undefined;
      },
      setUpCopy: () => setUpCopy(copy, warn),
      async verify() {
        const failure = await runInCopy(copy, given(verify));
        return failure && `With all rows together, \`${verify}\` ${failure}`;
      },
      async apply({ merge }) {
        if (await findSwitch()) return [];
        const { from, to } = given(merge);
        // Rejects if another process has taken the batch over meanwhile.
        await lock.append([], { sync: false });
        return finishApply(context, { workspace, from, to, rowIds, landed: false });
      },
    },
    { moved },
  );
  return (await delivery.finally(() => store.removeCopy(root))).problem;
}

/** Intent, effect, result. After a crash it is called again with what was noted. Gives the paths in the way, if any. */
export async function finishApply({ ledger, services }: BatchContext, landing: PendingApply) {
  if (!landing.landed) {
    const { workspace } = landing;
    await ledger.note({ landing });
    const store = openStore({ home: services.home, workspace, env: services.env });
    const blocked = blockedIn(await store.apply(workspace, landing));
    await ledger.note({ landing: blocked ? undefined : { ...landing, landed: true } });
    if (blocked) return blocked;
  }
  for (const rowId of landing.rowIds) await mark(ledger, rowId, "applied");
  await ledger.note({ landing: undefined });
  return undefined;
}
