import { mkdtemp, rm } from "node:fs/promises";
import { findSecrets, type InstallTarget, type RunOptions, resolveConfig, setupNotice } from "@troupe/engine";
import type { Env, Project } from "@troupe/project";
import { failureOf, type UserCommand } from "@troupe/protocol";
import { createToolHost } from "@troupe/tools";

export interface CommandContext {
  /** The workspace, or a copy of it that belongs to no task. */
  root: string;
  /** How the name of a temporary folder begins. By default it lies beside `root`. */
  statePrefix?: string;
  project: Project;
  env: Env;
  options: RunOptions;
  signal: AbortSignal;
}

/** Runs one of the project's commands as a task's tool host would. Gives how it failed, if it did. */
export async function runInFolder(context: CommandContext, command: UserCommand): Promise<string | undefined> {
  const { root, project, options, signal } = context;
  const { commandEnv: env, masker } = findSecrets(context.env, project.settings, [options.apiKeyEnv]);
  const { policy } = resolveConfig(options, project, {});
  const folder = { root, originals: root === project.root ? [] : [project.root] };
  const stateDir = await mkdtemp(context.statePrefix ?? `${root}.state-`);
  const host = createToolHost({ stateDir, env, masker });
  const result = await host
    .runCommand({ ...command, taskId: "batch", folder, policy }, signal)
    .finally(() => Promise.all([host.release("batch"), rm(stateDir, { recursive: true, force: true })]));
  return failureOf(result);
}

export async function setUpCopy(context: CommandContext, warn: (message: string) => void): Promise<void> {
  const { setup } = context.project.settings;
  const failure = setup && (await runInFolder(context, { command: setup }));
  if (failure && !context.signal.aborted) warn(setupNotice(setup, failure));
}

export const installTarget = (
  context: CommandContext & Pick<InstallTarget, "store" | "warn">,
  snapshot: string,
): InstallTarget => ({
  ...context,
  folder: context.root,
  snapshot,
  run: (command) => runInFolder(context, command),
  warn: (message) => context.signal.aborted || context.warn(message),
});
