import type { Purpose } from "@troupe/machines";
import type { TaskState } from "@troupe/protocol";
import type { RunContext } from "../run/context.ts";

/** A summary that a profile of its own writes has no fallback: without it the oldest turns are hidden instead. */
export const hasFallback = ({ models, project }: RunContext, task: TaskState, purpose: Purpose): boolean =>
  (purpose === "turn" || project.settings.condense?.profile === undefined) && models.fallbackFor(task) !== undefined;

/** Switches the task to a fallback if any task of this run has found its model overloaded. */
export function avoidOverloadedModel({ models, log }: RunContext, task: TaskState): void {
  const model = models.isOverloaded(task.model) ? models.fallbackFor(task) : undefined;
  if (model) log.record({ type: "task.switched", taskId: task.id, model, fallback: true });
}

export function fallBack(run: RunContext, task: TaskState): void {
  run.models.noteOverloaded(task.model);
  avoidOverloadedModel(run, task);
}
