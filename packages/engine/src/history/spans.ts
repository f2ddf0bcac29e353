import { existsSync } from "node:fs";
import { type Checkpoint, type JournalEvent, type Span, type TaskState, taskOf, unmergedOf } from "@troupe/protocol";
import type { RunContext } from "../run/context.ts";
import { ownPartOf } from "./claims.ts";

type Scope = Pick<RunContext, "state" | "folders">;

/**
 * Joins the checkpoints that follow on from each other, as `spansOf` does. A file that a span only stopped ignoring
 * is put into its `before`, so that it does not look new.
 */
export async function ownSpans(scope: Scope, checkpoints: readonly Checkpoint[]): Promise<Span[]> {
  const { state, folders } = scope;
  const { rootId: owner } = state;
  const { workspace: folder } = taskOf(state, owner);
  const spans: Span[] = [];
  const own: Checkpoint[] = [];
  for (const checkpoint of checkpoints) {
    // Before Troupe changes a folder itself, it looks at every path concerned. So what it adds is really new.
    const { startedAt, before, after } = checkpoint;
    if (startedAt === undefined) own.push({ ...checkpoint, included: await folders.store.changedPaths(before, after) });
    else own.push(await ownPartOf(scope, checkpoint));
  }
  for (const { run, before, after } of runsOf(own)) {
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

/** The part of each span that concerns these files. */
export async function onlyFor({ state, folders }: Scope, spans: readonly Span[], paths: readonly string[]) {
  const parts: Span[] = [];
  for (const { before, after: from } of spans) {
    parts.push({ before, after: await folders.store.pick(before, { owner: state.rootId, from, paths }) });
  }
  return parts.filter(({ before, after }) => before !== after);
}

/** Makes a span's change to another snapshot. A file that does not merge becomes what the span made it, and is named. */
export async function replay({ state, folders: { store } }: Scope, onto: string, { before, after }: Span) {
  const owner = state.rootId;
  const { snapshot, conflicts } = await store.merge({ owner, base: before, parent: onto, child: after });
  const contested = conflicts.flatMap(({ path, related }) => [path, ...related]);
  return { snapshot: await store.pick(snapshot, { owner, from: after, paths: contested }), contested };
}

/** Where a snapshot has markers from one of the tree's merges, and the child's files from just before that merge. */
export async function markersIn({ events, folders }: Scope & { events: readonly JournalEvent[] }, snapshot: string) {
  const found: { paths: string[]; unmarked: string }[] = [];
  for (const event of events) {
    if (event.type !== "move.planned" || event.move.kind !== "catch_up" || !event.move.conflict) continue;
    found.push({ paths: await folders.store.filesWithMarkers(snapshot, event.move.base), unmarked: event.move.from });
  }
  return found;
}

/** All that a task has changed, merged or not, without anyone else's edits. */
export const netChanges = async (scope: Scope, task: TaskState): Promise<Span | undefined> =>
  combineSpans(scope, [...(await ownSpans(scope, task.delivered)), unmergedOf(task) ?? []].flat());

/** One span, in which each file goes from how the first of these that touches it found it, through their changes only. */
export async function combineSpans(scope: Scope, spans: readonly Span[]): Promise<Span | undefined> {
  const { store } = scope.folders;
  const owner = scope.state.rootId;
  if (!spans[0]) return undefined;
  const net = { before: spans[0].before, after: spans[0].before };
  const touched = new Set<string>();
  for (const span of spans) {
    const paths = (await store.changedPaths(span.before, span.after)).filter((path) => !touched.has(path));
    for (const path of paths) touched.add(path);
    const asFound = { owner, from: span.before, paths };
    net.before = await store.pick(net.before, asFound);
    net.after = (await replay(scope, await store.pick(net.after, asFound), span)).snapshot;
  }
  return net;
}
