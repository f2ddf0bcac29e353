// The ignored files that a task has made, changed or moved in its copy. They are its work like any others.
import { mkdirSync, renameSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { posix } from "node:path";
import type { Database } from "../database.ts";
import { contentAt, inTurns } from "../files.ts";
import type { Version } from "../memory.ts";
import { modeOf } from "../modes.ts";
import { writeObject } from "../objects.ts";
import { fromRaw, lookAt, onDisk, type RawPath, statOf, unlessMissing } from "../paths.ts";
import { IGNORED_LIMIT, type IgnoredFile, walkIgnored, withinLimit } from "../take/walk-ignored.ts";
import { additions, type Edit, EMPTY, fileAt, filesOf, graft } from "../trees.ts";
import { identityOf, readGiven, writeGiven } from "./given.ts";
import { readOrigin } from "./origin.ts";
import { unlessUnreadable } from "./scan.ts";

/** The task's files that are not among `taken`, in one group for each outermost ignored file or folder. */
async function findOwn(db: Database, copy: string, taken: ReadonlySet<RawPath>): Promise<IgnoredFile[][]> {
  const given = readGiven(db, copy).files;
  const isWanted = ({ path, stats }: IgnoredFile) => given.get(path)?.identity !== identityOf(stats);
  return (await walkIgnored(db, copy, { taken, isWanted })).groups;
}

/** What a snapshot of the copy takes besides `taken`. */
export const ownIgnoredPaths = async (db: Database, copy: string, taken: ReadonlySet<RawPath>): Promise<RawPath[]> =>
  withinLimit(copy, await findOwn(db, copy, taken)).map(({ path }) => path);

const findUnsaved = (db: Database, copy: string, head: string) => findOwn(db, copy, new Set(filesOf(db, head).keys()));

export interface DisownOptions {
  /** The copy's snapshot from before the command. */
  head: string;
  /** When the command began. It tells the command's large output from the task's, which no snapshot holds either. */
  sinceMs?: number;
}

/** Notes that the ignored files which one of the user's commands has just written are not the task's. */
export async function disownIgnored(db: Database, folder: string, { head, sinceMs = Infinity }: DisownOptions) {
  const copy = await realpath(folder);
  const groups = await findUnsaved(db, copy, head);
  const written = [...withinLimit(copy, groups), ...groups.flat().filter(({ stats }) => stats.ctimeMs >= sinceMs)];
  if (written.length === 0) return;
  const given = readGiven(db, copy);
  for (const { path, stats } of written)
    given.files.set(path, { ...given.files.get(path), identity: identityOf(stats) });
  writeGiven(db, copy, given);
}

/** The task's ignored files that the snapshot `head` lacks, as those past the limit. With `moveTo`, they go there. */
export async function unsavedIgnored(db: Database, folder: string, options: { head: string; moveTo?: string }) {
  const { head, moveTo } = options;
  const copy = await unlessMissing(realpath(folder));
  if (!copy) return [];
  const paths = (await findUnsaved(db, copy, head)).flat().map(({ path }) => path);
  if (moveTo === undefined) return paths.map(fromRaw);
  for (const path of paths) {
    mkdirSync(onDisk(moveTo, posix.dirname(path)), { recursive: true, mode: 0o700 });
    renameSync(onDisk(copy, path), onDisk(moveTo, path));
  }
  return paths.map(fromRaw);
}

export interface OriginalsOptions {
  owner: string;
  copy: string;
  head: string;
  /** What the last call gave. The parent's files may have changed since, or this may be a new copy. */
  earlier?: string;
}

/** `base` with the parent's ignored files that `head` has changed or moved, as they were when the copy got them. */
export async function withOriginals(db: Database, base: string, options: OriginalsOptions): Promise<string> {
  const { owner, head, earlier = base } = options;
  const added = additions(db, base, head);
  if (added.length === 0) return base;
  const copy = await realpath(options.copy);
  const { parent, files: given } = readGiven(db, copy);
  const { carried = EMPTY } = (await readOrigin(db, copy)) ?? {};
  const look = lookAt(copy);

  /** Undefined if the parent has changed the file since, for then there is nothing to merge. */
  const originalOf = (path: RawPath): Version | undefined => {
    const known = fileAt(db, earlier, path) ?? fileAt(db, carried, path);
    const source = given.get(path)?.source;
    if (known || !parent || !source) return known;
    return unlessUnreadable(() => {
      const stats = statOf(onDisk(parent, path));
      if (!stats || identityOf(stats) !== source || stats.size > IGNORED_LIMIT.bytes) return undefined;
      return { mode: modeOf(stats), id: writeObject(db, "blob", contentAt(onDisk(parent, path), stats)) };
    });
  };

  const byIdentity = new Map([...given].map(([path, { identity }]) => [identity, path]));
  const addedIds = new Set(added.map(({ after }) => after?.id));
  const originals: Edit[] = additions(db, base, earlier).filter(({ after }) => addedIds.has(after?.id));
  await inTurns(added, ({ path, after }) => {
    const stats = look(path);
    const givenAs = stats && byIdentity.get(identityOf(stats));
    const isAsGiven = givenAs === path && given.get(path)?.source !== undefined;
    originals.push({ path, after: originalOf(path) ?? (isAsGiven ? after : undefined) });
    if (givenAs && !look(givenAs)) originals.push({ path: givenAs, after: originalOf(givenAs) });
  });
  const found = originals.filter(({ after }) => after);
  return found.length > 0 ? db.keep(owner, graft(db, base, found)) : base;
}
