// The last part of changing a folder: renaming the staged files into place.
import * as fs from "node:fs";
import { join } from "node:path";
import { keyOf } from "./database.ts";
import { isRestricted, MODE, permissionsFor } from "./modes.ts";
import { foldersAbove, lookAt, onDisk, type RawPath, statOf } from "./paths.ts";
import type { Step } from "./plan.ts";
import type { Difference } from "./trees.ts";

export const stagedAt = (staging: string, path: RawPath): string => join(staging, keyOf(path));

/** Lists the steps, once all of them are known to be possible. */
export const stepsFile = (staging: string): string => join(staging, "steps.json");

type Undo = (() => void)[];

/** All steps or none; returns a file that changed since the plan, if one did. Synchronous, to keep that time short. */
export function commit(folder: string, staging: string, steps: Step[]): RawPath[] {
  const undo: Undo = [];
  try {
    for (const step of steps) {
      if (!isAsFound(folder, step)) return [step.path];
      if (step.after) write(folder, staging, step, undo);
      else move(onDisk(folder, step.path), stagedAt(staging, step.path), undo);
    }
    undo.length = 0;
    return [];
  } finally {
    for (const revert of undo.reverse()) revert();
  }
}

/** Takes the steps that a killed process had left. A file that has changed since stays as it is. */
export function finishCommit(folder: string, staging: string): void {
  const steps: Step[] = JSON.parse(fs.readFileSync(stepsFile(staging), "utf8"));
  // A step moves a new file out of the staging folder, or an old one into it.
  const isLeft = ({ path, after }: Step) => Boolean(after) === Boolean(statOf(stagedAt(staging, path)));
  for (const step of steps.filter(isLeft)) commit(folder, staging, [step]);
  removeEmptiedFolders(folder, steps);
}

function isAsFound(folder: string, { path, found }: Step): boolean {
  const now = lookAt(folder)(path);
  if (!found) return !now || now.isDirectory();
  return now?.ino === found.ino && now.size === found.size && now.mtimeMs === found.mtimeMs;
}

function move(from: fs.PathLike, to: fs.PathLike, undo: Undo): void {
  fs.renameSync(from, to);
  undo.push(() => fs.renameSync(to, from));
}

function write(folder: string, staging: string, step: Step, undo: Undo): void {
  const target = onDisk(folder, step.path);
  const staged = stagedAt(staging, step.path);
  const backup = `${staged}.old`;
  if (step.found) {
    const wasLink = (step.found.mode & fs.constants.S_IFMT) === fs.constants.S_IFLNK;
    if (!wasLink && step.after?.mode !== MODE.symlink) inheritPermissions(staged, step.found, step);
    backUp(target, backup, wasLink);
    fs.renameSync(staged, target);
    undo.push(() => fs.renameSync(backup, target));
    return;
  }
  for (const above of foldersAbove(step.path).map((path) => onDisk(folder, path))) {
    if (statOf(above)?.isDirectory()) continue;
    fs.mkdirSync(above);
    undo.push(() => fs.rmdirSync(above));
  }
  // The plan has made sure that a folder here has no files left.
  if (statOf(target)) move(target, backup, undo);
  move(staged, target, undo);
}

/** The old file stays in place until the new one replaces it, so that a crash never finds its path empty. */
function backUp(target: Buffer, backup: string, isLink: boolean): void {
  fs.rmSync(backup, { force: true });
  if (isLink) fs.symlinkSync(fs.readlinkSync(target, "buffer"), backup);
  else fs.copyFileSync(target, backup, fs.constants.COPYFILE_FICLONE);
}

function inheritPermissions(
  staged: string,
  { mode, uid, gid }: NonNullable<Step["found"]>,
  { before, after }: Step,
): void {
  try {
    fs.chownSync(staged, uid, gid);
  } catch {
    // Only root may give a file away.
  }
  fs.chmodSync(staged, before && after && before.mode !== after.mode ? changed(mode, before.mode, after.mode) : mode);
}

function changed(present: number, before: string, after: string): number {
  if (isRestricted(before) || isRestricted(after)) return permissionsFor(after, present);
  // Only the run bit changes, and only for those who may read the file.
  return after === MODE.executable ? present | 0o100 | ((present & 0o044) >> 2) : present & ~0o111;
}

export function removeEmptiedFolders(folder: string, files: Difference[]): void {
  const look = lookAt(folder);
  const candidates = new Set(files.flatMap(({ path, after }) => (after ? [] : foldersAbove(path))));
  for (const path of [...candidates].sort().reverse()) {
    try {
      if (look(path)?.isDirectory()) fs.rmdirSync(onDisk(folder, path));
    } catch {
      // It still holds something.
    }
  }
}
