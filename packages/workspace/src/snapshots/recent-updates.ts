// The last few changes that Troupe itself has made to a workspace, in any process. By these, a command that ran
// meanwhile tells them from its own, even if no task's journal has them, as with a batch's `--apply`.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { Database } from "./database.ts";
import { fromRaw, statOf } from "./paths.ts";
import { has } from "./transfer.ts";
import { differences, fileAt, same } from "./trees.ts";

const KEPT = 64;
const Updates = z.array(z.object({ atMs: z.number(), from: z.string(), to: z.string() }));

const fileOf = (db: Database): string => join(db.path, "updates");

const read = (db: Database) =>
  statOf(fileOf(db))?.size ? Updates.parse(JSON.parse(readFileSync(fileOf(db), "utf8"))) : [];

export const noteUpdate = (db: Database, update: { from: string; to: string }): void =>
  db.write(fileOf(db), JSON.stringify([...read(db), { ...update, atMs: Date.now() }].slice(-KEPT)));

/** The files of the snapshot that are just as an update since that time has left them. */
export async function updatedSince(db: Database, snapshot: string, sinceMs: number): Promise<string[]> {
  const paths = new Set<string>();
  for (const { atMs, from, to } of read(db)) {
    if (atMs <= sinceMs || !(await has(db, from)) || !(await has(db, to))) continue;
    for (const { path, after } of differences(db, from, to)) {
      if (same(after, fileAt(db, snapshot, path))) paths.add(fromRaw(path));
    }
  }
  return [...paths];
}
