import type { Standing } from "@troupe/machines";
import { mistakeOf, type TaskState } from "@troupe/protocol";
import type { RunContext } from "../run/context.ts";

/** The mode in which a reply with no call is the answer. */
const ANSWERS_IN_TEXT = "ask";

export function standingOf({ host }: RunContext, task: TaskState): Standing {
  const open = (task.reply?.calls ?? []).filter(({ outcome }) => !outcome);
  const mistake = open.length === 0 ? mistakeOf(task) : undefined;
  return {
    ended: task.ending !== undefined,
    isolated: task.isolation !== undefined,
    openCalls: open.map(({ call, childId, intent }) => ({
      call,
      kind: host.kindOf(call.name),
      progress: childId ? "delegated" : intent ? "started" : undefined,
    })),
    mistake,
    plainResult: mistake === "no_tool" && task.mode === ANSWERS_IN_TEXT && !task.ending ? task.reply?.text : undefined,
  };
}
