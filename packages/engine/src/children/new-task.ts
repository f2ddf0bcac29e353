import type { CallContext } from "@troupe/machines";
import {
  type CallState,
  callOf,
  childId,
  clip,
  type Delegation,
  depthOf,
  folderOwner,
  MAX_RESULT_CHARS,
  messageOf,
  type Outcome,
  ordinalOf,
  parentIdOf,
  spansOf,
  type TaskState,
  taskOf,
} from "@troupe/protocol";
import { listOf } from "../delivery/notices.ts";
import type { RunContext } from "../run/context.ts";

export function childOf(task: TaskState, callId: string): string {
  const id = callOf(task, callId)?.childId;
  if (id === undefined) throw new Error(`The call ${callId} of ${task.id} has no child.`);
  return id;
}

/** Creates the call's child, or reopens an earlier one. Gives an outcome if there can be no such child. */
export async function openChild(
  run: RunContext,
  task: TaskState,
  { call, plan }: CallContext,
): Promise<Outcome | undefined> {
  if (plan?.step !== "delegate") throw new Error(`The call ${call.id} is no delegation.`);
  const { delegation } = plan;
  const { maxDepth } = run.config;
  if (depthOf(task.id) >= maxDepth) {
    return { status: "invalid", text: `Subtasks go only ${maxDepth} levels deep. Do this piece yourself.` };
  }
  try {
    const base = subtaskCalls(run, task).length > 1 ? await sharedBase(run, task) : undefined;
    const refusal = delegation.taskId === undefined ? undefined : whyNotContinued(run, task, delegation.taskId);
    if (refusal) return { status: "invalid", text: refusal };
    delegate(run, task, call.id, delegation, base);
    return undefined;
  } catch (error) {
    return { status: "error", text: `The subtask was not started. ${messageOf(error)}` };
  }
}

const subtaskCalls = ({ host }: RunContext, { reply }: TaskState): CallState[] =>
  (reply?.calls ?? []).filter(({ call }) => host.kindOf(call.name) === "subtask");

/** The one snapshot that all children of the task's present reply start from. */
function sharedBase({ state, folders, bases }: RunContext, task: TaskState): Promise<string> {
  const { isolation } = folderOwner(state, task.id);
  if (isolation && !folders.exists(task.id)) return Promise.resolve(isolation.head);
  const reply = task.reply ?? task;
  const base =
    bases.get(reply) ??
    folders.snapshot(task.id).catch((error) => {
      throw new Error(`${messageOf(error)} Subtasks cannot be kept apart here, so start only one in a reply.`);
    });
  bases.set(reply, base);
  return base;
}

function whyNotContinued({ state }: RunContext, task: TaskState, id: string): string | undefined {
  if (!task.childIds.includes(id))
    return `You have no subtask ${id}. Yours are: ${task.childIds.join(", ") || "none"}.`;
  const twice = task.reply?.calls.some((state) => state.childId === id);
  return twice || !taskOf(state, id).ending ? `The subtask ${id} is already at work for another call.` : undefined;
}

/** Children are numbered by their calls' places in the reply, whichever of them is ready first. */
function idForChild(run: RunContext, parent: TaskState, callId: string): string {
  const place = subtaskCalls(run, parent).findIndex(({ call }) => call.id === callId);
  const last = parent.reply?.lastChildId;
  return childId(parent.id, (last ? ordinalOf(last) : 0) + place + 1);
}

/** All of it is recorded in one step, so a crash leaves either no child or one that its call knows of. */
function delegate(run: RunContext, parent: TaskState, callId: string, delegation: Delegation, shared?: string): void {
  const { state, log, models, folders } = run;
  const { mode, todos, taskId = idForChild(run, parent, callId) } = delegation;
  const earlier = state.tasks.get(taskId);
  const model = models.forMode(mode, earlier ?? parent);
  if (earlier) {
    log.record({ type: "task.reopened", taskId });
    log.record({ type: "task.switched", taskId, mode, model, todos: todos.length > 0 ? todos : undefined });
  } else log.record({ type: "task.created", taskId, mode, model, todos, workspace: parent.workspace });

  // Work that has not been merged is taken up where it was left.
  const { base, head } = earlier?.isolation ?? {};
  const isLeftOver = base !== undefined && (base !== head || folders.exists(taskId));
  log.record({
    type: "call.delegated",
    taskId: parent.id,
    callId,
    childId: taskId,
    base: isLeftOver ? base : shared,
  });

  const { root, originals } = folders.of(taskId);
  const moved = earlier ? `\n\nYour workspace is now ${root}.` : "";
  log.record({ type: "message.queued", taskId, text: withPathsIn(root, originals, delegation.message) + moved });
}

/** Rewrites the paths under any of the `others` to the same paths under `root`. */
function withPathsIn(root: string, others: readonly string[], text: string): string {
  if (others.length === 0) return text;
  const names = others.map((path) => path.replace(/[^\w/]/g, "\\$&")).join("|");
  return text.replace(new RegExp(`(?<![\\w./-])(?:${names})(?![\\w-]|\\.\\w)`, "g"), () => root);
}

/** A copy is gone once its task has ended, so a path into it becomes the same path in the folder above. */
export function inParentPaths({ folders }: RunContext, task: TaskState, text: string): string {
  if (!task.isolation) return text;
  const parentId = parentIdOf(task.id);
  const above = parentId === undefined ? task.workspace : folders.of(parentId).root;
  return withPathsIn(above, [folders.of(task.id).root], text);
}

/** What the parent is told of a child that has ended. */
export async function childOutcome(run: RunContext, child: TaskState): Promise<Outcome | undefined> {
  const { id, ending, isolation } = child;
  if (!ending) return undefined;
  const delivered = spansOf(child.delivered.filter(({ seq }) => seq > child.delegatedAt));
  const unmerged =
    isolation && isolation.head !== isolation.base ? [{ before: isolation.base, after: isolation.head }] : [];
  const filesIn = async (spans: typeof delivered) => {
    const changes = await Promise.all(spans.map(({ before, after }) => run.folders.store.changedPaths(before, after)));
    return [...new Set(changes.flat())];
  };
  const [changed, kept] = await Promise.all([filesIn(delivered), filesIn(unmerged)]);

  const completed = ending.status === "completed";
  const notes = [
    ...(changed.length > 0 ? [`It changed these files of yours:\n${listOf(changed)}`] : []),
    ...(kept.length > 0 ? [`Its changes to these files were not merged, and are kept:\n${listOf(kept)}`] : []),
    ...(completed ? [] : [`To have it go on, call new_task with task_id "${id}".`]),
  ].join("\n\n");
  const verb = completed ? "completed" : ending.status === "failed" ? "failed" : "was stopped";
  const said = fitted(ending.result ?? ending.error ?? "", MAX_RESULT_CHARS - notes.length - 500);
  return { status: completed ? "ok" : "error", text: `Subtask ${id} ${verb}:\n${said}\n\n${notes}`.trim() };
}

const fitted = (text: string, chars: number): string =>
  clip(text, chars, "\n[Cut short. Continue the subtask to ask for the rest.]");
