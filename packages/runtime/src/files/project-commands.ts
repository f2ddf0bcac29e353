import type { Span } from "@troupe/protocol";
import { commandSetting } from "@troupe/tools";
import { isLockfile, runCommand } from "@troupe/workspace";
import type { Tree } from "../tree/tree.ts";

/** Runs the settings' `setup` or `verify` in the task's folder. Gives what went wrong, if anything did. */
export async function runProjectCommand(tree: Tree, taskId: string, name: "setup" | "verify") {
  const command = tree.project.settings[name];
  if (!command) return undefined;
  const folder = tree.folders.of(taskId);
  const run = (signal: AbortSignal) =>
    tree.workers?.runCommand(command, { folder, signal }) ?? runHere(tree, taskId, command, signal);
  const { exit, output } = await tree.stops.during(taskId, run);
  if (exit === 0) return undefined;
  const ending = typeof exit === "number" ? `exited with code ${exit}` : `was stopped (${exit})`;
  return `The project's ${name} command, \`${command}\`, ${ending}:\n${output}`.trim();
}

async function runHere(tree: Tree, taskId: string, command: string, signal: AbortSignal) {
  const { root } = tree.folders.of(taskId);
  const scratch = tree.host.scratchDir(taskId);
  const setting = await commandSetting({ root, originals: [tree.project.root] }, tree.config.policy, scratch, tree.env);
  return runCommand(command, { ...setting, cwd: root, masker: tree.masker, signal });
}

/** A failed setup leaves a folder that may still serve, so it is a warning. */
export async function runSetup(tree: Tree, taskId: string): Promise<void> {
  // A worker sets up its own folders.
  if (tree.workers) return;
  const problem = await runProjectCommand(tree, taskId, "setup");
  if (problem && !tree.stops.kindFor(taskId)) tree.feed.warn(taskId, problem);
}

export async function setUpAfter(tree: Tree, taskId: string, { before, after }: Span): Promise<void> {
  if (!tree.project.settings.setup) return;
  const paths = await tree.folders.store.changedPaths(before, after);
  if (paths.some(isLockfile)) await runSetup(tree, taskId);
}
