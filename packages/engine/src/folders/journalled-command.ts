import { type EventOf, type Folder, failureOf, type HookRun, type TaskState, type UserCommand } from "@troupe/protocol";
import type { RunContext } from "../run/context.ts";
import { FILE_CLOCK_LAG_MS } from "./authorship.ts";

/** Runs a command in the task's folder as that is now, wherever its calls run. Gives how it failed, if it did. */
export async function runJournalledCommand(
  run: RunContext,
  task: TaskState,
  name: EventOf<"command.started">["name"],
  { shown, hook, folder, ...command }: UserCommand & { hook?: HookRun; folder?: Folder },
): Promise<string | undefined> {
  const { log, host, folders, config, stops } = run;
  const { id: taskId } = task;
  log.record({ type: "command.started", taskId, name, command: shown ?? command.command, ...(hook && { hook }) });
  // Otherwise a power cut could leave the output of a check looking like the work of the task.
  await log.commit({ sync: task.isolation !== undefined && !hook });
  const sinceMs = Date.now() - FILE_CLOCK_LAG_MS;
  const placed = { ...command, taskId, folder: folder ?? folders.of(taskId), policy: config.policy };
  const work = (signal: AbortSignal) => host.runCommand(placed, signal);
  // The end of a run is a stop for every task, and its hooks still have to run.
  const result = await (hook?.event === "SessionEnd" ? work(new AbortController().signal) : stops.during(taskId, work));
  // What a hook writes, as a formatter does, is part of the task's work.
  if (!hook) await discardOutput(run, task, sinceMs);
  log.record({ type: "command.ended", taskId, name, ...result, ...(hook && { hook }) });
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
