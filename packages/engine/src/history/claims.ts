// Several root tasks may work in one folder at once, so what changes during one's call may be another's work.
import { join } from "node:path";
import { type Checkpoint, type Span, taskOf } from "@troupe/protocol";
import { pathWithin } from "@troupe/workspace";
import type { SharedServices } from "../run/context.ts";
import { type IdleTree, readTree } from "./idle-tree.ts";

type Scope = Pick<IdleTree, "state" | "folders"> & Partial<Pick<IdleTree, "claimed">>;

/** Finds the paths in the tree's checkpoints that other trees' journals claim, and notes them in `idle.claimed`. */
export async function loadClaims(services: SharedServices, idle: IdleTree): Promise<void> {
  const { workspace, checkpoints, isolation } = taskOf(idle.state, idle.state.rootId);
  const calls = checkpoints.filter((checkpoint) => checkpoint.startedAt !== undefined);
  const since = calls[0]?.startedAt;
  if (isolation || since === undefined) return;
  const sharesFiles = (other: string) => (pathWithin(workspace, other) ?? pathWithin(other, workspace)) !== undefined;

  for (const { rootId, summary, held } of await services.journal.list()) {
    if (rootId === idle.state.rootId) continue;
    if (summary && (!sharesFiles(summary.workspace) || (!held && summary.updatedAt < since))) continue;
    // A journal that cannot be read claims nothing, and must not keep another task from being undone.
    const other = await readTree(services, rootId).catch(() => undefined);
    const root = other && taskOf(other.state, rootId);
    if (!other || !root || root.isolation || !sharesFiles(root.workspace)) continue;
    for (const theirs of root.checkpoints) {
      for (const ours of calls.filter((call) => overlap(call, theirs))) {
        const claimed = await claimedBy(other, theirs, ours);
        const paths = claimed.flatMap((path) => pathWithin(workspace, join(root.workspace, path)) ?? []);
        const notOurs = paths.filter((path) => !ours.included.includes(path));
        idle.claimed.set(keyOf(ours), [...(idle.claimed.get(keyOf(ours)) ?? []), ...notOurs]);
      }
    }
  }
}

const keyOf = ({ taskId, seq }: Checkpoint): string => `${taskId} ${seq}`;

const startOf = ({ startedAt, at }: Checkpoint): number => startedAt ?? at;

const overlap = (a: Checkpoint, b: Checkpoint): boolean => startOf(a) <= b.at && startOf(b) <= a.at;

async function claimedBy({ folders }: IdleTree, theirs: Checkpoint, ours: Checkpoint): Promise<string[]> {
  if (theirs.startedAt !== undefined && theirs.included.length > 0) return theirs.included;
  // A command that ran all the while saw our change as we see its. The shorter one has the better claim.
  if (startOf(theirs) < startOf(ours) && theirs.at > ours.at) return [];
  const left = new Set(theirs.left);
  return (await folders.store.changedPaths(theirs.before, theirs.after)).filter((path) => !left.has(path));
}

/** The paths that changed during a checkpoint's call, but not by it. */
const leftIn = ({ claimed }: Scope, checkpoint: Checkpoint): string[] => [
  ...(checkpoint.left ?? []),
  ...(claimed?.get(keyOf(checkpoint)) ?? []),
];

/** Those of them that really differ, for the user to be told of. */
export async function namesLeft(idle: IdleTree, checkpoints: readonly Checkpoint[]): Promise<string[]> {
  const names = new Set<string>();
  for (const checkpoint of checkpoints) {
    const left = new Set(leftIn(idle, checkpoint));
    if (left.size === 0) continue;
    for (const path of await idle.folders.store.changedPaths(checkpoint.before, checkpoint.after)) {
      if (left.has(path)) names.add(path);
    }
  }
  return [...names].sort();
}

/** The paths that count as a command's work only because they changed while it ran, and so may hold a person's edit. */
export async function changedDuringCommands(idle: IdleTree, checkpoints: readonly Checkpoint[]): Promise<Set<string>> {
  const paths = new Set<string>();
  for (const checkpoint of checkpoints) {
    if (checkpoint.startedAt === undefined || checkpoint.included.length > 0) continue;
    const { before, after } = await ownPartOf(idle, checkpoint);
    for (const path of await idle.folders.store.changedPaths(before, after)) paths.add(path);
  }
  return paths;
}

/** The checkpoint with those paths as they were after it, so that it neither shows nor undoes their change. */
export async function ownPartOf(idle: Scope, checkpoint: Checkpoint): Promise<Checkpoint> {
  const paths = leftIn(idle, checkpoint);
  if (paths.length === 0) return checkpoint;
  const { before, after: from } = checkpoint;
  return { ...checkpoint, before: await idle.folders.store.pick(before, { owner: idle.state.rootId, from, paths }) };
}

/** Spans that bring back the files which went missing around a crash. Who deleted them is a guess, so `force` does. */
export async function deletionsInDoubt({ folders, state }: IdleTree, checkpoints: readonly Checkpoint[]) {
  const spans: Span[] = [];
  for (const { before, after, left } of checkpoints) {
    if (!left) continue;
    const paths = (await folders.store.newFiles(after, before)).filter((path) => left.includes(path));
    spans.push({ before: after, after: await folders.store.pick(after, { owner: state.rootId, from: before, paths }) });
  }
  return spans;
}
