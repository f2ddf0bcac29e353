import { Folders, takeRepository } from "@troupe/engine";
import { failureOf, taskOf } from "@troupe/protocol";
import { ownerOf } from "../backend.ts";
import { waitsText } from "../report/words.ts";
import { landingsOf, type StoredRow } from "../row.ts";
import type { RowRun, TaskRun } from "./task.ts";

/** Stores in the row what its task has made so far. Gives the task's folders. */
export async function saveWork({ services, project, claim, publish }: RowRun, { state }: TaskRun): Promise<Folders> {
  const { row } = claim;
  const folders = new Folders(state, { home: services.home, workspace: project.root, env: services.env });
  const { store } = folders;
  const { isolation, ending, checks, followUps } = taskOf(state, row.taskId);
  // Until a conflict is resolved, the row's work is what it was before it went back, with no markers.
  if (row.onto !== undefined && ending?.status !== "completed") {
    await claim.save({ usage: state.usage });
    return folders;
  }
  const base = isolation?.base ?? row.base;
  const head = folders.exists(row.taskId)
    ? await folders.snapshot(row.taskId, { alongside: [base] })
    : (isolation?.head ?? base);
  const { ownBase } = (await takeRepository({ folders, state }, row.taskId, head)) ?? isolation ?? {};
  for (const snapshot of ownBase ? [ownBase, head] : [head]) {
    // The row's patch outlives its task, which `gc` may remove.
    await store.keep(snapshot, { owner: ownerOf(claim.ledger.id) });
    await publish?.(snapshot);
  }
  const files = await store.changes(ownBase ?? base, head);
  const sum = (side: "added" | "removed") => files.reduce((lines, file) => lines + (file.lines?.[side] ?? 0), 0);
  await claim.save({
    base,
    head,
    ownBase,
    // What it merged earlier is in its new base.
    ...(base !== row.base && { merged: undefined, landings: landingsOf(row) }),
    ...(row.onto !== undefined && { onto: undefined, conflicts: [] }),
    changes: files.length > 0 ? { files: files.length, added: sum("added"), removed: sum("removed") } : null,
    merge: head === row.head ? row.merge : null,
    attempts: 1 + followUps.length + checks.returned,
    result: ending?.result ?? null,
    output: ending?.output ?? null,
    usage: state.usage,
  });
  return folders;
}

/** What the end of its task's run means for the row. */
export async function judge({ claim }: RowRun, { summary, state, outage }: TaskRun): Promise<Partial<StoredRow>> {
  const { status, error, waiting } = summary;
  const { ending, checks } = taskOf(state, state.rootId);
  if (ending?.result !== undefined) {
    const failure = checks.last && failureOf(checks.last);
    // A row that went back, and turned out to have no conflict, is not checked again.
    const verified = checks.last ? !failure : claim.row.verified;
    return { status: "completed", ended: true, verified, verifyOutput: failure ? `The check ${failure}` : null };
  }
  if (outage) {
    await claim.ledger.stop({ status: "paused", error: error ?? undefined });
    return { status: "interrupted", error, outage };
  }
  if (status !== "blocked") return { status, ended: ending !== undefined, error };
  return { status, ended: false, waiting, error: error ?? waitsText(waiting) };
}

/** A row that has not resolved its conflict has still succeeded. It is only left out, and its error says why. */
export function unresolved({ verified }: StoredRow, outcome: Partial<StoredRow>): Partial<StoredRow> {
  const { ended = false, waiting = [], error = outcome.verifyOutput } = outcome;
  return { status: "completed", verified, verifyOutput: null, ended, waiting, error: error ?? null };
}
