import { realpath } from "node:fs/promises";
import { resolve } from "node:path";
import type { Database } from "../database.ts";
import { asRecords, onDisk, records } from "../paths.ts";
import { setPermissions } from "../permissions.ts";
import { saveManifest } from "../repair.ts";
import { syncAll } from "../sync.ts";
import { filesOf } from "../trees.ts";
import { originFile } from "./origin.ts";
import { linksAmong, saveTranslation, translateLinks } from "./translate.ts";

export interface AdaptOptions {
  snapshot: string;
  to: string;
  /** The path that the workspace has on the user's machine. */
  workspace: string;
}

/** Makes a folder that has just got a snapshot's files behave like the workspace. Until then it is not fit for use. */
export async function adaptCopy(db: Database, { snapshot, to, workspace }: AdaptOptions): Promise<void> {
  const folder = await realpath(to);
  await setPermissions(db, folder, snapshot);
  const links = (await linksAmong(db, filesOf(db, snapshot))).map((link) => ({
    ...link,
    place: onDisk(folder, link.path),
  }));
  const translation = await translateLinks({ workspace, folder, alias: resolve(to), links: [] }, links);
  if (translation.links.length > 0) await hideFromGit(db, folder, new Set(translation.links.map(({ path }) => path)));
  saveManifest(db, snapshot);
  await syncAll([originFile(db, folder)]);
  saveTranslation(db, translation);
}

/** The copy's git would otherwise commit a link's new target, or check out the one that leads into the parent. */
async function hideFromGit(db: Database, cwd: string, paths: Set<string>): Promise<void> {
  const tracked = records(await db.run(["ls-files", "-z"], { cwd })).filter((path) => paths.has(path));
  await db.run(["update-index", "--skip-worktree", "-z", "--stdin"], { cwd, input: asRecords(tracked) });
}
