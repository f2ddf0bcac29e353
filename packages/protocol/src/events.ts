import * as z from "zod";
import { ApprovalGroup, Ask, Decision, Outcome, PlannedWrite } from "./calls.ts";
import { Block, Call, Image, Part, Todo } from "./conversation.ts";
import { CommandResult, CommandRun, DeliveryPlan, FailureCause, ReviewRequest } from "./delivery.ts";
import { FolderUpdate } from "./folder-update.ts";
import { HookRun } from "./hooks.ts";
import { Adjustments, Failure, ModelChoice, StopReason, ToolSpec } from "./model.ts";
import { SavedRepository } from "./repository.ts";
import { RecordedOptions } from "./run-options.ts";
import { BranchStart, Shipped, ShipTarget } from "./shipping.ts";
import { EndStatus, Status } from "./summary.ts";
import { Tag } from "./tags.ts";
import { Budget, Tokens } from "./usage.ts";
import { Step, StepResult, WorkflowNote, WorkflowSource } from "./workflow.ts";

/** The version of the event shapes below. `upgrade.ts` reads older ones. A journal in a newer format is refused, untouched. */
export const FORMAT_VERSION = 2;

const envelope = {
  /** Counts from 1 in each tree, with no gaps. */
  seq: z.int(),
  /** Milliseconds since 1970. */
  at: z.number(),
  taskId: z.string(),
  /** The masks, such as `[GITHUB_TOKEN]`, that stand for secrets in this event. */
  masks: z.array(z.string()).optional(),
};

const event = <const Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ ...envelope, type: z.literal(type), ...shape });

const callId = z.string();
const commandName = z.enum(["setup", "verify", "check", "hook"]);
const snapshot = z.string();
const shown = { label: z.string().optional(), phase: z.string().optional() };
const spending = { tokens: Tokens, costUsd: z.number().nullable(), adjusted: Adjustments.optional() };

export const JournalEvent = z.discriminatedUnion("type", [
  // The tree. A run is the time for which one process holds it.
  /**
   * A process has taken the tree, with the limits that its caller named. They stay in force until a later run names
   * others, and deny rules for good.
   */
  event("run.started", {
    budget: Budget,
    sandbox: z.boolean().optional(),
    review: z.boolean().optional(),
    denyCommands: z.array(z.string()).optional(),
    /** The groups that this run approves without asking. It is a record only: no later run inherits them. */
    allow: z.array(ApprovalGroup).optional(),
    /** Also a record only, from which another process can begin a run like this one. Format 1 had none. */
    options: RecordedOptions.optional(),
  }),
  /** The user's folder has another path, for every task of the tree. */
  event("workspace.moved", { workspace: z.string() }),
  /** The process has let go of the tree. */
  event("run.ended", { status: EndStatus, error: z.string().optional() }),
  /** Commands up to this one have been read. `rejected` says why this one had no effect. */
  event("inbox.read", { through: z.int(), rejected: z.string().optional() }),
  /** A system prompt and tool list, stored once however many tasks use them. */
  event("prefix.defined", { hash: z.string(), system: z.string(), tools: z.array(ToolSpec) }),

  // A task's life.
  /** The first event of every task. */
  event("task.created", {
    mode: z.string(),
    model: ModelChoice,
    workspace: z.string(),
    todos: z.array(Todo),
    /** A root with a `base` works in its own copy of that snapshot, and its work is held. */
    base: snapshot.optional(),
    /** The larger job that a root belongs to, and is shown with. */
    partOf: z.string().nullable().optional(),
  }),
  /** The task has another mode, model or list of todos. What is left out stays as it was. */
  event("task.switched", {
    mode: z.string().optional(),
    model: ModelChoice.optional(),
    /** The model stands in for an overloaded one, until the run ends. */
    fallback: z.boolean().optional(),
    todos: z.array(Todo).optional(),
  }),
  /** Requests use this prefix from now on. */
  event("task.configured", { prefix: z.string() }),
  /** A person cancelled it. It ends once its processes are gone, in this run or the next. */
  event("task.cancelled", {}),
  /** The task is over, until it is reopened. */
  event("task.ended", {
    status: Status.extract(["completed", "failed", "interrupted", "cancelled"]),
    result: z.string().optional(),
    /** The value that `result` spells, if the task has a schema. */
    output: z.unknown().optional(),
    error: z.string().optional(),
    cause: FailureCause.optional(),
  }),
  /** An ended task goes on. With a `result`, it delivers that again, and asks its model only if the work comes back. */
  event("task.reopened", { result: z.string().optional() }),
  /** Its conversation is again what it was after the event `to`. */
  event("task.rewound", { to: z.int() }),
  /** Its conversation so far is a copy of that of the task `from`, up to the event `fromSeq` of that tree. */
  event("task.forked", { from: z.string(), fromSeq: z.int() }),

  // The conversation.
  /** `commands` are those that the user has run since their last message. */
  event("message.queued", {
    text: z.string(),
    images: z.array(Image).optional(),
    commands: z.array(CommandRun).optional(),
  }),
  /** A hook has kept the message at this place in the queue from the model. */
  event("message.blocked", { index: z.int() }),
  /** The hooks let the task stop with its last reply, unless there is an objection. */
  event("stop.judged", { objection: z.string().optional() }),
  /** Closes a user turn: the last reply's results, then these parts, which hold the first `messages` queued ones. */
  event("turn.prepared", {
    parts: z.array(Part),
    messages: z.int(),
    seen: Outcome.shape.seen,
    /** What those messages mention and the model does not get, such as a file that is not there. */
    warnings: z.array(z.string()).optional(),
  }),
  /** A request for a `summary` holds only the first so many messages, and may go to another model. */
  event("request.sent", {
    summary: z.object({ of: z.int(), model: ModelChoice, focus: z.string().optional() }).optional(),
  }),
  /** A request gave no usable reply. With `retryInMs`, it will be sent again. */
  event("request.failed", { failure: Failure, retryInMs: z.number().optional(), ...spending }),
  /** The model's whole reply, with its tokens and cost. */
  event("reply.received", { blocks: z.array(Block), stop: StopReason, ...spending }),
  /** Earlier reasoning is no longer sent, because the provider stopped accepting it. */
  event("reasoning.dropped", {}),
  /** Each image so far gives way to this note, because the provider refused them. */
  event("images.dropped", { note: z.string() }),
  /** All messages between the first and the last `kept` give way to `text`, which holds the new `summary`, if any. */
  event("history.condensed", { text: z.string(), kept: z.int(), summary: z.string().optional() }),
  /** The reply to a request that was no turn of the conversation, such as one for a summary. */
  event("request.answered", spending),

  // Calls. Each has perhaps a question to a person, then intent, then exactly one result. Reads need no intent.
  /** What hooks have made of the call: other arguments, or an approval given or demanded. */
  event("call.hooked", { callId, args: Call.shape.args.optional(), permission: z.enum(["allow", "ask"]).optional() }),
  /** The call waits for a person. `writes` are those that the approval's diff shows. */
  event("call.asked", { callId, ask: Ask, writes: z.array(PlannedWrite).optional() }),
  /** A person has approved, refused or answered the call. */
  event("call.decided", { callId, decision: Decision }),
  /**
   * The call is about to change something. Before a command in the user's own folder, `ignored` holds the ignored
   * files that it might replace.
   */
  event("call.started", {
    callId,
    writes: z.array(PlannedWrite).optional(),
    snapshot: snapshot.optional(),
    ignored: snapshot.optional(),
  }),
  /**
   * Starts or continues a child, once for each `key`. `callId` is the model's call that waits for it, if one does.
   * With a `base`, the child works on its own copy of that snapshot; without, in this task's folder.
   */
  event("call.delegated", {
    key: z.string(),
    callId: callId.optional(),
    childId: z.string(),
    base: snapshot.optional(),
    /** The user's branch when `base` was taken, if the child's work is for the user's folder. */
    branch: z.string().optional(),
  }),
  /** The call's one result. */
  event("call.settled", { callId, outcome: Outcome }),

  // Files. Troupe's own changes to a folder follow the same order as a call's: intent, effect, result.
  /**
   * What the task's folder holds after the change that `call.started` began. `left` changed too, but not by it.
   * If it replaced ignored files, `before` is the earlier snapshot with those added.
   */
  event("checkpoint.saved", { snapshot, before: snapshot.optional(), left: z.array(z.string()).optional() }),
  /** The task now has a folder of its own. */
  event("copy.made", {}),
  /** All that the copy holds when its task offers its work. */
  event("copy.saved", { head: snapshot }),
  /** The copy is no longer needed. `head` is all that it held. */
  event("copy.dropped", { head: snapshot }),
  /** What git has done in the task's copy or on its worker. `ownBase` is there if it differs from the task's base. */
  event("repository.saved", { repository: SavedRepository.optional(), ownBase: snapshot.optional() }),
  /** Troupe is about to change a folder, as for a merge or a restore. */
  event("move.planned", { move: FolderUpdate }),
  /** That change is over. It was not `applied` if a file was in its way. */
  event("move.ended", { applied: z.boolean() }),

  // Delivery: what follows a task's last turn.
  /** Says how the task's work is to be checked and delivered, in place of any earlier plan. */
  event("delivery.planned", DeliveryPlan.shape),
  /**
   * A command of the user's. `check` is the task's own, and the others are the project's. Any may run again if it was
   * cut off.
   */
  event("command.started", { name: commandName, command: z.string(), hook: HookRun.optional() }),
  /** That command has ended. */
  event("command.ended", { name: commandName, ...CommandResult.shape, hook: HookRun.optional() }),
  /** The task's work waits for a person. */
  event("review.asked", ReviewRequest.shape),
  /** An approval merges the work. A refusal with a reason sends it back, and one without discards it. */
  event("review.decided", { reviewId: z.string(), decision: Decision }),
  /** The task's completion went back to it, with this text. */
  event("merge.returned", { text: z.string() }),
  /** Whenever the task completes, its work is shipped there. */
  event("ship.planned", { ...ShipTarget.shape, start: BranchStart }),
  /** The work is about to be put on its branch. Shipping does only what is still missing, so it may run again. */
  event("ship.started", ShipTarget.shape),
  /** The work is on its branch, or there is an `error`. */
  event("ship.ended", { shipped: Shipped.optional(), error: z.string().optional() }),

  // Workflows. Each is a task whose calls come from a program. Between its start and its end, a step has a call's events.
  /** Begins a pass: the program runs from its top, and may reuse the steps of earlier passes. */
  event("workflow.started", { source: WorkflowSource, args: z.unknown().optional() }),
  /** The program has begun a phase, logged a line, or moved to another state. */
  event("workflow.noted", { note: WorkflowNote }),
  /** The program has asked for a step. With the `callId` of an earlier pass, an unfinished step goes on. */
  event("step.started", { callId, key: z.string(), step: Step, ...shown }),
  /** A step of an earlier pass gives its stored result. */
  event("step.reused", { callId, ...shown }),
  /** What the program is given for the step. */
  event("step.ended", { callId, result: StepResult }),

  // The charts.
  /**
   * An actor has entered a state. This is for display, and resuming never reads it. `state` is a dotted path, such as
   * `requesting.streaming`.
   */
  event("actor.moved", {
    machine: z.string(),
    callId: callId.optional(),
    event: z.string(),
    /** The transition that was taken, by its label in the chart, such as `done [admitted]`. */
    via: z.array(z.string()).optional(),
    state: z.string(),
    tags: z.array(Tag),
  }),
]);
export type JournalEvent = z.infer<typeof JournalEvent>;

export type EventOf<Type extends JournalEvent["type"]> = Extract<JournalEvent, { type: Type }>;

type Unstamped<Event> = Event extends unknown ? Omit<Event, "seq" | "at"> : never;

/** An event before the log gives it a place and a time. */
export type EventDraft = Unstamped<JournalEvent>;

/** An event that happened elsewhere, and so has a time but no place yet. */
export type PastEvent = EventDraft & { at: number };

/** Shown as it happens, in batches, and never stored: the journal gets the whole block or result instead. */
export type LiveEvent = { taskId: string } & (
  | { type: "text.delta" | "reasoning.delta"; text: string }
  /** The growing JSON of the reply's nth call, counted from 0. */
  | { type: "arguments.delta"; index: number; name: string; text: string }
  | { type: "output.delta"; callId: string; text: string }
  | { type: "warning"; message: string }
);

export type TroupeEvent = JournalEvent | LiveEvent;
