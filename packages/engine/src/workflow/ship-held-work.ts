import { type TaskState, unmergedOf } from "@troupe/protocol";
import { checkBranches, openUserRepository } from "@troupe/workspace";
import { ignoredNotice, ship } from "../delivery/ship.ts";
import type { RunContext } from "../run/context.ts";

/** Puts the work of a workflow's agent on a branch, and leaves the workspace as it is. */
export function shipHeldWork(run: RunContext, child: TaskState, branch: string): Promise<void> {
  const { home, env, masker, project, stops, feed, folders } = run;
  const work = async (signal: AbortSignal) => {
    const repository = await openUserRepository({ home, workspace: project.root, env, masker, signal });
    await checkBranches(repository, [branch], {});
    const shipment = {
      branch,
      changes: unmergedOf(child),
      result: child.delivery.schema ? undefined : child.ending?.result,
    };
    const { ignored } = await ship(run, child, repository, shipment);
    if (ignored.length > 0) feed.warn(child.id, ignoredNotice(ignored));
  };
  return folders.mergeLock.run(() => stops.during(child.id, work), `branch ${branch}`);
}
