// A task's ignored files that could not be delivered are kept as plain files, which outlive its copy.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { rootIdOf } from "@troupe/protocol";
import type { SnapshotStore } from "@troupe/workspace";
import { copyFolder, treeFolder } from "./folders.ts";

const MAX_NAMED = 20;

interface Keeper {
  store: SnapshotStore;
  home: string;
}

const keptFolder = (home: string, taskId: string): string => join(treeFolder(home, rootIdOf(taskId)), "kept");

/** Each snapshot has a folder of its own, so that a task which goes on overwrites nothing. */
const placeFor = (home: string, taskId: string, head: string): string =>
  join(keptFolder(home, taskId), taskId, head.slice(0, 8));

export function namesOf(paths: readonly string[]): string {
  const names = [...new Set(paths)];
  const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "";
  return names.slice(0, MAX_NAMED).join(", ") + more;
}

/** Keeps the task's version of ignored files in which the target's stays. Gives what to tell the user, if anything. */
export async function keepClashing({ store, home }: Keeper, taskId: string, head: string, paths: string[]) {
  if (paths.length === 0) return undefined;
  const to = placeFor(home, taskId, head);
  await store.exportFiles(head, { paths, to });
  return `These ignored files had changed in the folder too, so they stay as they are there: ${namesOf(paths)}. The version from ${taskId} is under ${to}.`;
}

/** Moves out of a copy the task's work that `head` lacks. Gives what to tell the user, if anything. */
export async function keepUnsaved({ store, home }: Keeper, taskId: string, head: string) {
  const [copy, moveTo] = [copyFolder(home, taskId), placeFor(home, taskId, head)];
  const paths = await store.unsavedIgnored(copy, { head, moveTo });
  const repositories = await store.moveNestedRepositories(copy, { head, moveTo });
  const notices = [
    paths.length > 0 &&
      `These ignored files from ${taskId} are too large to deliver, and are under ${moveTo}: ${namesOf(paths)}.`,
    repositories.length > 0 &&
      `${taskId} made commits in these inner repositories, whose history is under ${moveTo}: ${namesOf(repositories)}.`,
  ];
  return notices.filter(Boolean).join(" ") || undefined;
}

/** The files that are kept for a task and those below it. A repository counts as one. */
export function listKept(home: string, taskId: string): string[] {
  const folder = keptFolder(home, taskId);
  const entries = existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [];
  const files = entries.filter((entry) => !entry.isDirectory()).map((file) => join(file.parentPath, file.name));
  const own = files.filter((file) => ["/", "."].some((next) => file.startsWith(join(folder, taskId) + next)));
  return [...new Set(own.map((file) => folder + file.slice(folder.length).replace(/(\/\.git)\/.*/s, "$1")))].sort();
}
