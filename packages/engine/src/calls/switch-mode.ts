import { type TaskState, UsageError } from "@troupe/protocol";
import type { RunContext } from "../run/context.ts";

/** Moves a task to a mode and to that mode's model. Gives the reason if that model cannot be used. */
export function switchMode({ models, log }: RunContext, task: TaskState, mode: string): string | undefined {
  try {
    log.record({ type: "task.switched", taskId: task.id, mode, model: models.forMode(mode, task) });
    return undefined;
  } catch (error) {
    if (error instanceof UsageError) return `Cannot switch to the mode ${mode}. ${error.message}`;
    throw error;
  }
}
