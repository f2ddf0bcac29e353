import { type EventOf, failureOf, type TaskState, type UserCommand } from "@troupe/protocol";
import type { RunContext } from "../run/context.ts";
import { FILE_CLOCK_LAG_MS } from "./authorship.ts";

/** Runs a command in the task's folder as that is now, wherever its calls run. Gives how it failed, if it did. */
export async function runJournalledCommand(
  run: RunContext,
  task: TaskState,
  name: EventOf<"command.started">["name"],
  { command, variables, shown = command }: UserCommand,
): Promise<string | undefined> {
  const { log, host, folders, config, stops } = run;
  const { id: taskId } = task;
  log.record({ type: "command.started", taskId, name, command: shown });
  // Otherwise a power cut could leave the output of a check looking like the work of the task.
  await log.commit({ sync: task.isolation !== undefined });
  const sinceMs = Date.now() - FILE_CLOCK_LAG_MS;
  const placed = { taskId, command, variables, folder: folders.of(taskId), policy: config.policy };
  const result = await stops.during(taskId, (signal) => host.runCommand(placed, signal));
  await discardOutput(run, task, sinceMs);
  log.record({ type: "command.ended", taskId, name, ...result });
  return failureOf(result);
}

/**
 * In a copy, what a check writes is no part of the task's work, and nor is what `setup` writes to ignored files.
 * After a crash this is done before anything else.
 */
export async function discardOutput(
  { folders }: Pick<RunContext, "folders">,
  task: TaskState,
  sinceMs?: number,
): Promise<void> {
  if (!task.isolation || !folders.exists(task.id)) return;
  const to = task.isolation.head;
  await folders.store.disownIgnored(folders.of(task.id).root, { head: to, sinceMs });
  if (!task.verifying) return;
  const from = await folders.trySnapshot(task.id, { alongside: [to] });
  if (typeof from === "string" && from !== to) await folders.store.apply(folders.of(task.id).root, { from, to });
}
