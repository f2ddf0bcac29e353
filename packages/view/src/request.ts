import { applyEvent, type EventOf, foldTree, type JournalEvent, type ModelRequest, taskOf } from "@troupe/protocol";
import type { Recording } from "./recording.ts";

/** The events after which a request need not extend the last. */
const CAUSES = ["history.condensed", "task.rewound", "reasoning.dropped", "images.dropped", "task.configured"] as const;

const EXCERPT_CHARS = { before: 30, after: 80 };

/** The first place where a request is not the one before it, from which on a provider's cache is of no use. */
export interface Divergence {
  /** A number counts the messages from 0. */
  place: "model" | "tools" | "system" | number;
  cause?: (typeof CAUSES)[number];
  /** The text around that place in both. */
  was: string;
  is: string;
}

/** How a request stands to the task's turn before it. The first has neither field, and nor has one for a summary. */
export interface Continuity {
  /** How many of its messages the last one had too. */
  kept?: number;
  divergence?: Divergence;
}

export interface SentRequest extends Continuity {
  request: ModelRequest;
  /** A request for a summary held these messages, and then the instruction. */
  forSummary: boolean;
  /** What came of it, if that is known by now. */
  answer?: EventOf<"reply.received" | "request.failed" | "request.answered">;
}

function excerpts(earlier: unknown, later: unknown): Pick<Divergence, "was" | "is"> | undefined {
  if (earlier === later) return undefined;
  const [was = "", is = ""] = [earlier, later].map((part) => (typeof part === "string" ? part : JSON.stringify(part)));
  if (was === is) return undefined;
  let at = 0;
  while (was[at] === is[at]) at++;
  const [from, to] = [Math.max(at - EXCERPT_CHARS.before, 0), at + EXCERPT_CHARS.after];
  const around = (text: string) => `${from > 0 ? "…" : ""}${text.slice(from, to)}${to < text.length ? "…" : ""}`;
  return { was: around(was), is: around(is) };
}

/** Compares the parts in the order in which providers cache them. */
function continuityOf(last: ModelRequest, next: ModelRequest, cause: Divergence["cause"]): Continuity {
  const nameOf = ({ model }: ModelRequest) => `${model.provider}/${model.model}`;
  const heads = [
    ["model", nameOf(last), nameOf(next)],
    ["tools", last.tools, next.tools],
    ["system", last.system, next.system],
  ] as const;
  for (const [place, was, is] of heads) {
    const differs = excerpts(was, is);
    if (differs) return { kept: 0, divergence: { place, ...(place !== "model" && { cause }), ...differs } };
  }
  for (const [place, message] of last.messages.entries()) {
    const differs = excerpts(message, next.messages[place]);
    if (differs) return { kept: place, divergence: { place, cause, ...differs } };
  }
  return { kept: last.messages.length };
}

const answerIn = (events: readonly JournalEvent[], from: number): SentRequest["answer"] => {
  for (let at = from + 1; at < events.length && events[at]?.type !== "request.sent"; at++) {
    const event = events[at];
    if (event && "tokens" in event) return event;
  }
  return undefined;
};

/** What the model was given by each `request.sent` event of a task, by sequence number. */
export function requestsOf(recording: Recording, taskId: string): Map<number, SentRequest> {
  const own = recording.eventsOf(taskId);
  const tree = foldTree(recording.rootId, []);
  const requests = new Map<number, SentRequest>();
  let last: ModelRequest | undefined;
  let cause: Divergence["cause"];
  for (const [index, event] of own.entries()) {
    cause = CAUSES.find((type) => type === event.type) ?? cause;
    if (event.type !== "request.sent") continue;
    for (const earlier of recording.events.slice(tree.seq, event.seq)) applyEvent(tree, earlier);
    const { model, messages, prefix: cacheKey = "" } = taskOf(tree, taskId);
    const { system = "", tools = [] } = tree.prefixes.get(cacheKey) ?? {};
    const { summary } = event;
    const request = {
      model: summary?.model ?? model,
      system,
      tools,
      messages: messages.slice(0, summary?.of),
      cacheKey,
    };
    const answer = answerIn(own, index);
    // Format 1 tells a summary only by its answer.
    const forSummary = summary !== undefined || answer?.type === "request.answered";
    requests.set(event.seq, {
      request,
      forSummary,
      answer,
      ...(last && !forSummary && continuityOf(last, request, cause)),
    });
    if (!forSummary) [last, cause] = [request, undefined];
  }
  return requests;
}
