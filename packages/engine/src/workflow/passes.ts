import { type EventDraft, type TaskState, UsageError } from "@troupe/protocol";
import type { RootSetup } from "../run/context.ts";

/** What a run records if its caller brings a workflow. Throws a `UsageError` if the root and the caller disagree. */
export function passEvents(taskId: string, root: TaskState | undefined, { workflow }: RootSetup): EventDraft[] {
  if (!workflow) {
    const source = root?.ending?.status === "completed" ? undefined : root?.workflow?.source;
    if (!source || source.text !== undefined) return [];
    throw new UsageError(`The workflow ${taskId} is part of a program. Start it there again, with the same id.`);
  }
  if (root && !root.workflow) throw new UsageError(`The id ${taskId} belongs to a task that is no workflow.`);
  const { source, args } = workflow;
  const reopened: EventDraft[] = root?.ending ? [{ type: "task.reopened", taskId }] : [];
  return [...reopened, { type: "workflow.started", taskId, source, args }];
}
