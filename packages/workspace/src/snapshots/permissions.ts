// Git drops the permissions that it does not know from whatever it writes. These functions put them back.
import { chmodSync } from "node:fs";
import type { Database } from "./database.ts";
import { inTurns } from "./files.ts";
import { gitMode, isRestricted, MODE, modeOf, permissionsFor } from "./modes.ts";
import { type Look, onDisk, type RawPath, statOf } from "./paths.ts";
import { differences, type Edit, edited, fileAt, filesOf } from "./trees.ts";

/** A tree that git made of a folder, with the permissions that these of its files have there. */
export function withPermissionsOnDisk(db: Database, tree: string, paths: RawPath[], look: Look): string {
  const edits = paths.flatMap((path): Edit[] => {
    const stats = look(path);
    const mode = stats?.isFile() ? modeOf(stats) : undefined;
    if (!isRestricted(mode)) return [];
    const file = fileAt(db, tree, path);
    return file && file.mode !== MODE.symlink ? [{ path, after: { ...file, mode } }] : [];
  });
  return edits.length > 0 ? edited(db, tree, edits) : tree;
}

/** Gives the files that git has checked out the permissions that the snapshot has for them. */
export function setPermissions(db: Database, folder: string, snapshot: string): Promise<void> {
  return inTurns(filesOf(db, snapshot), ([path, { mode }]) => {
    const stats = statOf(onDisk(folder, path));
    if (stats?.isFile() && modeOf(stats) !== mode) chmodSync(onDisk(folder, path), permissionsFor(mode, stats.mode));
  });
}

interface Sides {
  base: string;
  parent: string;
  child: string;
}

/** Merges permissions three-way. Where both sides changed them, a file allows only what both allow. */
export function withMergedPermissions(db: Database, merged: string, { base, parent, child }: Sides): string {
  const childChanges = differences(db, base, child);
  const changes = [...differences(db, parent, merged), ...childChanges];
  if (!changes.some(({ before, after }) => isRestricted(before?.mode) || isRestricted(after?.mode))) return merged;

  const edits = [...new Set(changes.map(({ path }) => path))].flatMap((path): Edit[] => {
    const file = fileAt(db, merged, path);
    const [old, ours, theirs] = [base, parent, child].map((side) => {
      const mode = fileAt(db, side, path)?.mode;
      return mode === MODE.symlink ? undefined : mode;
    });
    if (!file || file.mode === MODE.symlink) return [];
    const changed = [ours, theirs].filter((mode) => mode !== undefined).filter((mode) => mode !== old);
    const wanted = changed.length > 0 ? changed : [old ?? file.mode];
    const mode = wanted.some(isRestricted) ? strictest(wanted, file.mode) : gitMode(file.mode);
    return mode === file.mode ? [] : [{ path, after: { ...file, mode } }];
  });
  return edited(db, merged, edits);
}

/** Whether the owner may run the file is as git merged it. */
function strictest(modes: string[], merged: string): string {
  const common = modes.map((mode) => Number.parseInt(mode, 8)).reduce((a, b) => a & b);
  return (gitMode(merged) === MODE.executable ? common | 0o100 : common & ~0o100).toString(8);
}
