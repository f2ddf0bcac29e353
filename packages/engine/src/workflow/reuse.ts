// Which of a workflow's earlier steps still count when its program asks for them again.

import { type Draft, isUndone, type StepState, type TaskState, type TreeState, workflowOf } from "@troupe/protocol";
import type { ZodType } from "zod";

/** The step that stands for this key: one whose result is given again, or an unfinished one that goes on. */
export function earlierStep(state: TreeState, task: TaskState, key: string): StepState | undefined {
  const { byKey, pass } = workflowOf(task);
  const earlier = byKey.get(key);
  if (!earlier || earlier.result?.cancelled) return undefined;
  if (earlier.pass === pass) return earlier;
  // An agent that is halfway reads the files as they are now.
  if (!earlier.result && earlier.childId !== undefined) return earlier;
  const isStale = earlier.pass < lastChangingPass(task) || isUndone(state, task, earlier);
  return isStale || earlier.result?.retry ? undefined : earlier;
}

/** The latest pass whose steps changed the workspace. A result that it had not asked for by then is of other files. */
function lastChangingPass(task: TaskState): number {
  const changedAt = task.checkpoints.findLast(({ kind }) => kind !== "restore")?.seq ?? 0;
  return workflowOf(task).ranFrom.findLast(({ seq }) => seq < changedAt)?.pass ?? 0;
}

/** A zod type's refinements are code, which no key holds, so an agent's result has to pass them as they are now. */
export async function stillFits({ step, result }: StepState, type: ZodType): Promise<boolean> {
  const value = result?.value ?? null;
  return value === null || (await type.safeParseAsync(step.kind === "draft" ? (value as Draft).result : value)).success;
}
