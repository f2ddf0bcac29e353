import { realpathSync } from "node:fs";
import { type Command, type Decision, rootIdOf, type Summary, UsageError } from "@troupe/protocol";
import type { Runtime } from "@troupe/runtime";
import type { Cli } from "./cli.ts";
import { commandLine, oneLine } from "./view/text.ts";

/** Root tasks, newest first; with a workspace, only those that work there. `all` adds the parts of larger jobs. */
export async function listTasks(runtime: Runtime, workspace?: string, { all = false } = {}): Promise<Summary[]> {
  const tasks = (await runtime.list()).filter(({ partOf }) => all || partOf === undefined);
  if (workspace === undefined) return tasks;
  const names = [workspace, realpathSync(workspace)];
  return tasks.filter((task) => names.includes(task.workspace));
}

/** The task that an ID argument or `--last` names. */
export async function chooseTask(
  runtime: Runtime,
  id: string | undefined,
  { last, workspace }: { last?: boolean; workspace?: string },
): Promise<string> {
  if (id !== undefined && last) throw new UsageError("Give a task's id or --last, not both.");
  if (id !== undefined) return id;
  if (!last) throw new UsageError('Name a task by its id, or use --last. "troupe list" shows the ids.');
  const [newest] = await listTasks(runtime, workspace);
  if (!newest) throw new UsageError(`There are no tasks${workspace ? ` in ${workspace}` : ""} yet.`);
  return newest.id;
}

/** The runtime that knows a task: this machine's, or for a queued batch's row, that of a Redis. */
export async function runtimeFor(cli: Cli, id: string | undefined, redis: string | undefined): Promise<Runtime> {
  const local = await cli.runtime();
  if (id === undefined) return local;
  await local.show(rootIdOf(id)).catch((error) => error instanceof UsageError && cli.useRedis(redis));
  return cli.runtime();
}

/** Leaves a command in the tree's inbox, and says whether anyone is there to read it. */
export async function post(cli: Cli, command: Command, confirmation: string): Promise<void> {
  const runtime = await cli.runtime();
  const root = await runtime.show(rootIdOf(command.taskId));
  await runtime.send(command);
  cli.stdout.line(confirmation);
  if (root.status === "running") return;
  cli.stderr.line(`The task is not running. This takes effect with: ${commandLine("resume", root.id)}`);
}

/** Settles the one call that waits, in the task or below it. With several, it never guesses. */
export async function decide(cli: Cli, id: string, callId: string | undefined, decision: Decision): Promise<void> {
  const isAnswer = decision.type === "answer";
  const { waiting } = await (await cli.runtime()).show(id);
  const matches = waiting.filter(
    (wait) => (wait.reason === "question") === isAnswer && wait.callId === (callId ?? wait.callId),
  );
  const own = matches.filter((wait) => wait.taskId === id && (callId !== undefined || wait.reason === "review"));
  const [wait, ...others] = own.length > 0 ? own : matches;
  if (!wait) {
    const what = callId === undefined ? "Nothing" : `No call "${callId}"`;
    const awaited = isAnswer ? "an answer" : "approval";
    throw new UsageError(`${what} in ${id} waits for ${awaited}. If one did, this came too late.`);
  }
  if (others.length > 0) {
    const choices = matches.map((match) => `${match.taskId} ${match.callId} (${match.tool})`);
    throw new UsageError(oneLine(`Several calls wait, so name the task and the call: ${choices.join(", ")}.`));
  }
  const command = { type: "decide", taskId: wait.taskId, callId: wait.callId, decision } as const;
  await post(cli, command, confirmationOf(wait, decision));
}

function confirmationOf({ reason, tool, taskId }: Summary["waiting"][number], decision: Decision): string {
  const done = { approve: "Approved", deny: "Refused", answer: "Answered" }[decision.type];
  if (reason !== "review") return `${done} ${oneLine(tool)} in ${taskId}.`;
  if (decision.type !== "deny") return `Accepted the work of ${taskId}.`;
  if (decision.reason?.trim()) return `Sent the work of ${taskId} back.`;
  return `Discarded the work of ${taskId}. It is kept, and this shows it: ${commandLine("diff", taskId)}`;
}
