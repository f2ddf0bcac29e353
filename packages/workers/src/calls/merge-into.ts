import { join } from "node:path";
import type { Applied, SnapshotStore } from "@troupe/workspace";

/** How often a merge is made afresh because files changed under it. */
const MAX_ATTEMPTS = 5;
const MAX_NAMED = 20;

export interface Merger {
  store: SnapshotStore;
  owner: string;
  root: string;
  /** Where a version that lost a conflict is put. */
  scratch: string;
  /** Which side the caller's files are on. They win a conflict, since a person may have typed them. */
  caller: "folder" | "incoming";
  apply(span: { from: string; to: string }): Promise<Applied>;
}

/** Merges the changes from `base` to `incoming` into a folder that may be changing. Gives a notice of any conflict. */
export async function mergeInto(merger: Merger, base: string, incoming: string): Promise<string | undefined> {
  const { store, owner, root } = merger;
  const include: string[] = [];
  for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
    const from = await store.snapshot(root, { owner, include, alongside: [base, incoming] });
    const [parent, child] = merger.caller === "folder" ? [from, incoming] : [incoming, from];
    const { snapshot: to, conflicts } = await store.merge({ owner, base, parent, child, keepParent: true });
    const paths = conflicts.flatMap(({ path, related }) => [path, ...related]);
    const notice = paths.length > 0 ? await setAside(merger, child, paths) : undefined;
    const result: Applied = from === to ? { applied: true } : await merger.apply({ from, to });
    if (result.applied) return notice;
    include.push(...result.blocked);
  }
  if (merger.caller === "folder") return setAside(merger, incoming, await store.changedPaths(base, incoming));
  throw new Error(`These files keep changing on the worker: ${listOf(include)}.`);
}

async function setAside({ store, scratch }: Merger, snapshot: string, paths: string[]): Promise<string> {
  const to = join(scratch, `conflict-${snapshot.slice(0, 8)}`);
  await store.exportFiles(snapshot, { paths, to });
  return (
    `Changes made on the worker clash with changes made in the workspace meanwhile: ${listOf(paths)}. ` +
    `The workspace keeps its own version. The worker's, unless it deleted the file, is under ${to}.`
  );
}

function listOf(paths: readonly string[]): string {
  const names = [...new Set(paths)];
  const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "";
  return names.slice(0, MAX_NAMED).join(", ") + more;
}
