// The zod types that schemas were given as. Their refinements are code, so they last only as long as the run.
import { parentIdOf, type TaskState, taskOf } from "@troupe/protocol";
import type { ZodType } from "zod";
import type { RunContext } from "../run/context.ts";

/** For each workflow, by the key of the step. */
const stepTypes = new WeakMap<TaskState, Map<string, ZodType>>();

export function noteStepType(workflow: TaskState, key: string, type: ZodType): void {
  stepTypes.set(workflow, (stepTypes.get(workflow) ?? new Map()).set(key, type));
}

export function resultTypeOf({ config, state }: RunContext, { id }: TaskState): ZodType | undefined {
  const parentId = parentIdOf(id);
  if (parentId === undefined) return config.resultType;
  const parent = taskOf(state, parentId);
  for (const [key, type] of stepTypes.get(parent) ?? []) {
    if (parent.workflow?.byKey.get(key)?.childId === id) return type;
  }
  return undefined;
}
