import { lstatSync, readdirSync } from "node:fs";
import { inTurns } from "../files.ts";
import { hasCode } from "../paths.ts";
import { MANY_FILES, trySystemTool } from "./tools.ts";

/** What tells one state of a file from another. */
export interface FileState {
  ino: number;
  mode: number;
  size: number;
  mtimeMs: number;
  ctimeMs: number;
}

export interface Scan {
  startedMs: number;
  /** Everything at a path, folders before their content. The path itself is "", and the others start with "/". */
  files: Map<string, FileState>;
  /** The paths directly in each folder. */
  folders: Map<string, string[]>;
}

export function stateOf(path: string): FileState {
  const { ino, mode, size, mtimeMs, ctimeMs } = lstatSync(path);
  return { ino, mode, size, mtimeMs, ctimeMs };
}

export const isSameState = (a: FileState, b: FileState | undefined): boolean =>
  a.ctimeMs === b?.ctimeMs && a.mtimeMs === b.mtimeMs && a.ino === b.ino && a.size === b.size && a.mode === b.mode;

const KINDS: Record<number, "folder" | "file" | "link"> = { 4: "folder", 8: "file", 10: "link" };

/** Undefined for a socket, a pipe or a device. */
export const kindOf = ({ mode }: FileState) => KINDS[mode >> 12];

/** Caches come and go while tools run, and what a container wrote may not be the user's to read. */
export function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!hasCode(error, "ENOENT", "ENOTDIR", "EACCES", "ELOOP")) throw error;
    return undefined;
  }
}

/** On the coarsest file systems, a file could change again within this time and keep its state. */
export const CLOCK_TICK_MS = 2000;

interface ScanOptions {
  skip?: RegExp;
  limit?: { files: number; bytes: number };
  /** An earlier scan of the same files, perhaps at another path. What has not changed since is taken from it. */
  earlier?: Scan;
}

/** Undefined if there is more than the limit. Links are not followed. */
export async function scan(root: string, { skip, limit, earlier }: ScanOptions = {}): Promise<Scan | undefined> {
  const found: Scan = { startedMs: Date.now(), files: new Map(), folders: new Map() };
  const written = earlier && earlier.files.size > MANY_FILES && (await foldersWrittenIn(root, earlier.startedMs));
  const pending: [string, FileState][] = [];
  let bytes = 0;
  const isOver = () => limit !== undefined && (found.files.size > limit.files || bytes > limit.bytes);
  const add = (path: string, known?: FileState) => {
    const state = known && kindOf(known) !== "folder" ? known : unlessUnreadable(() => stateOf(root + path));
    if (!state) return;
    found.files.set(path, state);
    bytes += state.size;
    if (kindOf(state) === "folder") pending.push([path, state]);
  };
  const list = (folder: string) =>
    (unlessUnreadable(() => readdirSync(root + folder)) ?? [])
      .filter((name) => !skip?.test(name))
      .map((name) => `${folder}/${name}`);

  add("");
  await inTurns(pending, ([folder, state]) => {
    if (isOver()) return;
    const isSettled = earlier && state.ctimeMs < earlier.startedMs - CLOCK_TICK_MS;
    const same =
      written && isSettled && !written.has(folder) && isSameState(state, earlier.files.get(folder))
        ? earlier
        : undefined;
    const paths = same?.folders.get(folder) ?? list(folder);
    found.folders.set(folder, paths);
    for (const path of paths) add(path, same?.files.get(path));
  });
  return isOver() ? undefined : found;
}

/** The folders with a file whose content or mode may have changed since then. No program can set that date back. */
async function foldersWrittenIn(root: string, sinceMs: number): Promise<Set<string> | undefined> {
  const since = new Date(sinceMs - CLOCK_TICK_MS).toISOString().replace("T", " ").replace(/\..*/, " UTC");
  const output = await trySystemTool("find", [root, "!", "-type", "d", "-newerct", since, "-print0"]);
  return output === undefined
    ? undefined
    : new Set(output.split("\0").map((path) => path.slice(root.length, path.lastIndexOf("/"))));
}
