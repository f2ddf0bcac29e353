// A copy gets its parent's dependencies and other ignored files, and runs `setup`, only once something needs them.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Folder, folderOwner, messageOf, type TaskState } from "@troupe/protocol";
import { pathWithin } from "@troupe/workspace";
import type { RunContext } from "../run/context.ts";
import { folderToChange, nearestOwnerAbove } from "./copies.ts";
import { type InstallTarget, runSetup, tooLargeNotice, updateDependencies } from "./install.ts";
import { runJournalledCommand } from "./journalled-command.ts";
import { withProgress } from "./progress.ts";

/** The task's folder, fit for any program to run in. */
export async function folderToRun(run: RunContext, taskId: string): Promise<Folder> {
  const folder = await folderToChange(run, taskId);
  const owner = folderOwner(run.state, taskId);
  const { ready, copyLock } = run.folders;
  if (!owner.isolation || ready.has(owner.id)) return folder;
  const { head } = owner.isolation;
  let status = "Waiting for dependencies";
  const prepare = async () => {
    if (ready.has(owner.id)) return;
    await fill(run, owner, { taskId, report: (text) => (status = text) });
    status = "Running setup";
    if (!run.hostSetsUp && !run.stops.kindFor(taskId)) await runSetup(targetOf(run, owner, head));
    // What was cut short has to be done again.
    if (!run.stops.kindFor(taskId)) ready.add(owner.id);
  };
  await withProgress(
    run,
    taskId,
    () => status,
    () => copyLock.run(prepare, owner.id),
  );
  return folder;
}

/** Gives the folder those ignored files that a file tool is about to touch, if it is a copy that lacks them. */
export async function bringPaths(run: RunContext, taskId: string, folder: Folder, named: readonly string[]) {
  const { folders } = run;
  let owner: TaskState | undefined = folderOwner(run.state, taskId);
  // A task that only reads may be looking at a folder above its own.
  while (owner && folders.of(owner.id).root !== folder.root) owner = nearestOwnerAbove(run, owner.id);
  if (!owner?.isolation || folders.ready.has(owner.id)) return;
  const paths = named.flatMap((path) => lackingIn(folder, path) ?? []);
  if (paths.length === 0) return;
  const copy = owner;
  let status = "Copying ignored files";
  const bring = () => fill(run, copy, { taskId, paths, report: (text) => (status = text) });
  await withProgress(
    run,
    taskId,
    () => status,
    () => folders.copyLock.run(bring, copy.id),
  );
}

/** The path relative to the copy, if a folder above has the file, or the first of its folders, that the copy lacks. */
function lackingIn({ root, originals }: Folder, named: string): string | undefined {
  const path = [root, ...originals].map((folder) => pathWithin(folder, resolve(root, named))).find(Boolean);
  const steps = path?.split("/").map((_, index, parts) => parts.slice(0, index + 1).join("/"));
  const missing = steps?.find((step) => !existsSync(join(root, step)));
  return missing && originals.some((folder) => existsSync(join(folder, missing))) ? path : undefined;
}

interface FillRequest {
  /** The task that waits. */
  taskId: string;
  paths?: string[];
  report(status: string): void;
}

async function fill(run: RunContext, owner: TaskState, request: FillRequest): Promise<void> {
  const { folders, stops, project } = run;
  const { taskId, paths, report } = request;
  const above = nearestOwnerAbove(run, owner.id);
  if (above?.isolation && !folders.ready.has(above.id)) {
    await folders.copyLock.run(() => fill(run, above, request), above.id);
  }
  const { root: from, originals } = above ? folders.of(above.id) : { root: project.root, originals: [] };
  const { root: to } = folders.of(owner.id);
  folders.reuseCopies();
  const copy = () =>
    stops.during(taskId, (signal) =>
      folders.store
        .fillCopy({
          ...{ from, to, originals, paths, signal },
          onProgress: ({ path, done, total }) =>
            report(`Copying ${path}: ${done > 0 ? `${done} of ` : ""}${total} files`),
        })
        .catch((cause) => {
          if (signal.aborted) return undefined;
          throw new Error(`Could not copy the ignored files for ${owner.id}: ${messageOf(cause)}`, { cause });
        }),
    );
  const filled = await (paths ? copy() : folders.dependencyLock.read(from, copy));
  if (!filled || !owner.isolation) return;
  for (const path of filled.tooLarge) run.feed.warn(owner.id, tooLargeNotice(path));
  if (run.hostSetsUp || project.settings.setup || filled.outdated.length === 0) return;
  report("Installing dependencies");
  await updateDependencies(targetOf(run, owner, owner.isolation.head), filled.outdated);
}

export const targetOf = (run: RunContext, task: TaskState, snapshot: string): InstallTarget => ({
  project: run.project,
  env: run.env,
  store: run.folders.store,
  folder: run.folders.of(task.id).root,
  snapshot,
  run: (command) => runJournalledCommand(run, task, "setup", command),
  warn: (message) => run.stops.kindFor(task.id) || run.feed.warn(task.id, message),
});
