// A copy that is removed leaves its ignored folders to the next one, which then copies only what differs.
import { randomUUID } from "node:crypto";
import { realpathSync, renameSync } from "node:fs";
import { join } from "node:path";
import { pathWithin } from "../../paths.ts";
import { removeFolder } from "../../remove.ts";
import type { Database } from "../database.ts";
import { hasCode, lookAt, toRaw } from "../paths.ts";
import type { Mirror } from "./mirror.ts";
import type { Scan } from "./scan.ts";
import { MANY_FILES, startSystemTool } from "./tools.ts";

interface Mirrored {
  source: string;
  path: string;
  /** The source as it was then. */
  scanned: Scan;
  mirror: Mirror;
}

// The rows of a batch each open a store of their own, so these belong to the process.
const inUse = new Map<string, Mirrored[]>();
let spares: Mirrored[] = [];
const holders = new Set<{ home: string }>();

const isHeld = (path: string) => [...holders].some(({ home }) => pathWithin(home, path) !== undefined);

/** The copies of the stores below `home` reuse each other's ignored folders, until every such caller has let go. */
export function reuseCopies(home: string): () => Promise<void> {
  const holder = { home: realpathSync(home) };
  holders.add(holder);
  return async () => {
    holders.delete(holder);
    if (holders.size === 0) inUse.clear();
    const unheld = spares.filter(({ path }) => !isHeld(path));
    spares = spares.filter(({ path }) => isHeld(path));
    // What stays in the store's scratch folder goes with the next collection.
    await Promise.allSettled(unheld.map(remove));
  };
}

async function remove({ path, scanned }: Mirrored): Promise<void> {
  // Deleting many files can take a disk longer than copying them did, and nobody need wait for it.
  const isLeftToRm = scanned.files.size > MANY_FILES && startSystemTool("rm", ["-rf", path]);
  if (!isLeftToRm) await removeFolder(path);
}

/** Notes that `path`, relative to the copy, is a mirror of `source`. */
export function noteMirror(copy: string, mirrored: Mirrored): void {
  // The latest first, since it may lie inside an earlier one.
  if (holders.size > 0) inUse.set(copy, [mirrored, ...(inUse.get(copy) ?? [])]);
}

/** Takes the mirrors out of a copy that has been moved to `remains` to be removed. */
export function keepSpares(db: Database, copy: string, remains: string): void {
  const look = lookAt(remains);
  for (const mirrored of (isHeld(db.path) && inUse.get(copy)) || []) {
    const spare = join(db.path, "scratch", `spare-${randomUUID()}`);
    if (look(toRaw(mirrored.path))?.isDirectory() && tryMove(join(remains, mirrored.path), spare)) {
      spares.push({ ...mirrored, path: spare });
    }
  }
  inUse.delete(copy);
}

/** Moves a spare mirror of `source` to `to`, if there is one. */
export function takeSpare(source: string, to: string): Mirrored | undefined {
  const index = spares.findIndex((spare) => spare.source === source);
  const [spare] = index < 0 ? [] : spares.splice(index, 1);
  return spare && tryMove(spare.path, to) ? spare : undefined;
}

function tryMove(from: string, to: string): boolean {
  try {
    renameSync(from, to);
    return true;
  } catch (error) {
    if (hasCode(error, "ENOENT", "EACCES", "EXDEV")) return false;
    throw error;
  }
}
