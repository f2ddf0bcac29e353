import { existsSync } from "node:fs";
import { type Checkpoint, type Span, taskOf } from "@troupe/protocol";
import type { IdleTree } from "./idle-tree.ts";

/**
 * Joins the checkpoints that follow on from each other, as `spansOf` does. A file that a span only stopped ignoring
 * is put into its `before`, so that it does not look new.
 */
export async function ownSpans({ state, folders }: IdleTree, checkpoints: readonly Checkpoint[]): Promise<Span[]> {
  const { rootId: owner } = state;
  const { workspace: folder } = taskOf(state, owner);
  const spans: Span[] = [];
  for (const { run, before, after } of runsOf(checkpoints)) {
    if (before === after) continue;
    const later = run.flatMap((step) => [{ snapshot: step.before, include: step.included }, { snapshot: step.after }]);
    const whole = existsSync(folder) ? await folders.store.withIgnored(before, { owner, folder, later }) : before;
    spans.push({ before: whole, after });
  }
  return spans;
}

function runsOf(checkpoints: readonly Checkpoint[]) {
  const runs: (Span & { run: Checkpoint[] })[] = [];
  for (const checkpoint of checkpoints) {
    const { before, after } = checkpoint;
    const last = runs.at(-1);
    if (last?.after === before) {
      last.after = after;
      last.run.push(checkpoint);
    } else runs.push({ before, after, run: [checkpoint] });
  }
  return runs;
}

/** The spans that undo these. */
export const reversed = (spans: readonly Span[]): Span[] =>
  spans.map(({ before, after }) => ({ before: after, after: before })).reverse();

/** Makes a span's change to another snapshot. A file that does not merge becomes what the span made it, and is named. */
export async function replay({ state, folders: { store } }: IdleTree, onto: string, { before, after }: Span) {
  const owner = state.rootId;
  const { snapshot, conflicts } = await store.merge({ owner, base: before, parent: onto, child: after });
  const contested = conflicts.flatMap(({ path, related }) => [path, ...related]);
  return { snapshot: await store.pick(snapshot, { owner, from: after, paths: contested }), contested };
}

/** Where a snapshot has markers from one of the tree's merges, and the child's files from just before that merge. */
export async function markersIn({ events, folders }: IdleTree, snapshot: string) {
  const found: { paths: string[]; unmarked: string }[] = [];
  for (const event of events) {
    if (event.type !== "move.planned" || event.move.kind !== "catch_up" || !event.move.conflict) continue;
    found.push({ paths: await folders.store.filesWithMarkers(snapshot, event.move.base), unmarked: event.move.from });
  }
  return found;
}
