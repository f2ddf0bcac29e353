import { type Span, type TaskState, taskOf, unmergedOf } from "@troupe/protocol";
import type { IdleTree } from "./idle-tree.ts";
import { combineSpans, netChanges, ownSpans, replay } from "./spans.ts";

/** As `netChanges`, less what restores have taken back. Those are checkpoints of the root alone, so a child knows none. */
export async function standingChanges(idle: IdleTree, task: TaskState): Promise<Span | undefined> {
  const { store } = idle.folders;
  const owner = idle.state.rootId;
  const { checkpoints } = taskOf(idle.state, owner);
  const first = task.delivered[0]?.seq ?? Number.POSITIVE_INFINITY;
  const restores = task.id === owner ? [] : checkpoints.filter(({ kind, seq }) => kind === "restore" && seq > first);
  const now = checkpoints.at(-1)?.after;
  const delivered = restores.length > 0 && (await combineSpans(idle, await ownSpans(idle, task.delivered)));
  if (!delivered || !now) return netChanges(idle, task);

  // What is left of its work in a restored file is what undoing that work would still change.
  const undone = await replay(idle, now, { before: delivered.after, after: delivered.before });
  // Where that cannot be undone, the lines are the task's only if it once had the file just so.
  let replaced = undone.contested;
  for (const { after } of replaced.length > 0 ? task.checkpoints : []) {
    const differing = new Set(await store.changedPaths(after, now));
    replaced = replaced.filter((path) => differing.has(path));
  }
  const without = await store.pick(undone.snapshot, { owner, from: now, paths: replaced });

  const restored = await Promise.all(restores.map(({ before, after }) => store.changedPaths(before, after)));
  const paths = [...new Set(restored.flat())];
  const standing = {
    before: await store.pick(delivered.before, { owner, from: without, paths }),
    after: await store.pick(delivered.after, { owner, from: now, paths }),
  };
  return combineSpans(idle, [standing, unmergedOf(task) ?? []].flat());
}
