import type { Span } from "@troupe/protocol";
import { commandSetting } from "@troupe/tools";
import { isLockfile, runCommand } from "@troupe/workspace";
import type { RunContext } from "../run/context.ts";

/** Runs the settings' `setup` or `verify` in the task's folder. Gives what went wrong, if anything did. */
export async function runProjectCommand(run: RunContext, taskId: string, name: "setup" | "verify") {
  const command = run.project.settings[name];
  if (!command) return undefined;
  const folder = run.folders.of(taskId);
  const work = (signal: AbortSignal) =>
    run.workers?.runCommand(command, { folder, signal }) ?? runHere(run, taskId, command, signal);
  const { exit, output } = await run.stops.during(taskId, work);
  if (exit === 0) return undefined;
  const ending = typeof exit === "number" ? `exited with code ${exit}` : `was stopped (${exit})`;
  return `The project's ${name} command, \`${command}\`, ${ending}:\n${output}`.trim();
}

async function runHere(run: RunContext, taskId: string, command: string, signal: AbortSignal) {
  const { root } = run.folders.of(taskId);
  const scratch = run.host.scratchDir(taskId);
  const setting = await commandSetting({ root, originals: [run.project.root] }, run.config.policy, scratch, run.env);
  return runCommand(command, { ...setting, cwd: root, masker: run.masker, signal });
}

/** A failed setup leaves a folder that may still serve, so it is a warning. */
export async function runSetup(run: RunContext, taskId: string): Promise<void> {
  // A worker sets up its own folders.
  if (run.workers) return;
  const problem = await runProjectCommand(run, taskId, "setup");
  if (problem && !run.stops.kindFor(taskId)) run.feed.warn(taskId, problem);
}

export async function setUpAfter(run: RunContext, taskId: string, { before, after }: Span): Promise<void> {
  if (!run.project.settings.setup) return;
  const paths = await run.folders.store.changedPaths(before, after);
  if (paths.some(isLockfile)) await runSetup(run, taskId);
}
