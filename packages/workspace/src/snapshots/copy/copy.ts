import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, realpath, rename, rm } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { UsageError } from "@troupe/protocol";
import { removeFolder } from "../../remove.ts";
import type { Database } from "../database.ts";
import { SMALL, writeFiles } from "../files.ts";
import { checked } from "../objects.ts";
import { statOf, unlessMissing } from "../paths.ts";
import { saveIndex, trustedUntil } from "../take/index-cache.ts";
import { layoutOf } from "../take/layout.ts";
import { filesOf } from "../trees.ts";
import { removeGiven } from "./given.ts";
import { originFile, readOrigin, removeOrigin, writeOrigin } from "./origin.ts";
import { keepSpares } from "./spares.ts";
import { addRepository } from "./template.ts";

export interface CopyOptions {
  /** The parent's folder, which lends its history. */
  from?: string;
  snapshot: string;
  to: string;
}

const PARTIAL = ".partial-";

export async function createCopy(db: Database, options: CopyOptions): Promise<void> {
  await mkdir(dirname(resolve(options.to)), { recursive: true });
  const folder = await locate(options.to);
  if (await isCopy(db, folder)) return;

  const origin = { folder, snapshot: checked(options.snapshot), createdAt: Date.now() };
  writeOrigin(db, origin);
  await removePartials(folder);
  const draft = `${folder}${PARTIAL}${randomUUID()}`;
  try {
    await checkOut(db, { draft, folder }, origin.snapshot);
    await addRepository(db, draft, options.from && (await realpath(options.from)), origin.snapshot);
    if (!existsSync(db.indexOf(folder))) remember(db, { draft, folder }, origin.snapshot);
    await rename(draft, folder);
  } catch (error) {
    await rm(draft, { recursive: true, force: true });
    await forget(db, folder);
    throw error;
  }
}

export async function removeCopy(db: Database, path: string): Promise<void> {
  const folder = await locate(path);
  // Renamed first, so that a half-removed copy is never taken for a whole one.
  if (await isCopy(db, folder)) {
    const remains = `${folder}${PARTIAL}${randomUUID()}`;
    await rename(folder, remains);
    keepSpares(db, folder, remains);
  }
  await removePartials(folder);
  await forget(db, folder);
}

/** Lets the first snapshot of a small copy start from the one that it was made of. */
function remember(db: Database, { draft, folder }: Place, snapshot: string): void {
  db.memory.readings.set(folder, { snapshot, keptBy: originFile(db, folder), stamps: new Map() });
  // Every snapshot of a copy takes the files that it began with, and as yet git would list no others.
  const layout = layoutOf(draft);
  if (layout !== undefined) db.memory.listings.set(folder, { layout, paths: [] });
}

async function forget(db: Database, folder: string): Promise<void> {
  db.memory.listings.delete(folder);
  db.memory.readings.delete(folder);
  await rm(db.indexOf(folder), { force: true });
  removeGiven(db, folder);
  await removeOrigin(db, folder);
}

interface Place {
  draft: string;
  folder: string;
}

async function checkOut(db: Database, { draft, folder }: Place, snapshot: string): Promise<void> {
  const files = filesOf(db, snapshot);
  await mkdir(draft);
  if (files.size <= SMALL.files) await writeFiles(db, draft, files);
  else {
    await db.withScratch(async (scratch) => {
      const env = { GIT_WORK_TREE: draft, GIT_INDEX_FILE: join(scratch, "index") };
      await db.git(["read-tree", "--reset", "-u", snapshot], { cwd: draft, env });
      await saveIndex(env.GIT_INDEX_FILE, db.indexOf(folder), trustedUntil());
    });
  }
}

/** The real path of a folder that may not exist. */
async function locate(path: string): Promise<string> {
  const above = dirname(resolve(path));
  return join((await unlessMissing(realpath(above))) ?? above, basename(resolve(path)));
}

/** False if nothing is there. Any other folder is someone's work, and neither replaced nor removed. */
async function isCopy(db: Database, folder: string): Promise<boolean> {
  if (!statOf(folder)) return false;
  if (await readOrigin(db, folder)) return true;
  throw new UsageError(`${folder} exists and is not a copy of this workspace`);
}

async function removePartials(folder: string): Promise<void> {
  for (const name of (await unlessMissing(readdir(dirname(folder)))) ?? []) {
    if (!name.startsWith(`${basename(folder)}${PARTIAL}`)) continue;
    await removeFolder(join(dirname(folder), name));
  }
}
