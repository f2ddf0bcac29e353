import { existsSync } from "node:fs";
import { folderOwner, rootIdOf, type TaskState } from "@troupe/protocol";
import { saveCheckpoint } from "../folders/checkpoints.ts";
import { takeRepository } from "../folders/repositories.ts";
import type { SharedServices } from "../run/context.ts";
import { knownTask } from "../run/open.ts";
import { loadClaims } from "./claims.ts";
import { type IdleTree, readTree } from "./idle-tree.ts";

/** A copy may hold more than its last checkpoint, such as what a command in the background wrote. */
export async function readCopyHead(idle: IdleTree, { id, isolation }: TaskState): Promise<void> {
  const { folders } = idle;
  if (!isolation || !folders.exists(id)) return;
  const head = await folders.trySnapshot(id, { alongside: [isolation.base] });
  if (typeof head !== "string") return;
  isolation.head = head;
  const saved = await takeRepository(idle, id, head);
  if (saved) isolation.ownBase = saved.ownBase;
}

/** A task as it will be once the changes under way, or those that a crash cut off, are journalled. */
export async function previewTask(
  services: SharedServices,
  taskId: string,
): Promise<{ idle: IdleTree; task: TaskState }> {
  const isRunning = (await services.journal.find(rootIdOf(taskId)))?.held;
  const idle = await readTree(services, rootIdOf(taskId));
  const task = knownTask(idle.state, taskId);
  const { root } = idle.folders.of(taskId);
  const wasThere = existsSync(root);
  const caughtUp = catchUp(idle, task, { afterCrash: !isRunning });
  await Promise.allSettled([caughtUp]);
  // A running child's copy goes when it has merged, and then the journal knows better.
  if (wasThere && !existsSync(root)) return previewTask(services, taskId);
  await caughtUp;
  await loadClaims(services, idle);
  return { idle, task };
}

async function catchUp(idle: IdleTree, task: TaskState, options: { afterCrash: boolean }): Promise<void> {
  const { state, log, folders } = idle;
  const owner = folderOwner(state, task.id);
  const isThere = existsSync(folders.of(task.id).root);
  for (const other of state.tasks.values()) {
    if (other.update) log.record({ type: "move.ended", taskId: other.id, applied: true });
    if (isThere && folderOwner(state, other.id) === owner) await saveCheckpoint(idle, other, options);
  }
  await readCopyHead(idle, task);
  await log.commit();
}
