import type { TaskProgress } from "@troupe/machines";
import { mistakeOf, type TaskState } from "@troupe/protocol";
import { owesStopHooks } from "../hooks/around-turns.ts";
import type { RunContext } from "../run/context.ts";

/** The mode in which a reply with no call is the answer. */
const ANSWERS_IN_TEXT = "ask";

export function loadProgress(run: RunContext, task: TaskState): TaskProgress {
  const { host } = run;
  const open = (task.reply?.calls ?? []).filter(({ outcome }) => !outcome);
  const mistake = open.length === 0 ? mistakeOf(task) : undefined;
  const answersInText = task.mode === ANSWERS_IN_TEXT && !task.delivery.schema;
  const answer = mistake === "no_tool" && answersInText && !task.ending ? task.reply?.text : undefined;
  return {
    ended: task.ending !== undefined,
    hasMessage: task.queued.length > 0,
    openCalls: open.map(({ call, childId, intent }) => ({
      call,
      kind: host.kindOf(call.name),
      progress: childId ? "delegated" : intent ? "started" : undefined,
    })),
    mistake,
    owesStopHooks: owesStopHooks(run, task),
    failure: task.queued.length > 0 ? undefined : task.pendingFailure,
    result: task.queued.length > 0 ? undefined : (task.pendingResult ?? answer),
  };
}
