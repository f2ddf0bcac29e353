import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { type Call, callOf, type Plan, type PlannedWrite, type TaskState } from "@troupe/protocol";
import type { Tree } from "../tree/tree.ts";

/** Why a planned write would replace something that neither the model nor a person has seen, if it would. */
export async function unseenLoss(tree: Tree, task: TaskState, call: Call, plan: Plan): Promise<string | undefined> {
  if (plan.step !== "run" || !plan.writes) return undefined;
  // One that asks again shows its new diff. One that is now allowed, as by `resume --yes`, shows none.
  const shown = (plan.approval ? undefined : callOf(task, call.id)?.shown) ?? [];
  const changed = plan.writes.find(({ path, before }) =>
    shown.some((old) => old.path === path && old.before !== before),
  );
  if (changed) return `${changed.path} changed while this call waited, so nothing was written. Read it, and try again.`;
  return keyAtRisk(tree, task, call, plan.writes);
}

/** The model reads a key as `[ITS_VARIABLE]`, and would write that back in the key's place. */
async function keyAtRisk({ folders, masker }: Tree, task: TaskState, call: Call, writes: readonly PlannedWrite[]) {
  const standIns = JSON.stringify(call.args).match(/\[[A-Z]\w{2,}\]/g);
  if (!standIns) return undefined;
  for (const { path } of writes) {
    const text = await readFile(resolve(folders.of(task.id).root, path), "utf8").catch(() => "");
    const shown = masker.redact(text);
    const standIn = shown !== text && standIns.find((name) => shown.split(name).length > text.split(name).length);
    if (standIn) return `${path} holds a key, which you see as ${standIn}. Edit around it, so that it stays as it is.`;
  }
  return undefined;
}
