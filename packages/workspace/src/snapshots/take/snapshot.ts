import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { resolve } from "node:path";
import { pathWithin } from "../../paths.ts";
import { originFile, readOrigin } from "../copy/origin.ts";
import { ownIgnoredPaths } from "../copy/own-ignored.ts";
import { readTranslation, treeInWorkspace } from "../copy/translate.ts";
import type { Database } from "../database.ts";
import { GitError } from "../git.ts";
import { hasCode, isSafe, type RawPath, toRaw, unlessMissing } from "../paths.ts";
import { distrust } from "../repair.ts";
import { has } from "../transfer.ts";
import { additions, EMPTY, filesOf } from "../trees.ts";
import { takeLarge } from "./large.ts";
import { checkCount, checkPlace, type Limits, refuse } from "./limits.ts";
import { listFolder, listSmallFolder } from "./listing.ts";
import { takeSmall } from "./small.ts";

export interface SnapshotOptions {
  owner: string;
  /** Files to take even if they are ignored: absolute, or relative to the folder. */
  include?: readonly string[];
  /** Snapshots that this one will be compared with. Their files are taken too, so that absent means deleted. */
  alongside?: readonly string[];
}

const ATTEMPTS = 5;

export async function snapshot(db: Database, path: string, options: SnapshotOptions, limits: Limits): Promise<string> {
  const folder = await unlessMissing(realpath(path));
  if (!folder) throw new Error(`The folder ${path} is gone.`);
  await checkPlace(folder, db.env);
  for (let attempt = 1; ; attempt++) {
    try {
      return await takeWhole(db, folder, options, limits);
    } catch (error) {
      const forbidden = unreadableIn(error, folder);
      if (forbidden) refuse(folder, `you may not read ${forbidden}`);
      // A file may vanish, shrink or change its type as it is read, and a power cut may have damaged the store.
      const passing = error instanceof GitError || hasCode(error, "EISDIR", "EINVAL");
      if (!passing || attempt === ATTEMPTS) throw error;
      if (attempt === ATTEMPTS - 1) distrust(db, folder);
    }
  }
}

/** The file of the folder that this process or git was not allowed to read, if that is what went wrong. */
function unreadableIn(error: unknown, folder: string): string | undefined {
  const named =
    error instanceof GitError
      ? /(?:open|lstat)\("(.*)"\): Permission denied/.exec(error.message)?.[1]
      : hasCode(error, "EACCES") && (error as NodeJS.ErrnoException).path;
  return named ? pathWithin(folder, resolve(folder, named)) : undefined;
}

async function takeWhole(db: Database, folder: string, options: SnapshotOptions, limits: Limits): Promise<string> {
  const origin = (await readOrigin(db, folder))?.snapshot;
  const start = origin !== undefined && (await has(db, origin)) ? origin : undefined;
  const alongside = [...(start ? [start] : []), ...(options.alongside ?? [])];
  const tree = await take(db, folder, { ...options, alongside }, limits);
  if (!(await has(db, tree))) {
    // A file that has not changed is not read again, so a lost object would spoil every later snapshot.
    distrust(db, folder);
    throw new GitError(`The store ${db.path} lacks some of the files of ${folder}`);
  }
  const translation = readTranslation(db, folder);
  return translation ? treeInWorkspace(db, translation, tree, start ?? EMPTY) : tree;
}

async function take(db: Database, folder: string, options: SnapshotOptions, limits: Limits): Promise<string> {
  const wasLarge = existsSync(db.indexOf(folder));
  const paths = wantedPaths(db, folder, (wasLarge ? listFolder : listSmallFolder)(db, folder), options, limits);
  // A failure reaches whichever of the two below waits for the paths, perhaps only later.
  paths.catch(() => {});
  const id = wasLarge ? undefined : await takeSmall(db, folder, await paths, options.owner, limits);
  return id ?? takeLarge(db, folder, paths, options.owner, limits);
}

async function wantedPaths(
  db: Database,
  folder: string,
  listing: Promise<RawPath[]>,
  { include = [], alongside = [] }: SnapshotOptions,
  limits: Limits,
): Promise<Set<RawPath>> {
  const [listed, included] = await Promise.all([listing, includedPaths(folder, include)]);
  const wanted = new Set(listed.concat(included));
  const [first, ...others] = alongside;
  if (first !== undefined) {
    for (const path of filesOf(db, first).keys()) wanted.add(path);
    for (const { path } of others.flatMap((other) => additions(db, first, other))) wanted.add(path);
  }
  if (existsSync(originFile(db, folder)))
    for (const path of await ownIgnoredPaths(db, folder, wanted)) wanted.add(path);
  checkCount(folder, wanted.size, limits);
  return wanted;
}

/** A write through a symlink changes the file at its end, so that one is taken as well. */
export async function includedPaths(folder: string, include: readonly string[]): Promise<RawPath[]> {
  const named = include.map((path) => resolve(folder, path));
  const real = await Promise.all(named.map((path) => realpath(path).catch(() => path)));
  return [...named, ...real].map((path) => toRaw(pathWithin(folder, path) ?? "")).filter(isSafe);
}
