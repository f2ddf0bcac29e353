import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { copyFolder } from "@troupe/engine";
import { callOf, folderOwner, foldTree, rootIdOf, UsageError } from "@troupe/protocol";
import type { Runtime } from "@troupe/runtime";
import type { CallRef, ProposedFile } from "../wire.ts";
import { sidesOf } from "./sides.ts";

/** The files of an edit that asked for approval, as they are in its task's folder and as they would become. */
export async function proposalOf(runtime: Runtime, home: string, { taskId, callId }: CallRef): Promise<ProposedFile[]> {
  const tree = foldTree(rootIdOf(taskId), await runtime.history(taskId));
  const task = tree.tasks.get(taskId);
  const ask = task && callOf(task, callId)?.ask;
  if (ask?.reason !== "approval" || !ask.diff) throw new UsageError(`${taskId} proposes no edit ${callId}.`);
  const { id, isolation, workspace } = folderOwner(tree, taskId);
  const folder = isolation ? copyFolder(home, id) : workspace;
  return sidesOf(ask.diff, (path) => readFile(resolve(folder, path), "utf8").catch(() => undefined));
}
