import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Environment } from "../shell/start.ts";
import { removeCopy } from "./copy/copy.ts";
import { readOrigins } from "./copy/origin.ts";
import { translationFile } from "./copy/translate.ts";
import { Database } from "./database.ts";
import { line } from "./git.ts";
import { statOf, unlessMissing } from "./paths.ts";
import { manifestFile } from "./repair.ts";
import { loadIndex } from "./take/index-cache.ts";

const HOUR_MS = 3_600_000;

/** Deletes what no owner, copy or running operation needs. Anything newer than `graceMs` may be in use, and stays. */
export async function collect(db: Database, { graceMs = HOUR_MS } = {}): Promise<void> {
  const cutoff = Date.now() - graceMs;
  const caches = await sweep(join(db.path, "indexes"), cutoff);
  const scratches = await sweep(join(db.path, "scratch"), cutoff);

  // A snapshot that starts from an index does not write again the files that it finds there.
  const needed: string[] = [];
  for (const index of [...scratches.map((scratch) => join(scratch, "index")), ...caches]) {
    needed.push(await treeOf(db, index));
  }
  for (const { folder, snapshot, carried = "", createdAt } of await readOrigins(db)) {
    if (existsSync(folder) || createdAt > cutoff) needed.push(snapshot, carried);
    else await removeCopy(db, folder);
  }
  await sweepCopyRecords(db, cutoff);
  await db.git(["prune", `--expire=${new Date(cutoff).toISOString()}`, "--", ...new Set(needed.filter(Boolean))]);
}

/** What was noted about copies that are gone. */
async function sweepCopyRecords(db: Database, cutoff: number): Promise<void> {
  const origins = await readOrigins(db);
  const needed = new Set(origins.flatMap((one) => [translationFile(db, one.folder), manifestFile(db, one.snapshot)]));
  for (const folder of ["translations", "manifests"].map((name) => join(db.path, name))) {
    for (const file of ((await unlessMissing(readdir(folder))) ?? []).map((name) => join(folder, name))) {
      if (!needed.has(file) && (statOf(file)?.ctimeMs ?? 0) <= cutoff) await rm(file, { force: true });
    }
  }
}

export async function collectStores(home: string, env: Environment): Promise<void> {
  for (const db of await Database.all(home, env)) await collect(db);
}

/** Removes a folder's old entries and returns the others. */
async function sweep(folder: string, cutoff: number): Promise<string[]> {
  const kept: string[] = [];
  for (const path of (await readdir(folder)).map((name) => join(folder, name))) {
    if ((statOf(path)?.ctimeMs ?? 0) > cutoff) kept.push(path);
    else await rm(path, { recursive: true, force: true });
  }
  return kept;
}

/** Empty for a damaged index, which no snapshot can start from either. */
function treeOf(db: Database, index: string): Promise<string> {
  return db.withScratch(async (scratch) => {
    const env = { GIT_INDEX_FILE: join(scratch, "index") };
    await loadIndex(index, env.GIT_INDEX_FILE);
    return line(await db.git(["write-tree"], { env, allow: [128] }));
  });
}
