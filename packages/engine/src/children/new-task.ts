import type { CallContext } from "@troupe/machines";
import { messageOf, type Outcome, type TaskState, UsageError } from "@troupe/protocol";
import type { RunContext } from "../run/context.ts";
import { nextOrdinal, snapshotForChildren, spawn } from "./spawn.ts";

/** Spawns the child of a model's `new_task` call. Gives an outcome if there can be no such child. */
export async function openChild(run: RunContext, task: TaskState, context: CallContext): Promise<Outcome | undefined> {
  const { call, plan } = context;
  if (plan?.step !== "delegate") throw new Error(`The call ${call.id} is no delegation.`);
  const { delegation } = plan;
  const siblings = (task.reply?.calls ?? []).filter((state) => run.host.kindOf(state.call.name) === "subtask");
  // Children are numbered by their calls' places in the reply, whichever of them is ready first.
  const ordinal = nextOrdinal(task.reply?.lastChildId) + siblings.findIndex((state) => state.call.id === call.id);
  try {
    const needsCopy = siblings.length > 1 || delegation.hold;
    const start = needsCopy ? await snapshotForChildren(run, task).catch(explainRefusal) : undefined;
    if (delegation.taskId !== undefined && siblings.some(({ childId }) => childId === delegation.taskId)) {
      throw new UsageError(`The subtask ${delegation.taskId} is already at work for another call.`);
    }
    spawn(run, task, call.id, { ...delegation, ...start, ordinal, callId: call.id });
    return undefined;
  } catch (error) {
    if (error instanceof UsageError) return { status: "invalid", text: error.message };
    return { status: "error", text: `The subtask was not started. ${messageOf(error)}` };
  }
}

function explainRefusal(error: unknown): never {
  throw new Error(`${messageOf(error)} Subtasks cannot be kept apart here, so start only one in a reply.`);
}
