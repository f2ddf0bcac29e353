import type { Attributes } from "@opentelemetry/api";
import {
  addUsage,
  applyEvent,
  callOf,
  type EventOf,
  firstChars,
  foldTree,
  type JournalEvent,
  type ModelChoice,
  NO_USAGE,
  parentIdOf,
  type TaskState,
  type TreeState,
  taskOf,
  type Usage,
} from "@troupe/protocol";
import { callContent, replyContent, requestContent } from "./content.ts";
import { chat, executeTool, finishReasonOf, invokeAgent } from "./conventions.ts";
import type { Description, Fault, OpenSpan, Span } from "./span.ts";

interface Request extends OpenSpan {
  /** Of all its attempts. */
  usage: Usage;
  content: Attributes;
}

/** A task at work in one run, with what it has under way. */
interface Agent {
  task: TaskState;
  span: OpenSpan;
  request?: Request;
  calls: Map<string, OpenSpan>;
}

interface Options {
  withContent: boolean;
  summaryModel(task: TaskState): ModelChoice;
}

const MAX_MESSAGE_CHARS = 1000;
const KILLED: Fault = { type: "killed" };
const INTERRUPTED: Fault = { type: "interrupted" };

/** Folds one tree's journal into spans. */
export class Tracer {
  readonly #tree: TreeState;
  readonly #options: Options;
  readonly #agents = new Map<string, Agent>();
  /** The span of the tree's first run, which later runs hang from. */
  #firstSeq: number | undefined;
  #ended: Span[] = [];

  constructor(rootId: string, options: Options) {
    this.#tree = foldTree(rootId, []);
    this.#options = options;
  }

  /** Gives the spans that end with this event. */
  step(event: JournalEvent): Span[] {
    this.#ended = [];
    // Whatever is open when a run starts was cut off with its process, some time after the last event.
    if (event.type === "run.started") this.#endRun("interrupted", KILLED);
    applyEvent(this.#tree, event);
    const task = this.#tree.tasks.get(event.taskId);
    if (event.type === "run.ended") this.#endRun(event.status, faultOf(event));
    else if (task && this.#tree.inRun) {
      const agent = this.#agents.get(task.id) ?? this.#beginAgent(task, event);
      if (agent) this.#note(agent, event);
    }
    return this.#ended;
  }

  #open(parent: OpenSpan | undefined): OpenSpan {
    const { seq, lastEventAt } = this.#tree;
    return { seq, parentSeq: parent?.seq ?? this.#firstSeq, startedAt: lastEventAt, notes: [] };
  }

  /** The root works from the start of a run, and a child from its actor's first move. */
  #beginAgent(task: TaskState, event: JournalEvent): Agent | undefined {
    const parentId = parentIdOf(task.id);
    if (parentId !== undefined && (task.ending || event.type !== "actor.moved")) return undefined;
    const parent = this.#agents.get(parentId ?? "");
    const delegation = parent?.task.reply?.calls.find(({ childId }) => childId === task.id);
    const span = this.#open((delegation && parent?.calls.get(delegation.call.id)) ?? parent?.span);
    const agent = { task, span, calls: new Map() };
    this.#firstSeq ??= span.seq;
    this.#agents.set(task.id, agent);
    return agent;
  }

  #note(agent: Agent, event: JournalEvent): void {
    const { task, calls } = agent;
    const mark = (span: OpenSpan | undefined, attributes: Attributes) =>
      span?.notes.push({ name: `troupe.${event.type}`, at: event.at, attributes });
    if ("tokens" in event && agent.request) {
      agent.request.usage = addUsage(agent.request.usage, { requests: 1, ...event.tokens, costUsd: event.costUsd });
    }
    // A read can begin before its reply is whole, so a call's first sign is its actor's.
    const callId = "callId" in event ? event.callId : undefined;
    if (callId && !calls.has(callId) && (event.type === "call.settled" || !callOf(task, callId)?.outcome)) {
      calls.set(callId, this.#open(agent.span));
    }

    switch (event.type) {
      case "request.sent":
        agent.request ??= { ...this.#open(agent.span), usage: NO_USAGE, content: this.#asked(task) };
        break;
      case "reply.received":
        this.#endReply(agent, event);
        break;
      case "request.answered":
        if (agent.request) agent.request.content = { "troupe.purpose": "summary" };
        this.#endRequest(agent, "stop", undefined, this.#options.summaryModel(task));
        break;
      case "request.failed":
        if (event.retryInMs === undefined)
          this.#endRequest(agent, "error", { ...event.failure, type: event.failure.kind });
        else mark(agent.request, { "error.type": event.failure.kind, "troupe.retry_in_ms": event.retryInMs });
        break;
      case "turn.prepared":
        // Only the early reads of a reply that broke off can be left.
        calls.clear();
        break;
      case "call.asked":
        mark(calls.get(event.callId), { "troupe.reason": event.ask.reason });
        break;
      case "call.decided":
        mark(calls.get(event.callId), { "troupe.decision": event.decision.type });
        break;
      case "call.settled":
        this.#endCall(agent, event.callId);
        break;
      case "review.decided":
        mark(agent.span, { "troupe.decision": event.decision.type });
        break;
      case "review.asked":
      case "history.condensed":
      case "merge.returned":
        mark(agent.span, {});
        break;
      case "task.ended":
        if (task.id !== this.#tree.rootId) this.#endAgent(agent, event.status, faultOf(event));
        break;
    }
  }

  #asked(task: TaskState): Attributes {
    return this.#options.withContent ? requestContent(this.#tree, task) : {};
  }

  #endReply(agent: Agent, reply: EventOf<"reply.received">): void {
    const reason = finishReasonOf(reply);
    if (this.#options.withContent) Object.assign(agent.request?.content ?? {}, replyContent(reply.blocks, reason));
    this.#endRequest(agent, reason);
  }

  #endRequest(agent: Agent, finishReason: string, fault?: Fault, model = agent.task.model): void {
    const { task, request } = agent;
    if (request) this.#end(request, chat(task, model, request.usage, finishReason), fault, request.content);
    agent.request = undefined;
  }

  #endCall({ task, calls }: Agent, callId: string, cutOff?: Fault): void {
    const [span, state] = [calls.get(callId), callOf(task, callId)];
    calls.delete(callId);
    if (!span || !state) return;
    const { outcome } = state;
    const fault = outcome && outcome.status !== "ok" ? { type: outcome.status, message: outcome.text } : cutOff;
    this.#end(span, executeTool(task, state), fault, this.#options.withContent ? callContent(state) : {});
  }

  #endAgent(agent: Agent, status: string, fault: Fault | undefined): void {
    const killed = fault === KILLED ? fault : undefined;
    this.#endRequest(agent, "error", killed ?? INTERRUPTED);
    for (const callId of agent.calls.keys()) this.#endCall(agent, callId, killed);
    this.#end(agent.span, invokeAgent(agent.task, status), fault);
    this.#agents.delete(agent.task.id);
  }

  #endRun(status: string, fault: Fault | undefined): void {
    for (const agent of this.#agents.values()) this.#endAgent(agent, status, fault);
  }

  #end(span: OpenSpan, { name, kind, attributes }: Description, fault?: Fault, content: Attributes = {}): void {
    const { rootId, lastEventAt: endedAt } = this.#tree;
    this.#ended.push({
      ...span,
      ...{ name, kind, endedAt },
      attributes: { ...attributes, ...content },
      // People choose ids, and use them again on other machines.
      traceKey: `${rootId} ${taskOf(this.#tree, rootId).createdAt}`,
      fault: fault && {
        type: fault.type,
        message: this.#options.withContent ? fault.message && firstChars(fault.message, MAX_MESSAGE_CHARS) : undefined,
      },
    });
  }
}

/** A run that waits for a person, or that a person stopped, has not gone wrong. */
const faultOf = ({ status, error }: EventOf<"run.ended" | "task.ended">): Fault | undefined =>
  status === "failed" || status === "over_budget" ? { type: status, message: error } : undefined;
