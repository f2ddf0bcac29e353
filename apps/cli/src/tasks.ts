import { realpathSync } from "node:fs";
import { type Command, rootIdOf, type Summary, UsageError } from "@troupe/protocol";
import type { Runtime } from "@troupe/runtime";
import type { Cli } from "./cli.ts";
import { commandLine } from "./view/text.ts";

/** Root tasks, newest first; with a workspace, only those that work there. `all` adds the parts of larger jobs. */
export async function listTasks(
  runtime: Runtime,
  workspace?: string,
  { all = false, search = "" } = {},
): Promise<Summary[]> {
  const tasks = await (all ? runtime.list() : runtime.search(search));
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
