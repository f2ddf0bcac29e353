// One delivery to a workspace: of all the rows that are being applied to it, or undone.
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import {
  blockedIn,
  keepClashing,
  type MergeTarget,
  mergeInto,
  switchNotice,
  tooLargeNotice,
  updateDependencies,
} from "@troupe/engine";
import { deliver, given, type Merge, type Supervisor } from "@troupe/machines";
import { changedManifests, openStore } from "@troupe/workspace";
import { fromEvent, map } from "rxjs";
import { ownerOf } from "../backend.ts";
import { installTarget, runInFolder, setUpCopy } from "../commands.ts";
import { runOptionsOf } from "../options.ts";
import type { PendingApply } from "../record.ts";
import { type Landing, landingsOf, type StoredRow } from "../row.ts";
import type { BatchContext } from "./context.ts";

/** Changes of one row. They are left out if any other of that row's are, or those of a row that they require. */
export interface RowChanges {
  rowId: string;
  base: string;
  head: string;
  requires: readonly string[];
}

export interface DeliveryOptions extends Pick<Supervisor, "moved"> {
  signal: AbortSignal;
  warn(message: string): void;
}

async function mergeWholeRows(target: MergeTarget, all: readonly RowChanges[]) {
  const dropped = new Set<string>();
  for (let sets = all; ; ) {
    const { from, to, ...each } = await mergeInto(target, sets, "leaveOut");
    const merges = sets.map((set, n) => ({
      set,
      step: given(each.steps[n]),
      found: given(each.conflicts[n]),
      kept: given(each.kept[n]),
    }));
    const conflicts = new Map<string, string[]>();
    for (const { set, found } of merges)
      if (found.length > 0)
        conflicts.set(
          set.rowId,
          found.map(({ path }) => path),
        );
    const isOut = (rowId: string) => conflicts.has(rowId) || dropped.has(rowId);
    const toDrop = merges.filter(({ set, found }) => set.requires.some(isOut) || (isOut(set.rowId) && !found.length));
    if (toDrop.length === 0) return { from, to, conflicts, merged: merges.filter(({ found }) => found.length === 0) };
    const droppedSets = new Set(toDrop.map(({ set }) => set));
    for (const { rowId } of droppedSets) dropped.add(rowId);
    sets = sets.filter((set) => !droppedSets.has(set));
  }
}

/** Gives the paths in which each row conflicts, and the workspace's new `files`, or the problem that kept all rows out. */
export async function deliverRows(
  context: BatchContext,
  workspace: string,
  sets: readonly RowChanges[],
  options: DeliveryOptions,
) {
  const { ledger, lock, record, services } = context;
  const undo = context.action === "undo";
  const { signal, warn, moved } = options;
  const { home, env } = services;
  const store = openStore({ home, workspace, env });
  const project = await given(context.loadWorkspaceProject)(workspace);
  const { verify } = project.settings;
  const root = join(home, "batches", `${ledger.id}.merged`);
  const copy = {
    root,
    statePrefix: `${root}.state-`,
    project,
    store,
    env,
    options: runOptionsOf(record.config),
    signal,
    warn,
  };
  const install = async (folder: string, { from, to }: Merge) =>
    updateDependencies(installTarget({ ...copy, root: folder }, to), await changedManifests(store, from, to));
  const changed = new Set<string>();
  for (const { base, head } of sets) for (const path of await store.changedPaths(base, head)) changed.add(path);
  const findSwitch = async () => {
    const switched = switchNotice(record.branches?.[workspace], await store.currentBranch(workspace));
    return switched && `${switched} To go on there, run: troupe batch ${undo ? "undo" : "apply"} ${ledger.id}`;
  };

  let last: Awaited<ReturnType<typeof mergeWholeRows>> | undefined;
  const delivery = deliver(
    {
      snapshot: async () => ({ next: "merge", problem: await findSwitch() }),
      async merge({ overtaken }) {
        const target = {
          store,
          owner: ownerOf(ledger.id),
          folder: workspace,
          include: [...changed, ...overtaken.flat()],
          ignored: undo ? undefined : { mayDelete: () => false },
        };
        last = await mergeWholeRows(target, sets);
        const { from, to, merged } = last;
        return { from, to, verify: Boolean(verify) && merged.length > 0 && !undo };
      },
      async catchUp({ merge }) {
        await store.removeCopy(root);
        await store.createCopy({ from: workspace, snapshot: given(merge).to, to: root });
        return undefined;
      },
      async setUpCopy({ merge }) {
        const { tooLarge } = await store.fillCopy({ from: workspace, to: root });
        for (const path of tooLarge) warn(tooLargeNotice(path));
        await (project.settings.setup ? setUpCopy(copy, warn) : install(root, given(merge)));
      },
      setUpTarget: ({ merge }) => install(project.root, given(merge)),
      async verify() {
        const failure = await runInFolder(copy, { command: given(verify) });
        return failure && `With all rows together, \`${verify}\` ${failure}`;
      },
      async apply({ merge }) {
        if (await findSwitch()) return [];
        const { from, to } = given(merge);
        // Rejects if another process has taken the batch over meanwhile.
        await lock.append([], { sync: false });
        const { merged } = given(last);
        for (const { set, kept } of merged.filter((one) => one.kept.length > 0)) {
          const { taskId } = given(await ledger.row(set.rowId));
          const notice = await keepClashing({ store, home }, taskId, set.head, kept);
          if (notice) warn(notice);
        }
        const at = services.clock.now();
        const rowIds = merged.map(({ set }) => set.rowId);
        const landings = merged.map(({ step }, index) => ({ ...step, at, index }));
        return finishApply(context, { workspace, from, to, rowIds, landings, undo, landed: false });
      },
    },
    { moved, stops$: fromEvent(signal, "abort").pipe(map(() => ({ type: "stop", kind: "halt" }))) },
  );
  const { status, problem } = await delivery.finally(() => store.removeCopy(root));
  const { conflicts = new Map<string, string[]>(), to } = last ?? {};
  return { conflicts, problem, files: status === "delivered" ? to : undefined };
}

/** Intent, effect, result. After a crash it is called again with what was noted. Gives the paths in the way, if any. */
export async function finishApply(
  { ledger, services }: Pick<BatchContext, "ledger" | "services">,
  landing: PendingApply,
) {
  if (!landing.landed) {
    const { workspace } = landing;
    await ledger.note({ landing });
    const store = openStore({ home: services.home, workspace, env: services.env });
    const blocked = blockedIn(await store.apply(workspace, landing));
    await ledger.note({ landing: blocked ? undefined : { ...landing, landed: true } });
    if (blocked) return blocked;
  }
  for (const [index, rowId] of landing.rowIds.entries()) {
    await ledger.update(rowId, (row) => row && (landing.undo ? undone(row) : applied(row, landing.landings?.[index])));
  }
  await ledger.note({ landing: undefined });
  return undefined;
}

function applied(row: StoredRow, landing: Landing | undefined): StoredRow {
  // After a crash it may have this one already.
  const earlier = landingsOf(row).filter((other) => !isDeepStrictEqual(other, landing));
  const landings = landing ? [...earlier, landing] : row.landings;
  return { ...row, merge: "applied", conflicts: [], error: null, merged: row.head, landings };
}

const undone = (row: StoredRow): StoredRow => ({ ...row, merge: null, merged: undefined, landings: [] });
