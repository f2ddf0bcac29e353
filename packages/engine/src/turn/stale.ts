import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { TaskState } from "@troupe/protocol";
import { hashFile } from "@troupe/workspace";

/** Only hints are bounded. A write over any file that the task has seen is checked when it runs. */
const WATCHED_FILES = 40;

function stampOf(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
  } catch {
    return "unreadable";
  }
}

/** Gives a function that names the files which changed since one task saw them, each change once. */
export function watchSeenFiles(task: TaskState): (root: string) => Promise<string[]> {
  let stamps = new Map<string, string>();
  return async (root) => {
    const earlier = stamps;
    stamps = new Map();
    const stale: string[] = [];
    for (const path of Object.keys(task.seen).slice(-WATCHED_FILES)) {
      const file = resolve(root, path);
      const stamp = stampOf(file);
      stamps.set(path, stamp);
      if (stamp !== earlier.get(path) && (await hashFile(file).catch(() => null)) !== task.seen[path]) stale.push(path);
    }
    return stale;
  };
}
