import { lstat, rm } from "node:fs/promises";
import { isAbsolute, resolve } from "node:path";
import type { HostCall, Outcome, PlannedWrite } from "@troupe/protocol";
import { discardDrafts, hashFile, hashOf, type StagedWrite, stageWrite } from "@troupe/workspace";
import { ok, ToolError } from "../outcome.ts";
import type { FileChange } from "../tool.ts";
import { diffOf, MAX_DIFF_CHARS } from "./diff.ts";

type Seen = HostCall["seen"];

const writeOf = ({ place, before, after }: FileChange): PlannedWrite => ({
  path: place.path,
  before: before && hashOf(before),
  after: after && hashOf(after),
});

/** Whether the model knows another version of the file than the one that is there. */
const isStale = ({ path, before }: PlannedWrite, seen: Seen): boolean =>
  before !== null && Object.hasOwn(seen, path) && seen[path] !== before;

/** The intent to journal. Refuses to overwrite what the model has not seen. */
export function plannedWrites(changes: readonly FileChange[], seen: Seen): PlannedWrite[] {
  return changes.map((change) => {
    const write = writeOf(change);
    if (!change.overwrites || write.before === write.after || !isStale(write, seen)) return write;
    throw new ToolError(`${write.path} has changed since you read it. Read it again, and keep those changes.`);
  });
}

/** Writes all of the changes, or none if one cannot be staged. `intent` is what was approved and journalled. */
export async function applyChanges(
  changes: readonly FileChange[],
  seen: Seen,
  intent?: readonly PlannedWrite[],
): Promise<Outcome> {
  const writes = plannedWrites(changes, seen);
  const unplanned = intent && writes.find((write) => !intent.some((other) => isSameWrite(write, other)));
  if (unplanned) throw changedMeanwhile(unplanned.path);
  const diff = diffOf(changes, MAX_DIFF_CHARS.result);

  const staged: StagedWrite[] = [];
  try {
    for (const change of changes) staged.push(await stage(change));
    // Staging waits for the disk, which is time enough for an editor to save.
    for (const change of changes) {
      if ((await hashFile(change.place.absolute)) !== writeOf(change).before) throw changedMeanwhile(change.place.path);
    }
    for (const write of staged) await write.commit();
  } finally {
    await Promise.all(staged.map((write) => write.discard()));
  }
  return { ...written(writes, seen), diff };
}

const isSameWrite = (a: PlannedWrite, b: PlannedWrite): boolean =>
  a.path === b.path && a.before === b.before && a.after === b.after;

const changedMeanwhile = (path: string) =>
  new ToolError(`${path} changed while this call waited, so nothing was written. Read it, and try again.`);

async function stage({ place, before, after, movedFrom }: FileChange): Promise<StagedWrite> {
  const nothing = async () => {};
  if (after && before?.equals(after)) return { commit: nothing, discard: nothing };
  if (after) return stageWrite(place.absolute, after, movedFrom?.absolute);
  if ((await lstat(place.named)).isSymbolicLink()) {
    throw new ToolError(`${place.named} is a link to ${place.path}. Remove it with a command.`);
  }
  return { commit: () => rm(place.absolute), discard: nothing };
}

function written(writes: readonly PlannedWrite[], seen: Seen): Outcome {
  // An edit to a stale file leaves it stale: the model still has not seen the rest.
  const known = writes.filter((write) => !isAbsolute(write.path) && !isStale(write, seen));
  return ok(writes.map(sentence).join("\n"), {
    seen: Object.fromEntries(known.map(({ path, after }) => [path, after])),
  });
}

function sentence({ path, before, after }: PlannedWrite): string {
  if (before === after) return `${path} already had this content.`;
  if (before === null) return `Created ${path}.`;
  return after === null ? `Deleted ${path}.` : `Changed ${path}.`;
}

/** What the disk says of writes whose result was lost; `undefined` if none of them happened. */
export async function recoverWrites(writes: readonly PlannedWrite[], call: HostCall): Promise<Outcome | undefined> {
  await Promise.allSettled(writes.map(({ path }) => discardDrafts(resolve(call.folder.root, path))));
  const now = await Promise.all(writes.map(({ path }) => hashFile(resolve(call.folder.root, path))));
  if (writes.every(({ before }, index) => now[index] === before)) return undefined;
  if (writes.every(({ after }, index) => now[index] === after)) return written(writes, call.seen);

  const states = writes.map(({ path, before, after }, index) => {
    if (now[index] === after) return `- ${path}: done`;
    return `- ${path}: ${now[index] === before ? "not done" : "unknown, as something else has changed it"}`;
  });
  const text = ["Troupe was stopped during this call. Read these files before you go on.", ...states].join("\n");
  return { status: "interrupted", text };
}
