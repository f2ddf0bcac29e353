import { type DeliveryPlan, parentIdOf, type TaskState } from "@troupe/protocol";
import type { RunContext } from "../run/context.ts";

/** How often a task may complete with work that cannot be delivered, unless its own check says otherwise. */
export const ATTEMPTS = 3;

/** The task's own check. Work that someone will judge gets the project's `verify` instead, so that they know it passes. */
export function checkFor({ state, project }: RunContext, task: TaskState): DeliveryPlan["check"] {
  const { check, hold } = task.delivery;
  const { verify: command } = project.settings;
  const isJudged = (hold || state.review) && parentIdOf(task.id) !== undefined && task.isolation?.hasCopy;
  return check ?? (isJudged && command ? { command, attempts: ATTEMPTS } : undefined);
}
