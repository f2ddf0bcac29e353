import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { type Call, callOf, type Plan, type PlannedWrite, type TaskState } from "@troupe/protocol";
import type { RunContext } from "../run/context.ts";

/** Why a planned call would replace something that neither the model nor a person has seen, if it would. */
export async function findUnseenLoss(
  run: RunContext,
  task: TaskState,
  call: Call,
  plan: Plan,
): Promise<string | undefined> {
  if (plan.step !== "run") return undefined;
  const { writes = [] } = plan;
  // One that asks again shows its new diff. One that is now allowed, as by `resume --yes`, shows none.
  const shown = (plan.approval ? undefined : callOf(task, call.id)?.shown) ?? [];
  const changed = writes.find(({ path, before }) => shown.some((old) => old.path === path && old.before !== before));
  if (changed) return `${changed.path} changed while this call waited, so nothing was written. Read it, and try again.`;
  return maskAtRisk(run, task, call, writes);
}

/** The model reads a secret as `[ITS_VARIABLE]`, and would write that wherever it means the secret to be. */
async function maskAtRisk(run: RunContext, task: TaskState, call: Call, writes: readonly PlannedWrite[]) {
  const { state, folders, host, masker } = run;
  if (state.masks.size === 0 || host.kindOf(call.name) !== "change") return undefined;
  const args = JSON.stringify(call.args);
  for (const mask of [...state.masks].filter((shown) => args.includes(shown))) {
    const refusal = `${mask} is only a mask for a secret that you are not shown, so this call was not carried out.`;
    // A command or an MCP tool does not say what it writes.
    if (writes.length === 0)
      return `${refusal} In a command, use the variable if it is set, or copy from the file that holds the secret.`;
    for (const { path } of writes) {
      const text = await readFile(resolve(folders.of(task.id).root, path), "utf8").catch(() => "");
      if (masker.redact(text).split(mask).length > text.split(mask).length) {
        return `${path} holds a key, which you see as ${mask}. Edit around it, so that it stays as it is.`;
      }
      // Where a file has those very characters, as a manual may, they are ordinary text.
      if (!text.includes(mask))
        return `${refusal} Leave it out of ${path}, or copy the real value there with a command.`;
    }
  }
  return undefined;
}
