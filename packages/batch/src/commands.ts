import { mkdtemp, rm } from "node:fs/promises";
import { findSecrets, type RunOptions, resolveConfig, setupNotice } from "@troupe/engine";
import { type Env, locations, type Project } from "@troupe/project";
import { failureOf } from "@troupe/protocol";
import { createToolHost } from "@troupe/tools";
import { openStore } from "@troupe/workspace";

export interface CommandContext {
  /** A copy of the project that belongs to no task. */
  root: string;
  project: Project;
  env: Env;
  options: RunOptions;
  signal: AbortSignal;
}

/** Runs one of the project's commands as a task's tool host would. Gives how it failed, if it did. */
export async function runInCopy(context: CommandContext, command: string): Promise<string | undefined> {
  const { root, project, options, signal } = context;
  const { commandEnv: env, masker } = findSecrets(context.env, project.settings, [options.apiKeyEnv]);
  const { policy } = resolveConfig(options, project, {});
  const stateDir = await mkdtemp(`${root}.state-`);
  const host = createToolHost({ stateDir, env, masker });
  const result = await host
    .runCommand({ taskId: "batch", command, folder: { root, originals: [project.root] }, policy }, signal)
    .finally(() => Promise.all([host.release("batch"), rm(stateDir, { recursive: true, force: true })]));
  return failureOf(result);
}

export async function setUpCopy(context: CommandContext, warn: (message: string) => void): Promise<void> {
  const { root: to, project, env } = context;
  if (to !== project.root) {
    await openStore({ home: locations(env).home, workspace: project.root, env }).fillCopy({ from: project.root, to });
  }
  const { setup } = context.project.settings;
  const failure = setup && (await runInCopy(context, setup));
  if (failure && !context.signal.aborted) warn(setupNotice(setup, failure));
}
