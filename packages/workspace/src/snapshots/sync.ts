import { type PathLike, readFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import type { Database } from "./database.ts";
import { MODE } from "./modes.ts";
import { findObject, objectFile } from "./objects.ts";
import { statOf, unlessMissing } from "./paths.ts";
import { EMPTY, readTree } from "./trees.ts";

const SYNCS_AT_ONCE = 32;

/** Waits until these files and folders are on the disk. One that is gone needs nothing. */
export async function syncAll(paths: readonly PathLike[]): Promise<void> {
  const sync = async (path: PathLike) => {
    const file = await unlessMissing(open(path));
    await file?.sync().finally(() => file.close());
  };
  for (let at = 0; at < paths.length; at += SYNCS_AT_ONCE) {
    await Promise.all(paths.slice(at, at + SYNCS_AT_ONCE).map(sync));
  }
}

/**
 * Keeps a snapshot for an owner, so that it survives a power cut. The store does this before it gives out an id,
 * so no journal can name a snapshot that is not on the disk.
 */
export async function keepSynced(db: Database, owner: string, snapshot: string): Promise<string> {
  const ref = db.refOf(owner, db.keep(owner, snapshot));
  if (db.memory.synced.get(ref) === statOf(ref)?.birthtimeMs) return snapshot;
  const objects = [...objectsBeyond(db, snapshot, lastSynced(db))].map((id) => objectFile(db.path, id));
  const files = [...objects, ref];
  const folders = files.map((file) => dirname(file));
  await syncAll([...new Set([...files, ...folders, ...folders.map((folder) => dirname(folder))])]);
  db.memory.synced.set(ref, statOf(ref)?.birthtimeMs);
  db.write(markerOf(db), relative(db.path, ref));
  return snapshot;
}

/** Names the ref of the last snapshot that was synced, so that the next, in any process, syncs only what is new. */
export const markerOf = (db: Database): string => join(db.path, "synced");

function lastSynced(db: Database): string {
  const ref = statOf(markerOf(db))?.size ? readFileSync(markerOf(db), "utf8") : "";
  // Without its ref it may have been collected, and its objects written again.
  const isKept = /^refs\/.*\/[0-9a-f]{40}$/.test(ref) && statOf(join(db.path, ref));
  return isKept ? basename(ref) : EMPTY;
}

function objectsBeyond(db: Database, tree: string, known: string, found = new Set<string>()): Set<string> {
  if (tree === known || found.has(tree)) return found;
  found.add(tree);
  const old = readTree(db, findObject(db, known) ? known : EMPTY);
  for (const [name, { mode, id }] of readTree(db, tree)) {
    const before = old.get(name);
    if (mode === MODE.folder) objectsBeyond(db, id, before?.mode === MODE.folder ? before.id : EMPTY, found);
    else if (id !== before?.id) found.add(id);
  }
  return found;
}
