import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { Database } from "../database.ts";
import { contentAt, modeOf } from "../files.ts";
import { GitError } from "../git.ts";
import { merge } from "../merge.ts";
import { gitMode } from "../modes.ts";
import { writeObject } from "../objects.ts";
import { asRecords, isFileOrLink, lookAt, onDisk, type RawPath, records } from "../paths.ts";
import { type Difference, differences, type Edit, EMPTY, edited, fileAt } from "../trees.ts";
import { readLog } from "./git-wrapper.ts";
import { gitIn, readStart, type Start } from "./start.ts";

export interface OwnBaseOptions {
  owner: string;
  /** The files that the task was last given, and those that it has now. */
  base: string;
  head: string;
  /** The files that it was first given. */
  firstBase: string;
  /** How many git commands were logged before it was given `base`. */
  since: number;
}

/**
 * What to compare a task's files with to get its own work alone: its base, less the uncommitted work there that its git
 * commands have discarded. A merge from this base takes that work for the parent's, and so keeps it.
 */
export async function findOwnBase(db: Database, folder: string, options: OwnBaseOptions): Promise<string> {
  const { owner, base, head, firstBase, since } = options;
  const gitDir = join(folder, ".git");
  const [start, log] = await Promise.all([readStart(gitDir), readLog(gitDir, since)]);
  if (!start || log.length === 0) return base;

  const discarded = discardedIn(log);
  const lostVersions = new Set([...discarded.values()].flat());
  const changes = differences(db, base, head);
  const deleted = changes.filter(({ after }) => !after).map(({ path }) => path);
  // The log does not show what git ignores, which `git clean -x` removes.
  const ignored = new Set(await ignoredAmong(db, folder, deleted));
  const wasMovedAndLost = ({ before, after }: Difference) =>
    before && !after && lostVersions.has(`${gitMode(before.mode)} ${before.id}`);
  const isLost = (change: Difference) =>
    discarded.has(change.path) || ignored.has(change.path) || wasMovedAndLost(change);
  const gone = changes.filter((change) => !change.after && !isLost(change));
  const movedTo = [...discarded].filter(([path]) => !fileAt(db, base, path));
  const paths = [...changes.filter(isLost).map(({ path }) => path), ...(await renamedAmong(db, gitDir, gone, movedTo))];

  async function asCommitted(files: RawPath[], { commit, isSynthetic }: Start): Promise<string> {
    if (files.length === 0) return base;
    // A synthetic commit holds the task's own earlier work too, if its copy has been made again.
    const committed = isSynthetic
      ? files.map((path) => ({ path, after: fileAt(db, firstBase, path) }))
      : await checkOut(db, folder, commit, files);
    return db.keep(owner, edited(db, base, committed));
  }
  if (log.some(({ isTraced }) => isTraced)) {
    // Any file counts as discarded unless it still has all the uncommitted work. To err that way loses nothing.
    const changed = changes.map(({ path }) => path);
    const sides = { base: await asCommitted(changed, start), parent: base, child: head };
    const { snapshot } = await merge(db, { owner, ...sides, keepParent: true });
    paths.push(...differences(db, head, snapshot).map(({ path }) => path));
  }
  return asCommitted([...new Set(paths)], start);
}

/**
 * The files that git has replaced with a version that does not stem from the one in the base, each with the versions
 * that were replaced. A version that git brings back, as from the stash, stems from whatever it did before.
 */
function discardedIn(log: Awaited<ReturnType<typeof readLog>>): Map<RawPath, string[]> {
  const discarded = new Map<RawPath, string[]>();
  for (const path of new Set(log.flatMap(({ before, after }) => [...before.keys(), ...after.keys()]))) {
    const fromBase = new Set<string>();
    let isFromBase = true;
    for (const command of log) {
      const [before = "", after = ""] = [command.before.get(path), command.after.get(path)];
      if (isFromBase) fromBase.add(before);
      if (after !== before) isFromBase = fromBase.has(after);
    }
    if (!isFromBase) discarded.set(path, [...fromBase]);
  }
  return discarded;
}

/** Those of the deleted files that one of the discarded ones resembles: they were moved, edited and then discarded. */
async function renamedAmong(db: Database, gitDir: string, deleted: Difference[], discarded: [RawPath, string[]][]) {
  const versions = discarded.flatMap(([, states]) => states).filter((state) => /^[^0]/.test(state));
  if (deleted.length === 0 || versions.length === 0) return [];
  const before = deleted.map(({ path, before }) => ({ path: `deleted/${path}`, after: before }));
  const after = versions.map((state, n) => ({ path: `${n}`, after: { mode: state.slice(0, 6), id: state.slice(7) } }));
  const trees = [edited(db, EMPTY, before), edited(db, EMPTY, after)];
  const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(gitDir, "objects")) };
  try {
    const output = await db.git(["diff-tree", "-r", "-z", "-M30%", "--name-status", "--diff-filter=R", ...trees], {
      env,
    });
    return records(output).flatMap((field) => /^deleted\/(.+)/s.exec(field)?.[1] ?? []);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    // The copy's repository has lost those versions, so any of the files may have been moved.
    return deleted.map(({ path }) => path);
  }
}

async function ignoredAmong(db: Database, folder: string, paths: RawPath[]): Promise<RawPath[]> {
  // Git refuses a path that now lies beyond a symlink, and the others with it.
  const options = { input: asRecords(paths), userConfig: true, allow: [1] };
  return paths.length > 0 ? records(await gitIn(db, folder)(["check-ignore", "-z", "--stdin"], options)) : [];
}

/**
 * A commit's versions of some files, as git writes them to a folder: through its filters. One that cannot be had counts
 * as absent, so it merges as a file that the task added.
 */
function checkOut(db: Database, folder: string, commit: string, paths: RawPath[]): Promise<Edit[]> {
  return db.withScratch(async (scratch) => {
    const to = join(scratch, "files");
    const options = { env: { GIT_INDEX_FILE: join(scratch, "committed") }, userConfig: true };
    const git = gitIn(db, folder);
    await mkdir(to);
    await git(["-c", "core.protectNTFS=false", "read-tree", commit], options);
    const tracked = new Set(records(await git(["ls-files", "-z"], options)));
    const input = asRecords(paths.filter((path) => tracked.has(path)));
    await git(["checkout-index", `--prefix=${to}/`, "-z", "--stdin"], { ...options, input, allow: [1] });

    const look = lookAt(to);
    return paths.map((path) => {
      const stats = look(path);
      if (!isFileOrLink(stats)) return { path, after: undefined };
      return { path, after: { mode: modeOf(stats), id: writeObject(db, "blob", contentAt(onDisk(to, path), stats)) } };
    });
  });
}
