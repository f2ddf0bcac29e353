import { type EventOf, failureOf, type TaskState, type UserCommand } from "@troupe/protocol";
import type { RunContext } from "../run/context.ts";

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
  await log.commit();
  const placed = { taskId, command, variables, folder: folders.of(taskId), policy: config.policy };
  const result = await stops.during(taskId, (signal) => host.runCommand(placed, signal));
  await discardVerifyOutput(run, task);
  log.record({ type: "command.ended", taskId, name, ...result });
  return failureOf(result);
}

/** What a check writes in a copy is no part of the task's work. After a crash this is done before anything else. */
export async function discardVerifyOutput({ folders }: Pick<RunContext, "folders">, task: TaskState): Promise<void> {
  if (!task.verifying || !task.isolation || !folders.exists(task.id)) return;
  const to = task.isolation.head;
  const from = await folders.trySnapshot(task.id, { alongside: [to] });
  if (typeof from === "string" && from !== to) await folders.store.apply(folders.of(task.id).root, { from, to });
}
