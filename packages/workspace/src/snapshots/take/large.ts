import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Database } from "../database.ts";
import { line } from "../git.ts";
import { isRestricted, modeOf } from "../modes.ts";
import { asRecords, isStorable, lookAt, type RawPath, records, statOf } from "../paths.ts";
import { withPermissionsOnDisk } from "../permissions.ts";
import { loadIndex, saveIndex, trustedUntil } from "./index-cache.ts";
import { checkBytes, type Limits } from "./limits.ts";

/** Takes a snapshot through a git index. The paths may still be on their way, while git looks for changed files. */
export function takeLarge(db: Database, folder: string, paths: Promise<Set<RawPath>>, owner: string, limits: Limits) {
  return db.withScratch(async (scratch) => {
    const index = join(scratch, "index");
    const trusted = trustedUntil();
    const git = (args: string[], input: RawPath[] = []) =>
      db.git(args, { cwd: folder, env: { GIT_WORK_TREE: folder, GIT_INDEX_FILE: index }, input: asRecords(input) });
    const update = async (flags: string[], input: RawPath[]) => {
      if (input.length > 0) await git(["update-index", ...flags, "-z", "--stdin"], input);
    };

    await loadIndex(db.indexOf(folder), index);
    const unvouched = db.memory.unvouched.get(keyOfIndex(folder, index));
    const [touched, known, wanted] = await Promise.all([
      git(["diff-files", "-z", "--name-only"]).then(records),
      git(["ls-files", "-z"]).then(records),
      paths,
    ]);

    // From here on `wanted` holds only what the index does not already have right.
    const stale = new Set(touched);
    const outdated = known.filter((path) => stale.has(path) || !wanted.delete(path));
    const look = lookAt(folder);
    const fresh = new Set([...wanted].filter((path) => isStorable(path, look(path))));
    checkBytes(folder, [...fresh], look, limits);

    const gone = outdated.filter((path) => !fresh.has(path));
    await update(["--force-remove"], gone);
    await update(["--add", "--remove", "--replace"], [...fresh]);
    const tree = line(await git(["write-tree"]));

    // An index has no permissions, and misses a change to them within the second of the file's last change.
    const doubtful = [...new Set([...(unvouched ?? known), ...fresh])].filter((path) => {
      const stats = look(path);
      return stats && (isRestricted(modeOf(stats)) || stats.ctime >= trusted);
    });
    const id = db.keep(owner, withPermissionsOnDisk(db, tree, doubtful, look));

    // A file just written with an old date, as by `cp -p`, could change again unseen within the second.
    const backdated = [...fresh].filter((path) => {
      const stats = look(path);
      return stats && stats.mtime < trusted && stats.ctime >= trusted;
    });
    await update(["--force-remove"], backdated);
    db.memory.unvouched.set(keyOfIndex(folder, index), doubtful);
    await saveIndex(index, db.indexOf(folder), trusted);
    return id;
  });
}

/** An index ends with its own checksum. */
const keyOfIndex = (folder: string, index: string): string =>
  `${folder} ${statOf(index) ? readFileSync(index).subarray(-20).toString("hex") : ""}`;
