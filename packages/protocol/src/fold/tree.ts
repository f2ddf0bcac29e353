import type { Outcome } from "../calls.ts";
import type { EventOf, JournalEvent } from "../events.ts";
import { ordinalOf, parentIdOf } from "../ids.ts";
import { addUsage, NO_USAGE, type Usage } from "../usage.ts";
import { closeTurn, condense, dropImages, dropReasoning, queueMessage, receiveReply } from "./conversation.ts";
import { delegate, endCommand, endUpdate, returnMerge, saveCheckpoint, startChange } from "./files.ts";
import { endHook, hookCall, judgeStop } from "./hooks.ts";
import { CONVERSATION_EVENTS, conversationAt, takeConversation } from "./past.ts";
import { type CallState, callOf, type TaskState, type TreeState, taskOf } from "./state.ts";
import { endStep, reuseStep, startPass, startStep, workflowOf } from "./workflow.ts";

/** The state of a tree after these events. Everything that Troupe knows about a task comes from here. */
export function foldTree(rootId: string, events: Iterable<JournalEvent>): TreeState {
  const tree: TreeState = {
    rootId,
    seq: 0,
    tasks: new Map(),
    prefixes: new Map(),
    usage: NO_USAGE,
    budget: {},
    denyCommands: [],
    inboxSeq: 0,
    runningMs: 0,
    lastEventAt: 0,
    inRun: false,
    written: new Set(),
    masks: new Set(),
    allowedCommands: [],
    approvedHosts: [],
  };
  for (const event of events) applyEvent(tree, event);
  return tree;
}

/** One step of the fold. It works in place, so that a turn costs the same however long the task has run. */
export function applyEvent(tree: TreeState, event: JournalEvent): void {
  if (tree.inRun && event.type !== "run.started") tree.runningMs += Math.max(0, event.at - tree.lastEventAt);
  tree.seq = event.seq;
  tree.lastEventAt = event.at;
  if (event.masks) for (const mask of event.masks) tree.masks.add(mask);
  switch (event.type) {
    case "run.started":
      tree.inRun = true;
      tree.lastEnd = undefined;
      tree.budget = { ...tree.budget, ...event.budget };
      tree.allow = event.allow;
      tree.review = event.review ?? tree.review;
      tree.sandbox = event.sandbox ?? tree.sandbox;
      tree.denyCommands = [...new Set([...tree.denyCommands, ...(event.denyCommands ?? [])])];
      break;
    case "run.ended":
      tree.inRun = false;
      tree.lastEnd = { status: event.status, error: event.error };
      break;
    case "workspace.moved":
      for (const task of tree.tasks.values()) task.workspace = event.workspace;
      break;
    case "inbox.read":
      tree.inboxSeq = event.through;
      break;
    case "prefix.defined":
      tree.prefixes.set(event.hash, { system: event.system, tools: event.tools });
      break;
    case "task.created":
      createTask(tree, event);
      break;
    case "actor.moved":
      break;
    default:
      applyToTask(tree, taskOf(tree, event.taskId), event);
  }
}

function createTask(tree: TreeState, event: EventOf<"task.created">): void {
  const { taskId, at, mode, model, workspace, todos, base } = event;
  const parentId = parentIdOf(taskId);
  const siblings = parentId === undefined ? [] : taskOf(tree, parentId).childIds;
  siblings.splice(siblings.findLastIndex((id) => ordinalOf(id) < ordinalOf(taskId)) + 1, 0, taskId);
  tree.tasks.set(taskId, {
    id: taskId,
    title: "",
    workspace,
    createdAt: at,
    updatedAt: at,
    mode,
    model,
    todos,
    todoReminder: "due",
    childIds: [],
    spawned: new Map(),
    delegatedAt: 0,
    cancelled: false,
    messages: [],
    followUps: [],
    queued: [],
    earlierCalls: [],
    callIds: new Set(),
    usage: NO_USAGE,
    declined: [],
    seen: Object.create(null),
    checkpoints: [],
    delivered: [],
    restores: [],
    delivery: {},
    misfits: 0,
    hookResults: new Map(),
    refusedStops: 0,
    returns: 0,
    checks: { returned: 0 },
    past: [event],
    partOf: event.partOf ?? undefined,
    ...(base !== undefined && { isolation: { base, firstBase: base, head: base, hasCopy: false } }),
  });
}

function applyToTask(tree: TreeState, task: TaskState, event: JournalEvent): void {
  task.updatedAt = event.at;
  if (CONVERSATION_EVENTS.has(event.type)) task.past.push(event);
  if ("tokens" in event) spend(tree, task, { requests: 0, ...event.tokens, costUsd: event.costUsd });
  switch (event.type) {
    case "task.switched":
      switchTask(task, event);
      break;
    case "task.configured":
      task.prefix = event.prefix;
      break;
    case "task.cancelled":
      task.cancelled = true;
      break;
    case "task.ended":
      task.pendingResult = undefined;
      task.review = undefined;
      endTask(task, event);
      break;
    case "task.reopened":
      task.ending = undefined;
      task.cancelled = false;
      task.pendingResult = event.result;
      task.checks.last = undefined;
      break;
    case "task.rewound":
      rewind(tree, task, event);
      break;
    case "task.forked":
      task.forkOf = event.from;
      break;

    case "message.queued":
      queueMessage(task, event);
      // The task has more to do, so its work is no longer the one to review.
      if (!task.review?.decision) task.review = undefined;
      break;
    case "message.blocked":
      task.queued.splice(event.index, 1);
      break;
    case "stop.judged":
      judgeStop(task, event);
      break;
    case "turn.prepared":
      task.hookResults.clear();
      if (event.messages > 0) task.refusedStops = 0;
      closeTurn(task, event);
      task.pendingFailure = undefined;
      task.pendingResult = undefined;
      see(task, event.seen);
      break;
    case "request.sent":
      spend(tree, task, { ...NO_USAGE, requests: 1 });
      break;
    case "reply.received":
      receiveReply(task, event);
      break;
    case "reasoning.dropped":
      dropReasoning(task);
      break;
    case "images.dropped":
      dropImages(task, event);
      break;
    case "history.condensed":
      condense(task, event);
      break;

    case "call.hooked":
      hookCall(openCall(task, event.callId), event);
      break;
    case "call.asked":
      // A call is asked about again only if it had no effect, and a decision holds only for what was shown.
      Object.assign(openCall(task, event.callId), {
        ask: event.ask,
        shown: event.writes,
        decision: undefined,
        intent: undefined,
      });
      break;
    case "call.decided":
      decide(tree, openCall(task, event.callId), event);
      break;
    case "call.started":
      startChange(tree, task, openCall(task, event.callId), event);
      break;
    case "call.delegated":
      if (event.callId !== undefined) openCall(task, event.callId).childId = event.childId;
      delegate(tree, task, event);
      break;
    case "call.settled":
      settleCall(task, event);
      break;

    case "checkpoint.saved":
      saveCheckpoint(tree, task, event);
      break;
    case "copy.made":
      if (task.isolation) task.isolation.hasCopy = true;
      break;
    case "copy.saved":
      if (task.isolation) task.isolation.head = event.head;
      break;
    case "copy.dropped":
      if (task.isolation) Object.assign(task.isolation, { hasCopy: false, head: event.head });
      break;
    case "repository.saved":
      task.repository = event.repository;
      if (task.isolation) task.isolation.ownBase = event.ownBase;
      break;
    case "move.planned":
      task.update = event.move;
      break;
    case "move.ended":
      endUpdate(tree, task, event);
      break;

    case "delivery.planned":
      task.delivery = { hold: event.hold, check: event.check, schema: event.schema };
      task.checks = { returned: task.checks.returned };
      break;
    case "command.started":
      if (event.name === "hook") break;
      task.verifying = event.name === "setup" ? undefined : event.name;
      task.settingUp = event.name === "setup" || undefined;
      break;
    case "command.ended":
      (event.hook ? endHook : endCommand)(task, event);
      break;
    case "review.asked": {
      const { reviewId, head, result, files, check } = event;
      task.review = { reviewId, head, result, files, check };
      break;
    }
    case "review.decided":
      if (task.review) task.review.decision = event.decision;
      break;
    case "ship.planned":
      task.shipping = { branch: event.branch, push: event.push, pr: event.pr, start: event.start };
      break;
    case "ship.ended":
      task.shipped = event.shipped ?? task.shipped;
      break;
    case "merge.returned":
      returnMerge(task, event);
      break;

    case "workflow.started":
      startPass(task, event);
      break;
    case "workflow.noted":
      workflowOf(task).notes++;
      break;
    case "step.started":
      startStep(task, event);
      break;
    case "step.reused":
      reuseStep(task, event);
      break;
    case "step.ended":
      endStep(task, event);
      break;
  }
}

function endTask(task: TaskState, { status, result, output, error, cause }: EventOf<"task.ended">): void {
  task.ending = { status, result, output, error, cause };
  task.pendingFailure = undefined;
  task.misfits = 0;
  task.todoReminder = undefined;
}

/** Only a root task is ever rewound, and only between runs. */
function rewind(tree: TreeState, task: TaskState, { to }: EventOf<"task.rewound">): void {
  takeConversation(task, taskOf(foldTree(task.id, conversationAt(task, to)), task.id));
  tree.lastEnd = undefined;
}

function spend(tree: TreeState, task: TaskState, usage: Usage): void {
  task.usage = addUsage(task.usage, usage);
  tree.usage = addUsage(tree.usage, usage);
}

function switchTask(
  task: TaskState,
  { mode, model, todos, fallback }: Pick<EventOf<"task.switched">, "mode" | "model" | "todos" | "fallback">,
): void {
  if (mode !== undefined && mode !== task.mode) {
    task.mode = mode;
    task.prefix = undefined;
  }
  if (model) {
    task.usualModel = fallback ? (task.usualModel ?? task.model) : undefined;
    task.model = model;
  }
  if (!todos) return;
  task.todos = todos;
  task.todoReminder ??= "due";
}

function openCall(task: TaskState, callId: string): CallState {
  const state = callOf(task, callId);
  if (!state || state.outcome) throw new Error(`The journal has no open call ${callId} in task ${task.id}.`);
  return state;
}

function decide(tree: TreeState, state: CallState, { decision }: EventOf<"call.decided">): void {
  state.decision = decision;
  const host = decision.type === "approve" && state.ask?.reason === "approval" && state.ask.host;
  if (host && !tree.approvedHosts.includes(host)) tree.approvedHosts.push(host);
  const always = decision.type === "approve" && decision.always;
  if (always && state.ask?.reason === "approval") tree.allowedCommands.push(...(state.ask.prefixes ?? []));
  if (always && state.ask?.reason === "approval" && state.ask.isPlainEdit) tree.allowsEdits = true;
}

function settleCall(task: TaskState, { callId, outcome }: EventOf<"call.settled">): void {
  const state = openCall(task, callId);
  state.outcome = outcome;
  if (outcome.status === "declined") task.declined.push({ taskId: task.id, callId, tool: state.call.name });
  if (outcome.misfit) task.misfits++;
  if (outcome.reminded) task.todoReminder = "given";
  task.pendingFailure ??= outcome.failure;
  switchTask(task, outcome);
  see(task, outcome.seen);
}

function see(task: TaskState, seen: Outcome["seen"] = {}): void {
  for (const [path, hash] of Object.entries(seen)) {
    delete task.seen[path];
    task.seen[path] = hash;
  }
}
