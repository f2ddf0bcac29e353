import { realpath } from "node:fs/promises";
import { type EventDraft, folderOwner, type TaskState, type TreeState, UsageError } from "@troupe/protocol";
import { openStore } from "@troupe/workspace";
import type { SharedServices } from "../run/context.ts";
import { copyFolder } from "./folders.ts";

/** Whether a workspace has left its path. A symlink to its new place may be there instead. */
export const hasMoved = async (workspace: string): Promise<boolean> =>
  (await realpath(workspace).catch(() => undefined)) !== workspace;

/** The folder in which a task goes on: its own, or the one that the user names if that has moved. */
export async function locateWorkspace({ id, workspace }: TaskState, named: string | undefined): Promise<string> {
  const wanted = await realpath(named ?? workspace).catch(() => named);
  if (wanted === undefined) {
    throw new UsageError(`The task ${id} works in ${workspace}, which is gone. If it has moved, name it with -w.`);
  }
  if (wanted === workspace || (await hasMoved(workspace))) return wanted;
  throw new UsageError(`The task ${id} works in ${workspace}, and cannot be resumed in another folder.`);
}

/** Brings a tree's snapshots and copies along to its workspace's new path. Gives the events that record the move. */
export async function moveTree({ home, env }: SharedServices, state: TreeState, from: string, to: string) {
  const tasks = [...state.tasks.values()];
  const copies = tasks.map(({ id }) => copyFolder(home, id));
  await openStore({ home, workspace: to, env }).adopt({ from, to, owner: state.rootId, copies });
  const text = `Your workspace is now ${to}, in place of ${from}.`;
  const affected = tasks.filter(
    ({ id, ending }) => !folderOwner(state, id).isolation && (!ending || id === state.rootId),
  );
  return [
    { type: "workspace.moved", taskId: state.rootId, workspace: to },
    ...affected.map(({ id: taskId }) => ({ type: "message.queued", taskId, text }) as const),
  ] satisfies EventDraft[];
}
