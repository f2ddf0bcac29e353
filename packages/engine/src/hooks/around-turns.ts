import { hookNotice } from "@troupe/context";
import type { TaskContext } from "@troupe/machines";
import { answerOf, type HookEvent, type TaskState, taskOf } from "@troupe/protocol";
import { answerCall } from "../delivery/ending.ts";
import type { RunContext } from "../run/context.ts";
import { wasTold } from "../turn/told.ts";
import { agentTypeOf, hooksFor, objectionIn, runHooks } from "./run-hooks.ts";

const MAX_REFUSED_STOPS = 8;

/** For an event whose matcher is about one word, which is also the hook's input. Each time is a new occasion. */
const announce = (run: RunContext, task: TaskState, event: HookEvent, field: string, name: string, more?: object) =>
  runHooks(run, task, hooksFor(run, task, event, [name]), `${run.state.seq}`, { [field]: name, ...more });

export async function startSession(run: RunContext): Promise<void> {
  const root = taskOf(run.state, run.state.rootId);
  await announce(run, root, "SessionStart", "source", root.opening || root.workflow?.steps.size ? "resume" : "startup");
}

export async function endSession(run: RunContext): Promise<void> {
  await announce(run, taskOf(run.state, run.state.rootId), "SessionEnd", "reason", "other");
}

export async function notify(run: RunContext, task: TaskState, type: "approval" | "question", message: string) {
  const name = type === "approval" ? "permission_prompt" : "elicitation_dialog";
  await announce(run, task, "Notification", "notification_type", name, { title: "Troupe", message });
}

export async function mayCondense(
  run: RunContext,
  task: TaskState,
  trigger: "auto" | "manual",
  focus = "",
): Promise<boolean> {
  const input = { trigger, custom_instructions: focus };
  return !objectionIn(
    await runHooks(
      run,
      task,
      hooksFor(run, task, "PreCompact", [trigger]),
      trigger === "auto" ? trigger : `${run.state.seq}`,
      input,
    ),
  );
}

/** What the hooks want the model to know again, now that it has lost its earlier turns. */
export async function contextAfterCondensing(run: RunContext, task: TaskState): Promise<string[]> {
  if (task.id !== run.state.rootId) return [];
  const answers = await announce(run, task, "SessionStart", "source", "compact");
  return answers.flatMap(({ context }) => (context ? hookNotice("SessionStart", context) : []));
}

/** Shows the hooks each message that waits for the task, and gives those that they let through. */
export async function screenMessages(run: RunContext, task: TaskState): Promise<TaskState["queued"]> {
  const messages = [...task.queued];
  if (task.id !== run.state.rootId) {
    if (!task.opening)
      await runHooks(run, task, hooksFor(run, task, "SubagentStart", [agentTypeOf(run, task)]), "", {});
    return messages;
  }
  const hooks = hooksFor(run, task, "UserPromptSubmit");
  let reason: string | undefined;
  for (const message of hooks.length > 0 ? messages : []) {
    const answers = await runHooks(run, task, hooks, `${task.past.length} ${message.text}`, { prompt: message.text });
    const objection = objectionIn(answers) ?? answers.find(({ stopReason }) => stopReason)?.stopReason;
    if (objection === undefined) continue;
    run.log.record({ type: "message.blocked", taskId: task.id, index: task.queued.indexOf(message) });
    reason = `A hook blocked the message: ${objection}`;
  }
  const kept = messages.filter((message) => task.queued.includes(message));
  const isAtWork = task.reply?.calls.some(({ call }) => run.host.kindOf(call.name) !== "completion");
  if (reason && kept.length === 0 && !isAtWork) run.stops.halt({ status: "failed", error: reason });
  else if (reason) run.feed.warn(task.id, reason);
  return kept;
}

/** What this turn's hooks have for the model. Each run starts a session, and what it repeats is left out. */
export function contextOfTurn(task: TaskState): string[] {
  const notices = [...task.hookResults.values()].flatMap(({ event, ...result }) => {
    const { context } = answerOf(event, result);
    const notice = context && hookNotice(event, context);
    return !notice || (event === "SessionStart" && wasTold(task, notice)) ? [] : notice;
  });
  return [...new Set(notices)];
}

const stopHooksOf = (run: RunContext, task: TaskState) =>
  task.id === run.state.rootId
    ? hooksFor(run, task, "Stop")
    : hooksFor(run, task, "SubagentStop", [agentTypeOf(run, task)]);

/** Work that is only being delivered again has had its stop. */
export const owesStopHooks = (run: RunContext, task: TaskState): boolean =>
  run.project.hooks.length > 0 &&
  task.reply !== undefined &&
  !task.reply.mayStop &&
  task.pendingResult === undefined &&
  stopHooksOf(run, task).length > 0;

/** Asks the hooks whether the task may stop, with a result or to hand the turn to a person. */
export async function runStopHooks(run: RunContext, task: TaskState, { proposal }: Pick<TaskContext, "proposal">) {
  const { log, feed, stops } = run;
  const answers = await runHooks(run, task, stopHooksOf(run, task), "", {
    stop_hook_active: task.refusedStops > 0,
    last_assistant_message: proposal?.result ?? task.reply?.text,
  });
  if (stops.kindFor(task.id)) return { refused: false };
  const reason = answers.some(({ stopReason }) => stopReason) ? undefined : objectionIn(answers);
  const isOverruled = reason !== undefined && task.refusedStops >= MAX_REFUSED_STOPS;
  if (isOverruled)
    feed.warn(
      task.id,
      `A hook has kept ${task.id} going ${MAX_REFUSED_STOPS} times in a row, so it stops all the same: ${reason}`,
    );
  const objection = reason && !isOverruled ? `A hook says that you are not done:\n${reason}` : undefined;
  log.record({ type: "stop.judged", taskId: task.id, objection });
  // The hook may answer otherwise next time, so completing again is no loop.
  if (objection) answerCall(run, task, proposal?.callId, { status: "error", text: objection, polling: true });
  await log.commit();
  return { refused: objection !== undefined };
}
