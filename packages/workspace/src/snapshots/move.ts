import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { withPathsIn } from "../paths.ts";
import { readOrigin, writeOrigin } from "./copy/origin.ts";
import { readTranslation, saveTranslation } from "./copy/translate.ts";
import { Database } from "./database.ts";
import { inTurns } from "./files.ts";
import { objectFile } from "./objects.ts";
import { statOf } from "./paths.ts";
import { saveManifest } from "./repair.ts";
import { keepSynced } from "./sync.ts";
import { has } from "./transfer.ts";

export interface AdoptOptions {
  /** The workspace's old path and its new one. */
  from: string;
  to: string;
  owner: string;
  copies: readonly string[];
}

/** Takes over an owner's snapshots and copies from the store that the workspace had before it moved. It may be repeated. */
export async function adopt(db: Database, { from, to, owner, copies }: AdoptOptions): Promise<void> {
  const old = await Database.at(db.home, from, db.env);
  await inTurns(namesIn(join(old.path, "objects")), (prefix) => {
    for (const rest of namesIn(join(old.path, "objects", prefix))) {
      if (/^[0-9a-f]{40}$/.test(prefix + rest))
        share(objectFile(old.path, prefix + rest), objectFile(db.path, prefix + rest));
    }
  });
  for (const snapshot of namesIn(old.refsOf(owner))) if (await has(db, snapshot)) await keepSynced(db, owner, snapshot);

  for (const folder of copies.filter((copy) => statOf(copy)).map((copy) => fs.realpathSync(copy))) {
    const [origin, translation] = [await readOrigin(old, folder), readTranslation(old, folder)];
    if (origin) writeOrigin(db, origin);
    if (origin && (await has(db, origin.snapshot))) saveManifest(db, origin.snapshot);
    if (translation) saveTranslation(db, { ...translation, workspace: to });
    // The copy's repository reads the objects of the workspace's, or of the store.
    const alternates = join(folder, ".git", "objects", "info", "alternates");
    if (!statOf(alternates)) continue;
    const lenders = withPathsIn(db.path, [old.path], fs.readFileSync(alternates, "utf8"));
    fs.writeFileSync(alternates, withPathsIn(...movedPart(from, to), lenders));
  }
}

/** The folder that moved may be one above the workspace, such as the top of its repository. */
function movedPart(from: string, to: string): [to: string, from: string[]] {
  const isAbove = basename(from) === basename(to) && !statOf(dirname(from));
  return isAbove ? movedPart(dirname(from), dirname(to)) : [to, [from]];
}

const namesIn = (folder: string): string[] => (statOf(folder)?.isDirectory() ? fs.readdirSync(folder) : []);

/** Objects never change, so two stores can have the same file. */
function share(source: string, target: string): void {
  if (statOf(target)) return;
  fs.mkdirSync(dirname(target), { recursive: true });
  try {
    fs.linkSync(source, target);
  } catch {
    fs.copyFileSync(source, target);
  }
}
