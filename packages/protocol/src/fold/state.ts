import type { ApprovalGroup, Ask, Decision, Outcome, PlannedWrite } from "../calls.ts";
import type { Call, Image, Message, Todo } from "../conversation.ts";
import type { CommandResult, CommandRun, DeliveryPlan, ReviewRequest } from "../delivery.ts";
import type { EventOf, JournalEvent } from "../events.ts";
import type { FolderUpdate } from "../folder-update.ts";
import type { HookEvent } from "../hooks.ts";
import type { ModelChoice, StopReason, ToolSpec } from "../model.ts";
import type { SavedRepository } from "../repository.ts";
import type { BranchStart, Shipped, ShipTarget } from "../shipping.ts";
import type { Summary } from "../summary.ts";
import type { Budget, Usage } from "../usage.ts";
import type { Step, StepResult, WorkflowSource } from "../workflow.ts";

export interface CallState {
  /** As it is to run, which a hook may have changed. */
  call: Call;
  hooked?: Pick<EventOf<"call.hooked">, "args" | "permission">;
  ask?: Ask;
  /** The writes that a person was last asked about. */
  shown?: PlannedWrite[];
  decision?: Decision;
  intent?: { writes?: PlannedWrite[] };
  childId?: string;
  outcome?: Outcome;
}

/** A reply that the next user turn has not answered yet. */
export interface OpenReply {
  text: string;
  stop: StopReason;
  calls: CallState[];
  /** The task's youngest child when the reply came. */
  lastChildId?: string;
  /** Why a result in plain text was not accepted. */
  objection?: string;
  /** The hooks have let the task stop with it. */
  mayStop?: boolean;
}

export interface Checkpoint {
  seq: number;
  at: number;
  /** The task whose work this is: the folder's own, or a child's. */
  taskId: string;
  kind: "call" | "merge" | "restore";
  before: string;
  after: string;
  label: string;
  /** Paths that both snapshots were asked to hold even if git ignores them. */
  included: string[];
  /** When its call began. A change that Troupe made itself has none: all of that is known to be the task's. */
  startedAt?: number;
  /** Paths that differ between the two snapshots, but not by the call's doing. */
  left?: string[];
}

/** A task that works in a copy. */
export interface Isolation {
  /** The files that it was last given, at its start or by a merge. */
  base: string;
  firstBase: string;
  /** `base` less the uncommitted work that its git commands discarded, and with the ignored files that it changed. */
  ownBase?: string;
  /** How many git commands it had run when it was given `base`. */
  loggedAtBase?: number;
  /** The user's branch that its work is for. */
  branch?: string;
  /** The newest snapshot of its files that the journal knows, from which its copy can be made again. */
  head: string;
  hasCopy: boolean;
  /** Its copy was given a conflict with `base`, and may still hold markers. */
  conflicted?: boolean;
  /** A conflict that it has not been told of yet. */
  untold?: string;
}

/** A step is a call of its workflow's task, so it is asked about, approved and delegated like any other. */
export interface StepState extends CallState {
  step: Step;
  label?: string;
  phase?: string;
  /** The number that its agent has among the workflow's children. */
  ordinal: number;
  started: { seq: number; at: number };
  /** The latest pass that asked for it, and whether that pass took its result from an earlier one. */
  pass: number;
  reused: boolean;
  /** Results are given to the program in the order of their `seq`. */
  result?: StepResult & { seq: number };
}

export interface WorkflowState {
  source: WorkflowSource;
  args: unknown;
  /** Counts from 1, and grows each time that the workflow is started with the same id. */
  pass: number;
  /** For each pass that has run a step: when it began to. */
  ranFrom: { pass: number; seq: number }[];
  /** By call id. */
  steps: Map<string, StepState>;
  /** The latest step with each key. */
  byKey: Map<string, StepState>;
  agents: number;
  /** How many notes this pass has journalled. A replay makes them again. */
  notes: number;
}

export interface TaskState {
  id: string;
  title: string;
  workspace: string;
  createdAt: number;
  updatedAt: number;
  mode: string;
  model: ModelChoice;
  /** The model that it goes back to in the next run, while `model` is a fallback. */
  usualModel?: ModelChoice;
  /** The hash of its system prompt and tools; absent after a switch of mode. */
  prefix?: string;
  todos: Todo[];
  /** A task is reminded of open todos once. After it has ended, only a new list makes that due again. */
  todoReminder?: "due" | "given";
  childIds: string[];
  /** The id of the child that was started or continued under each key. */
  spawned: Map<string, string>;
  /** The sequence number at which its parent last delegated to it. */
  delegatedAt: number;
  cancelled: boolean;
  ending?: Pick<EventOf<"task.ended">, "status" | "result" | "output" | "error" | "cause">;

  /** A program makes its calls, in place of a model. */
  workflow?: WorkflowState;

  /** What the model sees. */
  messages: Message[];
  /** The first message as it was before any condensing. */
  opening?: Message;
  /** What a person or its parent has said since. */
  followUps: string[];
  /** The latest summary of the turns that it no longer sees. */
  summary?: string;
  queued: { text: string; images?: Image[]; commands?: CommandRun[] }[];
  reply?: OpenReply;
  /** The calls of the few replies before, to notice a loop. */
  earlierCalls: CallState[][];
  callIds: Set<string>;
  /** How many tokens the provider counted for the first `messages` messages, prefix included. */
  measured?: { tokens: number; messages: number };

  /** Its creation and every event of its conversation, for going back. */
  past: JournalEvent[];
  forkOf?: string;
  partOf?: string;

  /** Its own, without its children's. */
  usage: Usage;
  declined: Summary["declined"];

  /** Content hashes by path, as the model knows them, in the order last seen. */
  seen: Record<string, string | null>;
  /** The changes to the folder that it works in, its children's included. */
  checkpoints: Checkpoint[];
  /** Its changes to the folder that it works for: its merges while it has a copy, and otherwise its checkpoints. */
  delivered: Checkpoint[];
  /** The restores that named it. They change the user's folder, so they are among the root's checkpoints. */
  restores: Checkpoint[];
  /** A change has begun, and what it led to is not yet saved. */
  unsaved?: Pick<Checkpoint, "before" | "label" | "included" | "startedAt"> & { ignored?: string };
  isolation?: Isolation;
  /** Its commits, branches and stash. */
  repository?: SavedRepository;
  delivery: DeliveryPlan;
  /** Where its work is to be shipped when it completes, and where it last was. */
  shipping?: ShipTarget & { start: BranchStart };
  shipped?: Shipped;
  /** The review of the work that it is offering now. */
  review?: ReviewRequest & { decision?: Decision };
  /** A result that it is to deliver again, with no new turn. */
  pendingResult?: string;
  /** What it is about to fail with. */
  pendingFailure?: Outcome["failure"];
  /** How many results have misfit its schema since it last ended. */
  misfits: number;
  /** How often its completion has gone back to it, unmerged since it was last given work or a new conflict. */
  returns: number;
  /** How often its own check has sent it back, and the last check's result under the present plan. */
  checks: { returned: number; last?: CommandResult };
  /** A command that only looks at its files has begun, and may have left some of its own among them. */
  verifying?: "verify" | "check";
  /** The hooks that have run to their end since its last turn was closed, by key. */
  hookResults: Map<string, CommandResult & { event: HookEvent }>;
  /** How often in a row a hook has kept it from stopping. */
  refusedStops: number;
  /** `setup` has begun in its folder and not ended. */
  settingUp?: true;
  /** An update of a folder that is planned and has not ended. */
  update?: FolderUpdate;
}

export interface TreeState {
  rootId: string;
  seq: number;
  tasks: Map<string, TaskState>;
  prefixes: Map<string, { system: string; tools: ToolSpec[] }>;
  usage: Usage;
  budget: Budget;
  sandbox?: boolean;
  /** A person reviews the work of each child before it is merged. */
  review?: boolean;
  denyCommands: string[];
  /** The groups that the latest run approved without asking, if it recorded them. */
  allow?: ApprovalGroup[];
  inboxSeq: number;
  /** Time spent in runs, up to the last event. */
  runningMs: number;
  lastEventAt: number;
  /** A run has started and not ended. It may have been killed. */
  inRun: boolean;
  lastEnd?: Pick<EventOf<"run.ended">, "status" | "error">;
  /** Every path that a file tool wrote. Snapshots hold them even where git would ignore them. */
  written: Set<string>;
  /** The masks that its tasks have been shown in place of secrets. */
  masks: Set<string>;
  /** The command prefixes that a person has allowed for good. */
  allowedCommands: string[];
  /** A person has allowed edits for good. */
  allowsEdits?: boolean;
  /** The hosts whose pages a person has approved. */
  approvedHosts: string[];
}

export function taskOf(tree: TreeState, taskId: string): TaskState {
  const task = tree.tasks.get(taskId);
  if (!task) throw new Error(`The journal has no task ${taskId}.`);
  return task;
}

export const callOf = (task: TaskState, callId: string): CallState | undefined =>
  task.workflow ? task.workflow.steps.get(callId) : task.reply?.calls.find(({ call }) => call.id === callId);

/** A later run may allow what an earlier one asked about. Once the call has begun, nobody is waited for. */
export const awaitsPerson = (state: CallState): state is CallState & { ask: Ask } =>
  state.ask !== undefined && !state.decision && !state.intent && !state.childId && !state.outcome;

export const openReviewOf = ({ review, cancelled }: TaskState): ReviewRequest | undefined =>
  review && !review.decision && !cancelled ? review : undefined;
