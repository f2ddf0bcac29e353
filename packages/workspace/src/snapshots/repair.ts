// Mends a store that has lost objects, as by a power cut or a clean-up tool, from the files that are still there.
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { uptime } from "node:os";
import { join } from "node:path";
import { originFile, readOrigin, writeOrigin } from "./copy/origin.ts";
import type { Database } from "./database.ts";
import { writeFiles } from "./files.ts";
import { findObject } from "./objects.ts";
import { asRecords, fromRaw, lookAt, records, statOf } from "./paths.ts";
import { markerOf } from "./sync.ts";
import { has } from "./transfer.ts";
import { type Edit, EMPTY, edited, filesOf, same } from "./trees.ts";

/** Makes the next snapshot of a folder read every file, and write again whatever the store lacks. */
export function distrust(db: Database, folder: string): void {
  const objects = join(db.path, "objects");
  // Git takes any file with an object's name for the object.
  for (const name of readdirSync(objects, { recursive: true, encoding: "utf8" })) {
    const stats = statOf(join(objects, name));
    if (stats?.isFile() && stats.size === 0 && /^\w\w\/\w{38}$/.test(name))
      rmSync(join(objects, name), { force: true });
  }
  for (const file of [db.indexOf(folder), markerOf(db)]) rmSync(file, { force: true });
  db.memory.readings.delete(folder);
  db.memory.whole.clear();
  db.memory.synced.clear();
}

export const manifestFile = (db: Database, snapshot: string): string => join(db.path, "manifests", snapshot);

/** Lists the files that a copy starts from. Without that, nobody could tell its changes from its parent's. */
export function saveManifest(db: Database, snapshot: string): void {
  if (statOf(manifestFile(db, snapshot))?.size) return;
  const lines = [...filesOf(db, snapshot)].map(([path, { mode, id }]) => `${mode} ${id} ${path}`);
  db.write(manifestFile(db, snapshot), asRecords(lines), { sync: true });
}

function readManifest(db: Database, snapshot: string): Edit[] | undefined {
  if (!statOf(manifestFile(db, snapshot))?.size) return undefined;
  return records(readFileSync(manifestFile(db, snapshot))).map((line) => ({
    path: line.slice(48),
    after: { mode: line.slice(0, 6), id: line.slice(7, 47) },
  }));
}

export interface RebuildOptions {
  owner: string;
  /** The snapshot on which the copy's work builds. */
  base: string;
  copy: string;
  /** The folder into which that work will be merged. */
  parent: string;
  /** Files to take even if git ignores them. */
  written?: readonly string[];
}

type Take = (folder: string, include: string[]) => Promise<string>;

/**
 * Gives whole snapshots of a copy and of its base. A file of the base is found again in whichever folder has left it
 * alone. One that both have changed is left out, so that the merge shows it as a conflict.
 */
export async function rebuild(db: Database, options: RebuildOptions, take: Take) {
  const origin = await readOrigin(db, await realpath(options.copy));
  const listed = origin && readManifest(db, origin.snapshot);
  const include = [...(listed ?? []).map(({ path }) => fromRaw(path)), ...(options.written ?? [])];
  const [parent, head] = [await take(options.parent, include), await take(options.copy, include)];
  const start = edited(
    db,
    EMPTY,
    listed?.filter(({ after }) => after && findObject(db, after.id)) ?? common(db, parent, head),
  );
  if (origin) {
    saveManifest(db, start);
    writeOrigin(db, { ...origin, snapshot: start, carried: undefined });
  }
  return { base: (await has(db, options.base)) ? options.base : start, head };
}

function common(db: Database, a: string, b: string): Edit[] {
  const others = filesOf(db, b);
  return [...filesOf(db, a)].flatMap(([path, after]) => (same(after, others.get(path)) ? [{ path, after }] : []));
}

/**
 * A copy's files are not synced, so a power cut can leave them empty, and a merge would take that for the task's work.
 * Writes again those that have been empty since before the machine started, and that the snapshot has content for.
 */
export async function refillEmptied(db: Database, folder: string, snapshot: string): Promise<void> {
  const bootedAt = Date.now() - uptime() * 1000;
  if ((statOf(originFile(db, await realpath(folder)))?.mtimeMs ?? 0) > bootedAt) return;
  const look = lookAt(folder);
  const emptied = [...filesOf(db, snapshot)].filter(([path, { id }]) => {
    const stats = look(path);
    return stats?.isFile() && stats.size === 0 && stats.ctimeMs < bootedAt && findObject(db, id);
  });
  await writeFiles(db, folder, emptied);
}
