import { existsSync } from "node:fs";
import { dirname } from "node:path/posix";
import { type Span, taskOf, UsageError } from "@troupe/protocol";
import type { IdleTree } from "./idle-tree.ts";
import { markersIn, replay } from "./spans.ts";

export interface Rework {
  from: string;
  to: string;
  /** The files that stay as they are because they did not merge. */
  conflicts: string[];
  /** Those that stay likewise but are no conflict, since git ignores them: a log, say, or a later build. */
  left: string[];
}

export function requireWorkspace({ state }: IdleTree): void {
  const { workspace } = taskOf(state, state.rootId);
  if (!existsSync(workspace)) throw new UsageError(`The task's folder, ${workspace}, is gone.`);
}

/** What the workspace would hold with these spans replayed onto it. It touches no folder, and never gives markers. */
export async function rework(idle: IdleTree, spans: readonly Span[], { force = false }): Promise<Rework> {
  const { folders, state } = idle;
  const { store } = folders;
  const owner = state.rootId;
  const alongside = [...new Set(spans.flatMap(({ before, after }) => [before, after]))];
  const from = await folders.snapshot(owner, { alongside });

  let to = from;
  const contested = new Set<string>();
  for (const span of spans) {
    const step = await replay(idle, to, span);
    to = step.snapshot;
    for (const path of step.contested) contested.add(path);
  }

  const changed = new Set(await store.changedPaths(from, to));
  for (const marked of await markersIn(idle, to)) {
    const paths = marked.paths.filter((path) => changed.has(path));
    to = await store.pick(to, { owner, from: marked.unmarked, paths });
    for (const path of paths) contested.add(path);
  }
  if (force) return { from, to, conflicts: [], left: [] };

  // A file that is already what force would make it is no conflict.
  const isContested = (path: string): boolean =>
    contested.has(path) || (path.includes("/") && isContested(dirname(path)));
  const paths = (await store.changedPaths(from, to)).filter(isContested);
  const ignored = await store.ignoredChanges(from, to, ({ path }) => isContested(path) && !state.written.has(path));
  const left = ignored.map(({ path }) => path);
  const conflicts = paths.filter((path) => !left.includes(path));
  return { from, to: await store.pick(to, { owner, from, paths }), conflicts, left };
}
