import type { Span } from "@troupe/protocol";
import type { Conflict, SnapshotStore } from "@troupe/workspace";
import { type IgnoredRules, mergeAroundIgnored } from "./ignored.ts";

export interface MergeTarget {
  store: SnapshotStore;
  /** What the store keeps the new snapshots for. */
  owner: string;
  folder: string;
  /** Paths to merge even if git ignores them. */
  include: readonly string[];
  /** Without these, ignored files are merged like any others. */
  ignored?: IgnoredRules;
  /** Stands for the folder's files, in place of those that it has now. */
  snapshot?: string;
}

/** The changes from one snapshot to another. */
export interface Changes {
  base: string;
  head: string;
}

/** What a conflict leads to: markers in the file, one side's version of it, or none of those changes at all. */
export type OnConflict = "mark" | "keepTarget" | "keepChanges" | "leaveOut";

/**
 * Merges each set of changes in turn with the folder as it is now, three-way, and gives the conflicts of each and
 * the step that each made. `kept` are the ignored files of each that gave way to the folder's.
 * The result is only in the store: applying the step from `from` to `to` is up to the caller.
 */
export async function mergeInto(target: MergeTarget, sets: readonly Changes[], onConflict: OnConflict) {
  const { store, owner, folder, include, ignored } = target;
  const alongside = [...new Set(sets.map(({ base }) => base)), ...sets.slice(-1).map(({ head }) => head)];
  const from = target.snapshot ?? (await store.snapshot(folder, { owner, include, alongside }));
  const keepParent = onConflict === "keepTarget" || onConflict === "keepChanges";
  const conflicts: Conflict[][] = [];
  const steps: Span[] = [];
  const kept: string[][] = [];
  let to = from;
  for (const { base, head } of sets) {
    const merge = (changed: string) => {
      const sides = onConflict === "keepChanges" ? { parent: changed, child: to } : { parent: to, child: changed };
      return store.merge({ owner, base, ...sides, folder, keepParent });
    };
    const merged = ignored
      ? await mergeAroundIgnored({ store, owner, base, head, target: to }, ignored, merge)
      : { ...(await merge(head)), kept: [] };
    kept.push(merged.kept);
    conflicts.push(merged.conflicts);
    const before = to;
    if (merged.conflicts.length === 0 || onConflict !== "leaveOut") to = merged.snapshot;
    steps.push({ before, after: to });
  }
  return { from, to, kept, conflicts, steps };
}
