import { type Folder, folderOwner, messageOf, parentIdOf, type TaskState, type TreeState } from "@troupe/protocol";
import type { RunContext } from "../run/context.ts";
import { keepUnsaved } from "./kept.ts";
import { withProgress } from "./progress.ts";
import { saveRepository } from "./repositories.ts";

/** Whether the files of a child's parent are still, as far as Troupe has changed them, those that it began from. */
function seesSameAsParent(state: TreeState, child: TaskState, parentId: string): boolean {
  const lastChange = folderOwner(state, parentId).checkpoints.at(-1);
  return child.isolation?.head === child.isolation?.base && (lastChange?.seq ?? 0) < child.delegatedAt;
}

/** A child that only reads needs no copy for as long as its parent's folder would show it the same. */
export async function folderToRead(run: RunContext, taskId: string): Promise<Folder> {
  const owner = folderOwner(run.state, taskId);
  const parentId = parentIdOf(owner.id);
  if (parentId === undefined || owner.isolation?.hasCopy || !seesSameAsParent(run.state, owner, parentId)) {
    return folderToChange(run, taskId);
  }
  const { root, originals } = await folderToRead(run, parentId);
  return { root, originals: [run.folders.of(taskId).root, ...originals] };
}

/** Makes the task's copy if it should have one and has none. */
export async function folderToChange(run: RunContext, taskId: string): Promise<Folder> {
  const owner = folderOwner(run.state, taskId);
  if (owner.isolation) await run.folders.copyLock.run(() => makeCopy(run, owner), owner.id);
  return run.folders.of(taskId);
}

async function makeCopy(run: RunContext, task: TaskState): Promise<void> {
  const { folders, log } = run;
  const snapshot = task.isolation?.head;
  if (snapshot === undefined || folders.exists(task.id)) return;
  const { root: to } = folders.of(task.id);
  const from = nearestFolderAbove(run, task.id);
  folders.ready.delete(task.id);
  try {
    // A child that is given more work starts from newer files. With the older ones, its merge would undo the difference.
    if (parentIdOf(task.id) && folders.hasStrayCopy(task.id)) await folders.store.removeCopy(to);
    await withProgress(
      run,
      task.id,
      () => "Copying the files",
      () => folders.store.createCopy({ from, snapshot, to }),
    );
    if (task.repository) await folders.store.restoreRepository(to, task.repository.snapshot);
  } catch (cause) {
    throw new Error(`Could not make a copy of the files for ${task.id}: ${messageOf(cause)}`, { cause });
  }
  log.record({ type: "copy.made", taskId: task.id });
}

export function nearestFolderAbove(run: RunContext, taskId: string): string {
  const above = nearestOwnerAbove(run, taskId);
  return above ? run.folders.of(above.id).root : run.project.root;
}

/** The owner of the nearest folder above the task's own that exists. A root's copy has none. */
export function nearestOwnerAbove(run: RunContext, taskId: string): TaskState | undefined {
  const parentId = parentIdOf(taskId);
  if (parentId === undefined) return undefined;
  return run.folders.exists(parentId) ? folderOwner(run.state, parentId) : nearestOwnerAbove(run, parentId);
}

/** Removes the task's copy, of which `head` is a snapshot. */
export async function dropCopy({ folders, log, feed }: RunContext, task: TaskState, head: string): Promise<void> {
  if (!folders.exists(task.id)) return;
  const { root } = folders.of(task.id);
  const kept = await keepUnsaved(folders, task.id, head);
  if (kept) feed.warn(task.id, kept);
  log.record({ type: "copy.dropped", taskId: task.id, head });
  // Work that has not been merged is from now on nowhere else.
  await log.commit({ sync: head !== task.isolation?.base || task.repository !== undefined });
  // Nobody need wait for this, but for a new copy in the same place and for the end of the run.
  folders.copyLock
    .run(() => folders.store.removeCopy(root), task.id)
    .catch((error) => feed.warn(task.id, `Could not remove ${root}: ${messageOf(error)}`));
}

/** Removes a copy once the store has all that it holds. */
export async function saveAndDropCopy(run: RunContext, task: TaskState): Promise<void> {
  if (!task.isolation || !run.folders.exists(task.id)) return;
  const head = await run.folders.trySnapshot(task.id, { alongside: [task.isolation.base] });
  if (typeof head !== "string") return run.feed.warn(task.id, `${head.message} So its work stays in that folder.`);
  await saveRepository(run, task.id, head);
  await dropCopy(run, task, head);
}
