// In the user's folder, not all that changes between two snapshots is the work of the call between them.
import { lstatSync, type Stats } from "node:fs";
import { dirname, join } from "node:path";
import type { Span, TaskState } from "@troupe/protocol";
import { hashFile, pathWithin } from "@troupe/workspace";
import type { RunContext } from "../run/context.ts";

type Scope = Pick<RunContext, "folders"> & Partial<Pick<RunContext, "editor">>;

/** The file system's clock may be a tick behind the one that a process reads. */
export const FILE_CLOCK_LAG_MS = 10;

function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

/** The paths that a call which a crash cut off is not known to have changed. */
export async function changedAfterCrash(scope: Scope, task: TaskState, before: string, after: string) {
  const { root } = scope.folders.of(task.id);
  const aliveUntil = scope.folders.heartbeat.lastMs();
  // A deletion shows in the date of the nearest folder that is still there.
  const changedAt = (path: string): number => statOf(path)?.ctimeMs ?? changedAt(dirname(path));
  const planned = task.reply?.calls.findLast(({ intent }) => intent)?.intent?.writes ?? [];
  const left: string[] = [];
  for (const path of await scope.folders.store.changedPaths(before, after)) {
    const write = planned.find((one) => one.path === path);
    const isOwn = write
      ? write.after === (await hashFile(join(root, path)))
      : changedAt(join(root, path)) <= aliveUntil;
    if (!isOwn) left.push(path);
  }
  return left;
}

/** The paths that differ after a finished call, but not by its doing. */
export async function changedByOthers(scope: Scope, task: TaskState, before: string, after: string) {
  const { folders } = scope;
  const began = folders.changeBegan.get(task.id);
  if (began === undefined) return [];
  const updated = await folders.store.updatedSince(after, began);
  const moved = await movedIntoView(scope, task, { before, after }, began);
  return [...new Set([...updated, ...moved, ...savedInEditor(scope, task, began)])];
}

/** The files that are just as the person's editor has saved them since the call began. */
function savedInEditor({ folders, editor }: Scope, task: TaskState, began: number): string[] {
  const { root } = folders.of(task.id);
  return (editor?.()?.saved ?? [])
    .filter(({ path, mtimeMs }) => mtimeMs >= began - FILE_CLOCK_LAG_MS && statOf(path)?.mtimeMs === mtimeMs)
    .flatMap(({ path }) => pathWithin(root, path) ?? []);
}

/** The files that look new, but are older than the call: it moved them from where no snapshot held them. */
async function movedIntoView({ folders }: Scope, task: TaskState, { before, after }: Span, began: number) {
  const { root } = folders.of(task.id);
  return (await folders.store.newFiles(before, after)).filter((path) => {
    const stats = statOf(join(root, path));
    // Not every file system knows when a file was made.
    return stats && (stats.birthtimeMs || stats.mtimeMs) < began - FILE_CLOCK_LAG_MS;
  });
}
