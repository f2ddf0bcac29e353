import type { EventOf } from "../events.ts";
import type { CallState, TaskState } from "./state.ts";

/** A hook that was interrupted has given no answer, and runs again. */
export function endHook(task: TaskState, { hook, exit, output, stderr }: EventOf<"command.ended">): void {
  if (hook && exit !== "aborted") task.hookResults.set(hook.key, { event: hook.event, exit, output, stderr });
}

export function hookCall(state: CallState, { args, permission }: EventOf<"call.hooked">): void {
  // An approval holds only for what was shown. A refusal is final.
  const differs = args !== undefined && JSON.stringify(args) !== JSON.stringify(state.call.args);
  if (differs && (state.decision?.type ?? "approve") === "approve") {
    Object.assign(state, { ask: undefined, shown: undefined, decision: undefined });
  }
  state.hooked = { args, permission };
  if (args) state.call = { ...state.call, args };
}

export function judgeStop(task: TaskState, { objection }: EventOf<"stop.judged">): void {
  const { reply } = task;
  task.refusedStops = objection === undefined ? 0 : task.refusedStops + 1;
  if (!reply) return;
  if (objection === undefined) reply.mayStop = true;
  // With no open call to carry the text, the next turn does.
  else if (reply.calls.every(({ outcome }) => outcome)) reply.objection = objection;
}
