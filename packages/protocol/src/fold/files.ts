import type { EventOf } from "../events.ts";
import { parentIdOf } from "../ids.ts";
import { firstChars } from "../text.ts";
import { type CallState, type Checkpoint, type Isolation, type TaskState, type TreeState, taskOf } from "./state.ts";

const LABEL_CHARS = 120;

/** The task whose folder this one works in: itself, if it is the root or has been set apart. */
export function folderOwner(tree: TreeState, taskId: string): TaskState {
  const task = taskOf(tree, taskId);
  const parentId = parentIdOf(taskId);
  return task.isolation || parentId === undefined ? task : folderOwner(tree, parentId);
}

/** A change to a folder is a checkpoint of each task that works there, up to its owner. */
function addCheckpoint(tree: TreeState, taskId: string | undefined, checkpoint: Checkpoint): void {
  if (taskId === undefined) return;
  const task = taskOf(tree, taskId);
  task.checkpoints.push(checkpoint);
  if (task.isolation) task.isolation.head = checkpoint.after;
  else {
    task.delivered.push(checkpoint);
    addCheckpoint(tree, parentIdOf(taskId), checkpoint);
  }
}

export function startChange(tree: TreeState, task: TaskState, state: CallState, event: EventOf<"call.started">): void {
  const { writes, snapshot, ignored } = event;
  state.intent = { writes };
  for (const { path } of writes ?? []) tree.written.add(path);
  // The commands of a workflow overlap, and then the checkpoint that is open takes in this one too.
  if (snapshot === undefined || (task.workflow && task.unsaved)) return;
  const included = writes?.map(({ path }) => path) ?? [];
  const subject = writes ? included.join(", ") : String(state.call.args.command ?? "");
  task.unsaved = {
    before: snapshot,
    label: firstChars(`${state.call.name} ${subject}`.trim(), LABEL_CHARS),
    included,
    startedAt: event.at,
    ...(ignored && { ignored }),
  };
}

export function saveCheckpoint(tree: TreeState, task: TaskState, event: EventOf<"checkpoint.saved">): void {
  const { seq, at, snapshot: after, left } = event;
  const { unsaved, id: taskId } = task;
  const goesOn = task.workflow && task.reply?.calls.some(({ intent, outcome }) => intent && !outcome);
  task.unsaved = goesOn && unsaved ? { ...unsaved, before: after } : undefined;
  if (!unsaved) return;
  const before = event.before ?? unsaved.before;
  if (before === after) return;
  addCheckpoint(tree, taskId, { seq, at, taskId, kind: "call", ...unsaved, before, after, ...(left && { left }) });
}

export function delegate(tree: TreeState, parent: TaskState, event: EventOf<"call.delegated">): void {
  const { key, childId, base, branch, seq } = event;
  const child = taskOf(tree, childId);
  parent.spawned.set(key, childId);
  child.delegatedAt = seq;
  child.returns = 0;
  child.checks = { returned: 0 };
  if (base !== child.isolation?.base) {
    child.isolation = base === undefined ? undefined : { base, firstBase: base, head: base, hasCopy: false };
    child.repository = undefined;
  }
  if (child.isolation) child.isolation.branch = branch;
}

export function endUpdate(tree: TreeState, task: TaskState, { applied, seq, at }: EventOf<"move.ended">): void {
  const { update, isolation } = task;
  task.update = undefined;
  if (!applied || !update) return;
  const span = { seq, at, taskId: task.id, before: update.from, after: update.to, included: [...tree.written] };
  // What git discarded before a merge has no bearing on the base that the merge leaves.
  const afresh = { ownBase: undefined, loggedAtBase: task.repository?.logged };
  if (update.kind === "restore") {
    const checkpoint: Checkpoint = { ...span, kind: "restore", label: update.label };
    task.restores.push(checkpoint);
    addCheckpoint(tree, tree.rootId, checkpoint);
  } else if (update.kind === "arrive") {
    // This is all of the call's change, and none of what a person typed while it ran.
    task.unsaved = undefined;
    addCheckpoint(tree, task.id, { ...span, kind: "call", label: update.label });
  } else if (update.kind === "land" && isolation) {
    Object.assign(isolation, afresh, { base: update.head, head: update.head, conflicted: false });
    if (update.from === update.to) return;
    const checkpoint: Checkpoint = { ...span, kind: "merge", label: `merge of ${task.id}` };
    task.delivered.push(checkpoint);
    splitCommand(tree, task, span);
    addCheckpoint(tree, parentIdOf(task.id), checkpoint);
  } else if (update.kind === "catch_up" && isolation) {
    const conflicted = update.conflict !== undefined;
    Object.assign(isolation, afresh, { base: update.base, head: update.to, conflicted, untold: update.conflict });
    // An approval still holds for the same work on top of newer files.
    if (!conflicted && task.review?.head === update.from) task.review.head = update.to;
    // It resolved the last conflict, and is not to blame for a sibling that landed meanwhile.
    if (conflicted) task.returns = 0;
  }
}

/** A merge that lands while a workflow's command runs is no part of what that command changed. */
function splitCommand(
  tree: TreeState,
  child: TaskState,
  { seq, at, before, after }: Omit<Checkpoint, "kind" | "label">,
) {
  const { id: taskId, workflow, unsaved } = taskOf(tree, parentIdOf(child.id) ?? child.id);
  if (!workflow || !unsaved) return;
  if (unsaved.before !== before)
    addCheckpoint(tree, taskId, { seq, at, taskId, kind: "call", ...unsaved, after: before });
  unsaved.before = after;
}

export const hasFailedCheck = ({ checks }: TaskState): boolean => checks.last !== undefined && checks.last.exit !== 0;

export const isRefused = ({ review }: TaskState): boolean => review?.decision?.type === "deny";

/** It has completed with work that its parent has yet to accept or discard. */
export const isHeld = (task: TaskState): boolean =>
  task.delivery.hold === true && task.ending?.status === "completed" && unmergedOf(task) !== undefined;

export function returnMerge(task: TaskState, { text }: EventOf<"merge.returned">): void {
  // With no open call to carry the text, the next turn does.
  if (task.reply?.calls.every(({ outcome }) => outcome)) task.reply.objection = text;
  task.pendingResult = undefined;
  if (hasFailedCheck(task)) task.checks = { returned: task.checks.returned + 1 };
  else if (!isRefused(task)) task.returns++;
  task.review = undefined;
  if (task.isolation) task.isolation.untold = undefined;
}

export function endCommand(task: TaskState, { name, exit, output }: EventOf<"command.ended">): void {
  task.verifying = undefined;
  task.settingUp = undefined;
  if (name === "check" && exit !== "aborted") task.checks.last = { exit, output };
}

export type Span = Pick<Checkpoint, "before" | "after">;

/** The common ancestor of a task's next merge. What differs from it is the task's own work. */
export const ownBaseOf = ({ ownBase, base }: Isolation): string => ownBase ?? base;

/** What a task has done in its copy since its last merge, as far as the journal knows. */
export const unmergedOf = ({ isolation }: TaskState): Span | undefined =>
  isolation && isolation.head !== ownBaseOf(isolation)
    ? { before: ownBaseOf(isolation), after: isolation.head }
    : undefined;

/** Joins the checkpoints that follow on from each other. A gap between two spans is somebody else's change. */
export function spansOf(checkpoints: readonly Span[]): Span[] {
  const spans: Span[] = [];
  for (const { before, after } of checkpoints) {
    const last = spans.at(-1);
    if (last?.after === before) last.after = after;
    else spans.push({ before, after });
  }
  return spans;
}
