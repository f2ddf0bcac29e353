import { existsSync, type Stats } from "node:fs";
import { ifMissing } from "../../paths.ts";
import type { Database } from "../database.ts";
import { contentAt, inTurns, modeOf, SMALL } from "../files.ts";
import type { Reading, Version } from "../memory.ts";
import { idOf, writeObject } from "../objects.ts";
import { isStorable, type Look, lookAt, onDisk, type RawPath, stampOf } from "../paths.ts";
import { type Edit, EMPTY, edited, filesOf, same } from "../trees.ts";
import { trustedUntil } from "./index-cache.ts";
import { checkBytes, type Limits } from "./limits.ts";

/** Takes a snapshot without starting git, with the id that git would give it. Undefined if the folder is not small. */
export async function takeSmall(db: Database, folder: string, paths: Set<RawPath>, owner: string, limits: Limits) {
  if (paths.size > SMALL.files) return undefined;
  const trusted = trustedUntil();
  const look = lookAt(folder);
  const found = filesAmong(paths, look);
  if ([...found.values()].reduce((sum, { size }) => sum + size, 0) > SMALL.bytes) return undefined;

  const check = (unread: RawPath[]) => checkBytes(folder, unread, look, limits);
  return storeFiles(db, folder, found, { owner, trusted, check });
}

interface StoreOptions {
  owner: string;
  /** What `trustedUntil` gave before the files were looked at. */
  trusted: Date;
  /** Which earlier call this one follows. Only the files that have changed since are read. */
  series?: string;
  check?(unread: RawPath[]): void;
}

/** Stores a snapshot of just these files. */
export async function storeFiles(db: Database, folder: string, found: Map<RawPath, Stats>, options: StoreOptions) {
  const { owner, trusted, series = folder, check } = options;
  const last = lastReading(db, series);
  const old = filesOf(db, last.snapshot);
  const unread = new Map([...found].filter(([path, stats]) => last.stamps.get(path) !== stampOf(stats)));
  check?.([...unread.keys()]);

  const edits: Edit[] = [...old.keys()].filter((path) => !found.has(path)).map((path) => ({ path, after: undefined }));
  await inTurns(unread, ([path, stats]) => {
    const after = store(db, onDisk(folder, path), stats, old.get(path));
    if (!after) found.delete(path);
    if (!same(after, old.get(path))) edits.push({ path, after });
  });
  const snapshot = db.keep(owner, edited(db, last.snapshot, edits));

  // A newer file could change again within the same tick of its clock, so it is read every time.
  const settled = [...found].filter(([, { ctime, mtime }]) => ctime < trusted && mtime < trusted);
  const stamps = new Map(settled.map(([path, stats]) => [path, stampOf(stats)]));
  db.memory.readings.set(series, { snapshot, keptBy: db.refOf(owner, snapshot), stamps });
  return snapshot;
}

function filesAmong(paths: Set<RawPath>, look: Look): Map<RawPath, Stats> {
  const files = new Map<RawPath, Stats>();
  for (const path of paths) {
    const stats = look(path);
    if (isStorable(path, stats)) files.set(path, stats);
  }
  return files;
}

function lastReading(db: Database, series: string): Omit<Reading, "keptBy"> {
  const last = db.memory.readings.get(series);
  return last && existsSync(last.keptBy) ? last : { snapshot: EMPTY, stamps: new Map() };
}

/** Undefined for a file that has gone since it was seen. */
function store(db: Database, path: Buffer, stats: Stats, old: Version | undefined): Version | undefined {
  let content: Buffer;
  try {
    content = contentAt(path, stats);
  } catch (error) {
    return ifMissing(error);
  }
  return { mode: modeOf(stats), id: old?.id === idOf("blob", content) ? old.id : writeObject(db, "blob", content) };
}
