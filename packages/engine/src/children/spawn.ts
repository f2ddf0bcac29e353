import { isDeepStrictEqual } from "node:util";
import {
  childId,
  type Delegation,
  type DeliveryPlan,
  depthOf,
  folderOwner,
  type ModelChoice,
  ordinalOf,
  type TaskState,
  taskOf,
  UsageError,
  unmergedOf,
} from "@troupe/protocol";
import { withPathsIn } from "@troupe/workspace";
import { modeOf, type RunContext } from "../run/context.ts";

export interface SpawnSpec extends Delegation, DeliveryPlan {
  /** The snapshot of which the child gets its own copy. Without one it works in its parent's folder. */
  base?: string;
  /** The user's branch when `base` was taken. The child's work lands on no other. */
  branch?: string;
  /** A new child's number among its siblings; the next free one by default. */
  ordinal?: number;
  /** In place of the model that its mode or its parent would give it. */
  model?: ModelChoice;
  /** The model's call that waits for the child. */
  callId?: string;
}

/**
 * Starts a child, or continues one that has ended. A second spawn with the same key only gives the same child.
 * All of it is recorded in one step, so a crash leaves either no child or one that its key leads to.
 * Throws a `UsageError` if there can be no such child. A schema must have passed `checkedSchema`.
 */
export function spawn(run: RunContext, parent: TaskState, key: string, spec: SpawnSpec): TaskState {
  const { state, log, models, folders } = run;
  const known = parent.spawned.get(key);
  if (known !== undefined) return taskOf(state, known);
  checkSpec(run, parent, spec);

  const { todos = [], message, callId, hold, check, ordinal = nextOrdinal(parent.childIds.at(-1)) } = spec;
  const { taskId = childId(parent.id, ordinal) } = spec;
  const earlier = state.tasks.get(taskId);
  const { mode = (earlier ?? parent).mode } = spec;
  const model = spec.model ?? (earlier ? models.forMode(mode, earlier) : modelForChild(run, parent, mode));
  const mayHaveStash = earlier?.repository && earlier.ending?.status !== "completed";
  if (earlier) {
    log.record({ type: "task.reopened", taskId, result: message === undefined ? earlier.ending?.result : undefined });
    log.record({ type: "task.switched", taskId, mode, model, todos: todos.length > 0 ? todos : undefined });
  } else log.record({ type: "task.created", taskId, mode, model, todos, workspace: parent.workspace });

  // Work that has not been merged is taken up where it was left.
  const isLeftOver = earlier?.isolation && (unmergedOf(earlier) || folders.exists(taskId) || mayHaveStash);
  const { base, branch } = (isLeftOver && earlier.isolation) || spec;
  log.record({ type: "call.delegated", taskId: parent.id, key, callId, childId: taskId, base, branch });
  const child = taskOf(state, taskId);
  // Only a message has the model told of a new schema.
  const schema = (message !== undefined && spec.schema) || child.delivery.schema;
  if (!isPlanned(child, { hold, check, schema })) log.record({ type: "delivery.planned", taskId, hold, check, schema });

  if (spec.workflow) log.record({ type: "workflow.started", taskId, ...spec.workflow });
  else if (message !== undefined) {
    const { root, originals } = folders.of(taskId);
    const moved = earlier ? `\n\nYour workspace is now ${root}.` : "";
    log.record({ type: "message.queued", taskId, text: withPathsIn(root, originals, message) + moved });
  }
  return child;
}

/** The settings' model for the mode, or else the mode's own if the provider has it, or else the parent's. */
export function modelForChild({ models, project }: RunContext, parent: TaskState, mode: string): ModelChoice {
  const usual = models.forMode(mode, parent);
  const { model } = modeOf(project, mode);
  if (model === undefined || Object.hasOwn(project.settings.modeProfiles ?? {}, mode)) return usual;
  // A subagent is written for Claude, and another provider would refuse such a model's id.
  const isForeign = model.startsWith("claude-") && !usual.model.startsWith("claude-");
  return (!isForeign && models.named(model, usual)) || usual;
}

export const nextOrdinal = (lastChildId: string | undefined): number => (lastChildId ? ordinalOf(lastChildId) : 0) + 1;

function checkSpec({ state, config }: RunContext, parent: TaskState, { taskId, message, workflow }: SpawnSpec): void {
  if (depthOf(parent.id) >= config.maxDepth) {
    throw new UsageError(`Subtasks go only ${config.maxDepth} levels deep. Do this piece yourself.`);
  }
  if (taskId !== undefined && !parent.childIds.includes(taskId)) {
    throw new UsageError(`You have no subtask ${taskId}. Yours are: ${parent.childIds.join(", ") || "none"}.`);
  }
  const ending = taskId === undefined ? undefined : taskOf(state, taskId).ending;
  if (taskId !== undefined && !ending)
    throw new UsageError(`The subtask ${taskId} is already at work for another call.`);
  const earlier = taskId === undefined ? undefined : taskOf(state, taskId);
  if (earlier && (earlier.workflow ? message !== undefined : workflow)) {
    throw new UsageError(`${taskId} is ${earlier.workflow ? "a workflow, which reads no messages" : "no workflow"}.`);
  }
  if (message === undefined && !workflow && !earlier?.workflow && ending?.result === undefined) {
    throw new UsageError("A subtask needs a message, unless it has completed already.");
  }
}

/** Compared as JSON, since the journal keeps no member that is `undefined`. */
export function isPlanned(task: TaskState, plan: DeliveryPlan): boolean {
  const [present, wanted] = JSON.parse(JSON.stringify([task.delivery, plan]));
  return isDeepStrictEqual(present, wanted);
}

/** The task's files for children to start from. Siblings that ask together get the same. */
export async function snapshotForChildren(
  { state, folders, singleFlight }: RunContext,
  task: TaskState,
): Promise<Pick<SpawnSpec, "base" | "branch">> {
  const { isolation } = folderOwner(state, task.id);
  if (isolation && !folders.exists(task.id)) return { base: isolation.head };
  return singleFlight(["base", task.id, task.callIds.size], async () => {
    const onBranch = isolation ? undefined : folders.store.currentBranch(folders.of(task.id).root);
    const [base, branch] = await Promise.all([folders.snapshot(task.id), onBranch]);
    return { base, branch };
  });
}
