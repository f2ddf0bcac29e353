import { rootIdOf, ShipTarget, type TaskState, UsageError } from "@troupe/protocol";
import { checkBranches } from "@troupe/workspace";
import * as z from "zod";
import type { ShipOptions, ShipResult } from "../api.ts";
import { ship } from "../delivery/ship.ts";
import { openRepositoryOf } from "../run/branch.ts";
import type { SharedServices } from "../run/context.ts";
import { parsed } from "../run/options.ts";
import { endKilledRun, type IdleTree, withIdleTree } from "./idle-tree.ts";
import { previewTask } from "./preview.ts";
import { requireWorkspace } from "./rework.ts";
import { markersIn, netChanges } from "./spans.ts";

const Options = z.strictObject({ ...ShipTarget.shape, signal: z.instanceof(AbortSignal).optional() });

export async function shipTask(services: SharedServices, taskId: string, options: ShipOptions): Promise<ShipResult> {
  const { signal, ...target } = parsed(Options, options);
  return withIdleTree(services, rootIdOf(taskId), async (tree) => {
    // A preview, because finishing a merge that a crash cut off would change the user's files.
    const { idle, task } = await previewTask(services, taskId);
    requireWorkspace(idle);
    const repository = await openRepositoryOf(services, task.workspace, signal);
    await checkBranches(repository, [target.branch], target);
    const changes = await changesToShip(idle, task);
    const marked = changes ? (await markersIn(idle, changes.after)).flatMap(({ paths }) => paths) : [];
    if (marked.length > 0) throw new UsageError(`${taskId} has not resolved its conflict in: ${marked.join(", ")}`);
    endKilledRun(tree);
    return ship(tree, task, repository, { ...target, changes, result: task.ending?.result });
  });
}

/** People undo a task to clean their folder once its work is on a branch. That must not take the work off the branch. */
async function changesToShip(idle: IdleTree, task: TaskState) {
  const changes = await netChanges(idle, task);
  if (changes?.before !== changes?.after) return changes;
  const end = task.delivered.findLastIndex(({ kind }) => kind !== "restore") + 1;
  return netChanges(idle, { ...task, delivered: task.delivered.slice(0, end) });
}
