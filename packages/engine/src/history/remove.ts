import { mkdir, readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { RootId, UsageError } from "@troupe/protocol";
import { ifMissing, openStore, removeFolder, writeFileAtomic } from "@troupe/workspace";
import { treeFolder } from "../folders/folders.ts";
import type { SharedServices } from "../run/context.ts";

/** A note here, named after a tree and holding its workspace, outlives the journal's entry until all else is gone. */
const notesFolder = ({ home }: SharedServices): string => join(home, "removing");

export const namesIn = async (folder: string): Promise<string[]> => (await readdir(folder).catch(ifMissing)) ?? [];

/** Removes a tree's journal, snapshots and folders. Rejects with a `UsageError` if it is running. */
export async function removeTree(services: SharedServices, rootId: string, workspace: string): Promise<void> {
  await mkdir(notesFolder(services), { recursive: true });
  await writeFileAtomic(join(notesFolder(services), rootId), workspace);
  if (await services.journal.find(rootId)) await services.journal.remove(rootId);
  await clearRemains(services, rootId);
}

/** The ids of the trees whose removal may have been cut off. */
export const halfRemoved = async (services: SharedServices): Promise<string[]> =>
  (await namesIn(notesFolder(services))).filter((name) => RootId.safeParse(name).success);

/** Clears what is left of a tree that the journal no longer has. If it has one of that id, only the note goes. */
export async function clearRemains(services: SharedServices, rootId: string): Promise<void> {
  const { journal, env, home } = services;
  const note = join(notesFolder(services), rootId);
  // Holding the id keeps a new task from taking it, and these folders, meanwhile.
  const lease = await journal.create(rootId).catch((error) => {
    if (!(error instanceof UsageError)) throw error;
  });
  if (lease) {
    try {
      const workspace = await readFile(note, "utf8").catch(ifMissing);
      if (workspace) await openStore({ home, workspace, env }).drop(rootId);
      await removeFolder(treeFolder(home, rootId));
    } finally {
      await lease.release();
    }
  }
  await rm(note, { force: true });
}
