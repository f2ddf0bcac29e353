// Ignored files are delivered like any others, but they are never a conflict, and merely deleting one is no work.
import type { IgnoredChange as Change, Merged, SnapshotStore } from "@troupe/workspace";

export interface IgnoredRules {
  /** What file tools wrote. Where both sides changed such a file, their changes are merged if they can be. */
  written?: ReadonlySet<string>;
  /** Whether to deliver the deletion of an ignored file that was not moved. */
  mayDelete(path: string): boolean;
}

interface Sides {
  store: SnapshotStore;
  owner: string;
  base: string;
  head: string;
  target: string;
}

const overlap = (a: string, b: string): boolean => `${a}/`.startsWith(`${b}/`) || b.startsWith(`${a}/`);

/** Merges `head`, less the changes that have to stay out. `kept` are its files that gave way to the target's. */
export async function mergeAroundIgnored(
  { store, owner, base, head, target }: Sides,
  { written, mayDelete }: IgnoredRules,
  merge: (head: string) => Promise<Merged>,
): Promise<Merged & { kept: string[] }> {
  const whole = await merge(head);
  const changedFrom = async (side: string) => new Set(await store.changedPaths(side, target));
  const [changedThere, differing] = [await changedFrom(base), await changedFrom(head)];
  const contested = whole.conflicts.flatMap(({ path, related }) => [path, ...related]);
  const clashes = ({ path }: Change) =>
    (changedThere.has(path) && differing.has(path) && !written?.has(path)) ||
    contested.some((other) => overlap(path, other));
  const isBareDeletion = ({ path, deleted, moved }: Change) => deleted && !moved && !mayDelete(path);

  const withheld = await store.ignoredChanges(base, head, (change) => clashes(change) || isBareDeletion(change));
  const kept = withheld.filter(({ deleted }) => !deleted);
  // A file whose new name is taken keeps its old one.
  const paths = [...withheld.map(({ path }) => path), ...kept.flatMap(({ moved }) => moved ?? [])];
  if (paths.length === 0) return { ...whole, kept: [] };

  const merged = await merge(await store.pick(head, { owner, from: base, paths }));
  return { ...merged, kept: kept.map(({ path }) => path) };
}
