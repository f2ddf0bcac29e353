import {
  type Block,
  type Call,
  callsOf,
  childId,
  type EventDraft,
  IMPORTED_MODEL,
  NO_TOKENS,
  type Outcome,
  type Part,
  type PastEvent,
  textOf,
} from "@troupe/protocol";
import { type Exchange, flattened } from "./exchanges.ts";
import type { Result } from "./messages.ts";
import { isCompletion, type RooTask, wordsIn } from "./task.ts";

type OwnDraft<Draft = EventDraft> = Draft extends unknown ? Omit<Draft, "taskId"> : never;

const UNKNOWN: Outcome = {
  status: "interrupted",
  text: "The task stopped before this call had a result, so its outcome is unknown. Check before you repeat it.",
};

/** A task and all below it, as if Troupe had run them. */
export function eventsOf(root: RooTask, rootId: string, workspace: string): PastEvent[] {
  const events: PastEvent[] = [];
  const converter = new Converter(root, rootId, workspace, events);
  converter.create();
  converter.convert({ mayGoOn: true });
  return events;
}

/** Turns one task into events. A child's go where its parent delegated to it. */
class Converter {
  readonly #task: RooTask;
  readonly #id: string;
  readonly #workspace: string;
  readonly #events: PastEvent[];
  readonly #unconverted: Set<RooTask>;
  readonly #callIds = new Set<string>();
  #at: number;

  constructor(task: RooTask, id: string, workspace: string, events: PastEvent[]) {
    this.#task = task;
    this.#id = id;
    this.#workspace = workspace;
    this.#events = events;
    this.#unconverted = new Set(task.children);
    this.#at = task.exchanges[0]?.at ?? task.entry.ts;
  }

  create(): void {
    const { mode, todos } = this.#task;
    this.#emit({ type: "task.created", mode, model: IMPORTED_MODEL, workspace: this.#workspace, todos });
  }

  /** `mayGoOn`: a resume would continue this task, if it has not completed. */
  convert({ mayGoOn }: { mayGoOn: boolean }): void {
    const { exchanges, prompt, result, tokens, costUsd, entry } = this.#task;
    for (const [index, exchange] of exchanges.entries()) {
      this.#at = exchange.at;
      const isLast = index === exchanges.length - 1 && !exchange.standIn;
      if (index === 0)
        this.#closeTurn(partsOf(exchange.answer, `<user_message>\n${prompt}\n</user_message>`), [prompt]);
      else this.#exchange(exchange, { isLast, mayGoOn: mayGoOn && result === undefined });
      if (exchange.standIn) this.#emit({ type: "history.condensed", ...exchange.standIn, kept: 0 });
    }
    for (const child of this.#unconverted) this.#adopt(child).convert({ mayGoOn: false });
    this.#at = Math.max(this.#at, entry.ts);
    this.#emit({ type: "request.answered", tokens, costUsd });
    if (result !== undefined) this.#emit({ type: "task.ended", status: "completed", result });
    else if (!mayGoOn) this.#emit({ type: "task.ended", status: "interrupted" });
  }

  #exchange({ reply, answer }: Exchange, { isLast, mayGoOn }: { isLast: boolean; mayGoOn: boolean }): void {
    const blocks = reply.map(
      (block): Block => (block.type === "call" ? { ...block, id: this.#fresh(block.id) } : block),
    );
    this.#emit({ type: "request.sent" });
    this.#emit({ type: "reply.received", blocks, stop: "stop", tokens: NO_TOKENS, costUsd: 0 });

    const { pairs, rest } = paired(callsOf(reply), answer);
    const completes = isLast && this.#task.result !== undefined;
    // Without an answer the turn stays open, for the runtime to close with the user's next message.
    const staysOpen = completes || (isLast && rest.length === 0);
    const words = rest.map((item) => flattened([item]));
    for (const [index, call] of callsOf(blocks).entries()) {
      const result = pairs[index];
      if (result && isCompletion(call)) words.unshift(flattened([result]));
      if (this.#delegate(call, result, staysOpen && mayGoOn)) continue;
      const accepted: Outcome | undefined = isCompletion(call) ? { status: "ok", text: "" } : undefined;
      this.#emit({
        type: "call.settled",
        callId: call.id,
        outcome: result ? outcomeOf(result) : (accepted ?? UNKNOWN),
      });
    }
    const said = words.flatMap((text) => (!text.startsWith("<environment_details>") && wordsIn(text)) || []);
    if (staysOpen) return;
    this.#closeTurn(partsOf(rest, pairs.length > 0 ? undefined : "Go on."), said);
  }

  /** Converts the call's child, if it had one. Returns whether the call still waits for it. */
  #delegate({ id: callId, name, args }: Call, result: Result | undefined, mayWait: boolean): boolean {
    if (name !== "new_task") return false;
    const [unconverted, answer] = [[...this.#unconverted], flattened(result ? [result] : [])];
    const child =
      unconverted.find(({ entry }) => answer.includes(entry.id)) ??
      unconverted.find(({ prompt }) => prompt.trim() === String(args.message).trim());
    if (!child || (result && result.status !== "ok")) return false;
    const waits = mayWait && !result;
    const converter = this.#adopt(child);
    this.#emit({ type: "call.delegated", key: callId, callId, childId: converter.#id });
    converter.convert({ mayGoOn: waits });
    return waits;
  }

  #adopt(child: RooTask): Converter {
    this.#unconverted.delete(child);
    const id = childId(this.#id, this.#task.children.length - this.#unconverted.size);
    const converter = new Converter(child, id, this.#workspace, this.#events);
    converter.create();
    return converter;
  }

  #closeTurn(parts: Part[], said: readonly string[]): void {
    for (const text of said) this.#emit({ type: "message.queued", text });
    this.#emit({ type: "turn.prepared", parts, messages: said.length });
  }

  #fresh(id: string): string {
    let fresh = id || "call";
    for (let ordinal = this.#callIds.size; this.#callIds.has(fresh); ordinal++) fresh = `${id}_${ordinal}`;
    this.#callIds.add(fresh);
    return fresh;
  }

  #emit(draft: OwnDraft): void {
    this.#events.push({ ...draft, taskId: this.#id, at: this.#at });
  }
}

/** Each call's result, in call order, and what else the answer holds. */
function paired(calls: readonly Call[], answer: Exchange["answer"]) {
  const rest = new Set(answer);
  const results = answer.filter((item) => item.type === "result");
  const pairs = calls.map(({ id }) => results.find((result) => result.callId === id && rest.delete(result)));
  return { pairs, rest: [...rest] };
}

/** A result that answers no call would be refused as one, so it is kept as plain content. */
function partsOf(items: Exchange["answer"], ifEmpty: string | undefined): Part[] {
  const parts = items.flatMap((item) => (item.type === "result" ? item.parts : item));
  return parts.length === 0 && ifEmpty ? [{ type: "text", text: ifEmpty }] : parts;
}

function outcomeOf({ parts, status }: Result): Outcome {
  const images = parts.filter((part) => part.type === "image");
  return { status, text: textOf(parts), ...(images.length > 0 && { images }) };
}
