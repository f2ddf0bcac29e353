// The Agent Trajectory Interchange Format, as Harbor defines it. Its readers refuse unknown fields, so ours go in `extra`.
import {
  type Call,
  callsOf,
  type EventOf,
  type JournalEvent,
  type ModelChoice,
  type Part,
  type Summary,
  summarise,
  type Tokens,
  type TreeState,
  textOf,
} from "@troupe/protocol";
import type { Recording } from "./recording.ts";

interface Result {
  source_call_id?: string;
  content?: string;
  subagent_trajectory_ref?: { trajectory_id: string }[];
  extra?: object;
}

interface Step {
  timestamp: string;
  source: "system" | "user" | "agent";
  message: string;
  model_name?: string;
  reasoning_effort?: string;
  reasoning_content?: string;
  tool_calls?: { tool_call_id: string; function_name: string; arguments: object; extra?: object }[];
  observation?: { results: Result[] };
  metrics?: object;
  llm_call_count?: number;
  is_copied_context?: boolean;
  extra?: object;
}

/** A task as a trajectory, with those of its subtasks inside it. `version` is Troupe's. */
export function toAtif(recording: Recording, taskId: string, options: { held: boolean; version: string }): object {
  const tree = recording.head;

  function trajectoryOf({ id, mode, model, status, result, error, usage, children, createdAt }: Summary): object {
    const events = recording.eventsOf(id);
    const steps = new Steps(tree, events).all;
    // The format wants at least one step.
    if (steps.length === 0) steps.push({ timestamp: timeOf(createdAt), source: "system", message: "It never began." });
    const prefix = events.find((event) => event.type === "task.configured")?.prefix;
    const totals = Object.entries(metricsOf(usage, usage.costUsd)).map(([name, value]) => [`total_${name}`, value]);
    return {
      schema_version: "ATIF-v1.7",
      session_id: tree.rootId,
      trajectory_id: id,
      agent: { name: "troupe", version: options.version, model_name: model, tool_definitions: toolsOf(tree, prefix) },
      steps: steps.map((step, index) => ({ step_id: index + 1, ...step })),
      notes: "The totals of tokens and cost include subtasks, summaries and requests that failed.",
      final_metrics: { ...Object.fromEntries(totals), total_steps: steps.length },
      extra: { mode, status, result, error },
      subagent_trajectories: children.length > 0 ? children.map(trajectoryOf) : undefined,
    };
  }

  return trajectoryOf(summarise(tree, taskId, options));
}

const timeOf = (at: number): string => new Date(at).toISOString();

const toolsOf = ({ prefixes }: TreeState, prefix = "") =>
  prefixes.get(prefix)?.tools.map((spec) => ({ type: "function", function: spec }));

/** The format counts cached tokens among those of the prompt. */
const metricsOf = (tokens: Tokens, costUsd: number | null) => ({
  prompt_tokens: tokens.inputTokens + tokens.cacheReadTokens + tokens.cacheWriteTokens,
  completion_tokens: tokens.outputTokens,
  cached_tokens: tokens.cacheReadTokens,
  cost_usd: costUsd ?? undefined,
});

/** The format holds an image only as the path of another file. */
const contentOf = (parts: readonly Part[]): string =>
  parts.map((part) => (part.type === "text" ? part.text : `[An image (${part.mediaType}) is left out.]`)).join("\n");

/** As the model wrote it, which is what a reader would score or train on. */
const toolCallOf = ({ id, name, args, written, defect }: Call) => ({
  tool_call_id: id,
  function_name: written?.name ?? name,
  arguments: written?.args ?? args,
  extra: written || defect ? { ran_as: written && { name, args }, defect } : undefined,
});

/** One task's events as steps. */
class Steps {
  readonly all: Step[] = [];
  readonly #tree: TreeState;
  readonly #byCall = new Map<string, Step>();
  #model: ModelChoice | undefined;
  #hasPrefix = false;
  #at = 0;

  constructor(tree: TreeState, events: readonly JournalEvent[]) {
    this.#tree = tree;
    for (const event of events) {
      this.#at = event.at;
      this.#read(event);
    }
  }

  #read(event: JournalEvent): void {
    switch (event.type) {
      case "task.created":
      case "task.switched":
        this.#model = event.model ?? this.#model;
        break;
      case "task.configured":
        this.#configure(event.prefix);
        break;
      case "turn.prepared":
        this.#turn(event);
        break;
      case "reply.received":
        this.#reply(event);
        break;
      case "call.delegated":
        this.#answer(event.callId, { subagent_trajectory_ref: [{ trajectory_id: event.childId }] });
        break;
      case "call.settled": {
        const { text, images = [], status } = event.outcome;
        this.#answer(event.callId, { content: contentOf([{ type: "text", text }, ...images]), extra: { status } });
        break;
      }
      case "history.condensed": {
        const extra = { context_management: { type: "compaction", boundary: "replace" }, messages_kept: event.kept };
        this.#add({ source: "system", message: event.text, extra });
        break;
      }
      case "task.rewound":
        this.#add({ source: "system", message: "The user took the conversation back to an earlier point." });
        break;
      case "task.forked":
        for (const step of this.all) step.is_copied_context = true;
        break;
      case "workflow.started":
        this.#add({ source: "user", message: `Run the workflow ${event.source.name}.`, extra: { args: event.args } });
        break;
      case "step.started": {
        const { kind, ...args } = event.step;
        const tool_calls = [{ tool_call_id: event.callId, function_name: kind, arguments: args }];
        // A step of an earlier pass that goes on is the same call.
        if (!this.#byCall.has(event.callId)) this.#add({ source: "agent", message: "", tool_calls, llm_call_count: 0 });
        break;
      }
      case "step.ended":
        this.#answer(event.callId, { content: event.result.error ?? JSON.stringify(event.result.value) });
        break;
    }
  }

  #add(fields: Omit<Step, "timestamp">): void {
    const step = { timestamp: timeOf(this.#at), ...fields };
    this.all.push(step);
    for (const call of step.tool_calls ?? []) this.#byCall.set(call.tool_call_id, step);
  }

  #configure(prefix: string): void {
    const step = { source: "system", message: this.#tree.prefixes.get(prefix)?.system ?? "" } as const;
    // The first is journalled after the turn that it goes before.
    if (this.#hasPrefix) this.#add({ ...step, extra: { tool_definitions: toolsOf(this.#tree, prefix) } });
    else this.all.unshift({ timestamp: this.all[0]?.timestamp ?? timeOf(this.#at), ...step });
    this.#hasPrefix = true;
  }

  /** What Troupe adds to a reply's results belongs to that step, and is not the user's. */
  #turn({ parts, messages }: EventOf<"turn.prepared">): void {
    const content = contentOf(parts);
    const results = messages === 0 && this.all.at(-1)?.observation?.results;
    if (results) results.push({ content });
    else this.#add({ source: messages > 0 ? "user" : "system", message: content });
  }

  #reply({ blocks, tokens, costUsd }: EventOf<"reply.received">): void {
    const calls = callsOf(blocks).map(toolCallOf);
    const reasoning = blocks.flatMap((block) => (block.type === "reasoning" && block.text) || []);
    this.#add({
      source: "agent",
      model_name: this.#model?.model,
      reasoning_effort: this.#model?.reasoningEffort,
      message: textOf(blocks),
      reasoning_content: reasoning.join("\n") || undefined,
      tool_calls: calls.length > 0 ? calls : undefined,
      metrics: metricsOf(tokens, costUsd),
      llm_call_count: 1,
    });
  }

  /** A call has one result, which may be learnt in parts. Results stand in the order of their calls. */
  #answer(callId: string | undefined, fields: Result): void {
    const step = callId === undefined ? undefined : this.#byCall.get(callId);
    if (!step) return;
    const known = step.observation?.results ?? [];
    const results = (step.tool_calls ?? []).flatMap(({ tool_call_id: id }) => {
      const result = known.find(({ source_call_id }) => source_call_id === id);
      return id === callId ? { source_call_id: id, ...result, ...fields } : (result ?? []);
    });
    step.observation = { results: [...results, ...known.filter(({ source_call_id }) => source_call_id === undefined)] };
  }
}
