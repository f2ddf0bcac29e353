import { deliver, given } from "@troupe/machines";
import {
  folderOwner,
  parentIdOf,
  rootIdOf,
  type Span,
  type TaskState,
  taskOf,
  UsageError,
  unmergedOf,
} from "@troupe/protocol";
import * as z from "zod";
import { recoverFolders, updateFolder } from "../folders/updates.ts";
import type { SharedServices } from "../run/context.ts";
import { knownTask } from "../run/open.ts";
import { parsed } from "../run/options.ts";
import type { Restored, RestoreOptions } from "./api.ts";
import { changedDuringCommands, deletionsInDoubt, loadClaims, namesLeft } from "./claims.ts";
import { rewind } from "./conversation.ts";
import { endKilledRun, type IdleTree, withIdleTree } from "./idle-tree.ts";
import { checkedSeq, seqOfCheckpoint, stateAt } from "./points.ts";
import { readCopyHead } from "./preview.ts";
import { type Rework, requireWorkspace, rework } from "./rework.ts";
import { onlyFor, ownSpans, reversed } from "./spans.ts";

const Options = z
  .strictObject({
    to: z.int().nonnegative(),
    seq: z.int().positive(),
    conversation: z.boolean(),
    force: z.boolean(),
    paths: z.array(z.string()).min(1),
  })
  .partial()
  .refine(({ paths, conversation }) => !(paths && conversation), "the conversation goes back only with all files")
  .refine(({ to, seq }) => to === undefined || seq === undefined, "give a checkpoint or an event, not both");

export async function restore(services: SharedServices, taskId: string, input: RestoreOptions = {}): Promise<Restored> {
  const options = parsed(Options, input);
  return withIdleTree(services, rootIdOf(taskId), async (idle) => {
    const { state, folders } = idle;
    const task = knownTask(state, taskId);
    refuseUnfit(idle, task, options);
    endKilledRun(idle);
    await recoverFolders(idle);
    await idle.log.commit();
    await loadClaims(services, idle);

    const { to = 0, conversation } = options;
    const seq = options.seq === undefined ? seqOfCheckpoint(idle, task, to) : checkedSeq(idle, task, options.seq);
    const isNewest = to > 0 && to === task.checkpoints.length;
    const then = taskOf(stateAt(idle, isNewest ? state.seq : seq), taskId);
    if (isNewest) await readCopyHead(idle, then);

    const back = conversation
      ? { seq: state.seq, conversation }
      : { to: taskOf(state, state.rootId).checkpoints.length };
    const label = `restore ${options.paths?.join(", ") ?? taskId} to ${options.seq === undefined ? to : `event ${options.seq}`}`;
    const undone = task.delivered.slice(then.delivered.length);
    const doubtful = options.force ? await deletionsInDoubt(idle, undone) : [];
    const spans = [...doubtful, ...(await spansBetween(idle, task, then))];
    const done = await change(idle, task, options.paths ? await onlyFor(idle, spans, options.paths) : spans, {
      ...options,
      label,
    });
    if (conversation) rewind(idle, task, seq);
    await idle.log.commit({ sync: true });

    const files = done ? await folders.store.changes(done.from, done.to) : [];
    const undo = conversation || files.length > 0 ? { taskId: state.rootId, ...back } : undefined;
    const restored = new Set(files.map(({ path }) => path));
    const named = new Set([...(await namesLeft(idle, undone)), ...(done?.left ?? [])]);
    const left = [...named].filter((path) => !restored.has(path) && (options.paths?.includes(path) ?? true)).sort();
    const duringCommands = [...(await changedDuringCommands(idle, undone))].filter((path) => restored.has(path)).sort();
    const notes = { ...(left.length > 0 && { left }), ...(duringCommands.length > 0 && { duringCommands }) };
    return { taskId, files, conflicts: done?.conflicts ?? [], ...notes, undo };
  });
}

function refuseUnfit(idle: IdleTree, { id, workflow }: TaskState, { conversation }: RestoreOptions): void {
  const { state } = idle;
  if (taskOf(state, state.rootId).isolation) {
    throw new UsageError(`${id} works in a copy, and its work is kept apart. Its diff is a patch to apply or reverse.`);
  }
  if (conversation && workflow) {
    throw new UsageError(`${id} is a workflow, which has no conversation. Restore its files, then start it again.`);
  }
  if (conversation && id !== state.rootId) {
    throw new UsageError(`Only a root task's conversation can go back, and ${id} is a subtask. Fork it instead.`);
  }
  requireWorkspace(idle);
}

/** Takes out what the task may have put into the workspace, newest first, then puts in the work that it had `then`. */
async function spansBetween(idle: IdleTree, task: TaskState, then: TaskState): Promise<Span[]> {
  const kept = isAccountedFor(idle, task) ? then.delivered.length : 0;
  const out = await ownSpans(idle, task.delivered.slice(kept));
  // Each by itself: the root's restores, of which a child knows nothing, may lie between them.
  for (const restored of task.id === idle.state.rootId ? [] : task.restores) {
    out.push(...(await ownSpans(idle, [restored])));
  }
  const back = await ownSpans(idle, then.delivered.slice(kept));
  return [...reversed(out), ...back, unmergedOf(then) ?? []].flat();
}

/** Whether `delivered` tells exactly which of the task's work the workspace holds. */
function isAccountedFor({ state }: IdleTree, { id }: TaskState): boolean {
  const parentId = parentIdOf(id);
  if (parentId === undefined) return true;
  const neverRestored = [...state.tasks.values()].every(({ restores }) => restores.length === 0);
  return neverRestored && folderOwner(state, parentId).id === state.rootId;
}

async function change(
  idle: IdleTree,
  task: TaskState,
  spans: readonly Span[],
  { label, force }: { label: string; force?: boolean },
): Promise<Rework | undefined> {
  if (spans.length === 0) return undefined;
  let planned: Rework | undefined;
  const { problem } = await deliver({
    merge: async () => (planned = await rework(idle, spans, { force })),
    async apply({ merge }) {
      const { from, to } = given(merge);
      return from === to ? undefined : updateFolder(idle, task, { kind: "restore", from, to, label });
    },
  });
  if (problem) throw new Error(problem);
  return planned;
}
