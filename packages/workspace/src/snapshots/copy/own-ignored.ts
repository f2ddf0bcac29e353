// The ignored files that a task has made, changed or moved in its copy. They are its work like any others.
import { accessSync, constants, mkdirSync, readdirSync, renameSync, type Stats } from "node:fs";
import { realpath } from "node:fs/promises";
import { posix } from "node:path";
import type { Database } from "../database.ts";
import { contentAt, inTurns } from "../files.ts";
import type { Version } from "../memory.ts";
import { modeOf } from "../modes.ts";
import { writeObject } from "../objects.ts";
import { foldersAbove, fromRaw, isStorable, lookAt, onDisk, type RawPath, statOf, unlessMissing } from "../paths.ts";
import { additions, type Edit, EMPTY, fileAt, filesOf, graft } from "../trees.ts";
import { isDependencyOrCache } from "./dependencies.ts";
import { identityOf, readGiven, writeGiven } from "./given.ts";
import { readOrigin } from "./origin.ts";
import { unlessUnreadable } from "./scan.ts";
import { NEVER_COPIED } from "./sources.ts";

/** How much of them a snapshot takes. */
const LIMIT = { files: 10_000, bytes: 64 * 2 ** 20 };

interface OwnFile {
  path: RawPath;
  stats: Stats;
}

/** The task's files that are not among `taken`, in one group for each outermost ignored file or folder. */
async function findOwn(db: Database, copy: string, taken: ReadonlySet<RawPath>): Promise<OwnFile[][]> {
  const given = readGiven(db, copy).files;
  const visible = new Set([...taken].flatMap(foldersAbove));
  const groups = new Map<RawPath, OwnFile[]>();
  const folders: { prefix: RawPath; outermost?: RawPath }[] = [{ prefix: "" }];
  await inTurns(folders, ({ prefix, outermost }) => {
    const entries = unlessUnreadable(() =>
      readdirSync(onDisk(copy, prefix), { withFileTypes: true, encoding: "latin1" }),
    );
    for (const entry of entries ?? []) {
      const path = prefix + entry.name;
      if (entry.name === ".git" || NEVER_COPIED.test(entry.name)) continue;
      const group = outermost ?? path;
      if (entry.isDirectory()) {
        if (visible.has(path)) folders.push({ prefix: `${path}/` });
        else if (!isDependencyOrCache(copy, fromRaw(path))) folders.push({ prefix: `${path}/`, outermost: group });
        continue;
      }
      const stats = taken.has(path) ? undefined : unlessUnreadable(() => statOf(onDisk(copy, path)));
      if (!isStorable(path, stats) || given.get(path)?.identity === identityOf(stats)) continue;
      if (isDependencyOrCache(copy, fromRaw(path))) continue;
      if (!groups.has(group)) groups.set(group, []);
      groups.get(group)?.push({ path, stats });
    }
  });
  return [...groups.values()];
}

/** The smallest groups, up to the limit. Half a build would be worse than none, so each comes whole or not at all. */
function withinLimit(copy: string, groups: OwnFile[][]): OwnFile[] {
  const isReadable = ({ path, stats }: OwnFile) =>
    stats.isSymbolicLink() || unlessUnreadable(() => accessSync(onDisk(copy, path), constants.R_OK) ?? true);
  const sized = groups.map((files) => ({ files, bytes: files.reduce((sum, { stats }) => sum + stats.size, 0) }));
  const room = { ...LIMIT };
  return sized
    .sort((a, b) => a.bytes - b.bytes)
    .flatMap(({ files, bytes }) => {
      if (files.length > room.files || bytes > room.bytes) return [];
      room.files -= files.length;
      room.bytes -= bytes;
      return files.filter(isReadable);
    });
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
      if (!stats || identityOf(stats) !== source || stats.size > LIMIT.bytes) return undefined;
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
