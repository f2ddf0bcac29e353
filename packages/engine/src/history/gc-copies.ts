import { dirname, join } from "node:path";
import { folderOwner, type PastEvent, type TaskState } from "@troupe/protocol";
import { removeFolder } from "@troupe/workspace";
import { copyFolder } from "../folders/folders.ts";
import { keepUnsaved } from "../folders/kept.ts";
import type { GcItem } from "./api.ts";
import type { IdleTree } from "./idle-tree.ts";
import { namesIn } from "./remove.ts";

/** The paths of a tree's copies, whole or half-made. */
export async function listCopies(home: string, rootId: string): Promise<string[]> {
  const folder = dirname(copyFolder(home, rootId));
  return (await namesIn(folder)).map((name) => join(folder, name));
}

/** Removes each copy that can be made again from the store. With `dryRun`, the tree must be one that is only read. */
export async function clearCopies(idle: IdleTree, home: string, dryRun: boolean): Promise<GcItem[]> {
  const tasks = [...idle.state.tasks.values()];
  const items: GcItem[] = [];
  for (const name of await listCopies(home, idle.state.rootId)) {
    const task = tasks.find(({ id }) => copyFolder(home, id) === name);
    const verdict = await releaseCopy(idle, task, dryRun);
    // What the store noted of it goes with the next collection.
    if (verdict.outcome === "removed" && !dryRun) await removeFolder(name);
    items.push({ kind: "copy", name, ...verdict });
  }
  return items;
}

/** If the copy may go, the journal knows so first, so that a half-removed copy is never taken for a whole one. */
async function releaseCopy(
  idle: IdleTree,
  task: TaskState | undefined,
  dryRun: boolean,
): Promise<Pick<GcItem, "outcome" | "reason">> {
  const { state, folders, log } = idle;
  const kept = (reason: string) => ({ outcome: "kept" as const, reason });
  if (task?.id === state.rootId) return kept("it belongs to a batch");
  if (!task?.isolation?.hasCopy) return { outcome: "removed", reason: "left by a crash" };

  const isChanging = ({ id, update, unsaved }: TaskState) => update || (unsaved && folderOwner(state, id) === task);
  if ([...state.tasks.values()].some(isChanging))
    return kept(`a change was cut off, which resuming ${state.rootId} mends`);
  const { base } = task.isolation;
  const head = await folders.trySnapshot(task.id, { alongside: [base] });
  if (typeof head !== "string") return kept(head.message);
  const unsaved = await folders.store.unsavedIgnored(folders.of(task.id).root, { head });
  if ((head !== base || unsaved.length > 0) && !task.ending)
    return kept(`${task.id} has unmerged work there, and can be resumed`);

  if (!dryRun) await keepUnsaved(folders, task.id, head);
  // Tidying up is no activity of the task's, and no running time.
  const dropped: PastEvent = { type: "copy.dropped", taskId: task.id, head, at: state.lastEventAt };
  log.record(dropped);
  await log.commit({ sync: true });
  return { outcome: "removed", reason: head === base ? "it holds no changes" : "its work is saved in a snapshot" };
}
