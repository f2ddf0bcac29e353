import * as fs from "node:fs";
import { resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { Database } from "./database.ts";
import type { Version } from "./memory.ts";
import { isRestricted, modeOf, permissionsFor } from "./modes.ts";
import { readBlob } from "./objects.ts";
import { foldersAbove, fromRaw, onDisk, type RawPath, statOf } from "./paths.ts";
import { filesOf, MODE } from "./trees.ts";

/** Up to here a folder is read and written in this process. Beyond, git is quicker, start-up included. */
export const SMALL = { files: 1000, bytes: 2 ** 24 };

const TURN_MS = 10;

/** Loops over synchronous work, and lets the event loop turn now and then. */
export async function inTurns<T>(items: Iterable<T>, each: (item: T) => void | Promise<void>): Promise<void> {
  let since = performance.now();
  for (const item of items) {
    await each(item);
    if (performance.now() - since < TURN_MS) continue;
    await setImmediate();
    since = performance.now();
  }
}

export { modeOf };

export const contentAt = (path: Buffer, stats: fs.Stats): Buffer =>
  stats.isSymbolicLink() ? fs.readlinkSync(path, "buffer") : fs.readFileSync(path);

export async function createFile(db: Database, path: fs.PathLike, { mode, id }: Version): Promise<void> {
  const content = await readBlob(db, id);
  if (mode === MODE.symlink) return fs.symlinkSync(content, path);
  const file = fs.openSync(path, "wx", isRestricted(mode) ? 0o600 : mode === MODE.executable ? 0o777 : 0o666);
  try {
    fs.writeFileSync(file, content);
    // A strict umask would otherwise count as a change to the file.
    fs.fchmodSync(file, permissionsFor(mode, fs.fstatSync(file).mode));
  } finally {
    fs.closeSync(file);
  }
}

/** Writes files below a folder. A file or a link in the way is replaced, never followed. */
export async function writeFiles(db: Database, folder: string, files: Iterable<[RawPath, Version]>): Promise<void> {
  fs.mkdirSync(folder, { recursive: true });
  const made = new Set<RawPath>();
  await inTurns(files, (file) => {
    const [path, version] = file;
    for (const above of foldersAbove(path)) {
      if (!made.has(above) && !clear(onDisk(folder, above))) fs.mkdirSync(onDisk(folder, above));
      made.add(above);
    }
    clear(onDisk(folder, path));
    return createFile(db, onDisk(folder, path), version);
  });
}

/** Removes anything but a folder, and says whether a folder is there. */
function clear(path: Buffer): boolean {
  const stats = statOf(path);
  if (stats && !stats.isDirectory()) fs.unlinkSync(path);
  return stats?.isDirectory() ?? false;
}

export interface ExportOptions {
  paths: readonly string[];
  to: string;
}

export async function exportFiles(db: Database, snapshot: string, { paths, to }: ExportOptions): Promise<string[]> {
  const wanted = (path: RawPath) => paths.some((asked) => `${fromRaw(path)}/`.startsWith(`${asked}/`));
  const files = [...filesOf(db, snapshot)].filter(([path]) => wanted(path));
  await writeFiles(db, resolve(to), files);
  return files.map(([path]) => fromRaw(path));
}
