import { realpath } from "node:fs/promises";
import { messageOf, type PastEvent } from "@troupe/protocol";
import { hashOf } from "@troupe/workspace";
import { eventsOf } from "./events.ts";
import { loadTask, type RooTask } from "./task.ts";
import { listTasks, type TaskEntry } from "./task-files.ts";

export interface RooTree {
  /** Troupe's id for it, the same on every import. */
  id: string;
  rooId: string;
  /** Rejects if the root cannot be read. `workspace` serves if the task recorded none. */
  read(workspace: string): Promise<{ title: string; events: PastEvent[]; notes: string[] }>;
}

/** The root tasks in these storage folders, oldest first. A history may be gigabytes, so each is read on demand. */
export async function readRooHistory(storages: readonly string[]): Promise<RooTree[]> {
  const found = (await Promise.all(storages.map(listTasks))).flat().sort((a, b) => a.ts - b.ts);
  // Of two copies of a task, the later counts.
  const entries = new Map(found.map((entry) => [entry.id, entry]));
  const children = new Map<TaskEntry | undefined, TaskEntry[]>();
  for (const entry of entries.values()) {
    const parent = parentOf(entry, entries);
    children.set(parent, [...(children.get(parent) ?? []), entry]);
  }

  async function load(entry: TaskEntry, notes: string[]): Promise<RooTask> {
    const task = await loadTask(entry, parentOf(entry, entries));
    for (const child of children.get(entry) ?? []) {
      await load(child, notes).then(
        (loaded) => task.children.push(loaded),
        (error) => notes.push(`its subtask ${child.id} is left out, with any below it: ${messageOf(error)}`),
      );
    }
    return task;
  }

  return (children.get(undefined) ?? []).map((entry) => {
    const id = `roo-${hashOf(entry.id).slice(0, 10)}`;
    return {
      id,
      rooId: entry.id,
      async read(fallback) {
        const notes: string[] = [];
        const task = await load(entry, notes);
        const { workspace = fallback } = task;
        if (!task.workspace) notes.push(`it recorded no workspace, so it gets ${fallback}`);
        const folder = await realpath(workspace).catch(() => undefined);
        if (!folder) notes.push(`its folder ${workspace} is not here, and it can be resumed only there`);
        return { title: task.prompt, events: eventsOf(task, id, folder ?? workspace), notes };
      },
    };
  });
}

/** None for a task whose parent was deleted, or that is its own ancestor. */
function parentOf(entry: TaskEntry, entries: ReadonlyMap<string, TaskEntry>): TaskEntry | undefined {
  const up = ({ parentTaskId = "" }: TaskEntry) => entries.get(parentTaskId);
  const ancestors = new Set<TaskEntry>();
  for (let next = up(entry); next && !ancestors.has(next); next = up(next)) ancestors.add(next);
  return ancestors.has(entry) ? undefined : up(entry);
}
