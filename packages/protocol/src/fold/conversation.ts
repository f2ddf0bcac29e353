import { type Block, type CallResult, callsOf, type Message, type Part, textOf } from "../conversation.ts";
import type { EventOf } from "../events.ts";
import { firstChars } from "../text.ts";
import { totalTokens } from "../usage.ts";
import type { CallState, TaskState } from "./state.ts";

/** Two replies back is enough to catch a model that alternates between two calls. */
const REMEMBERED_REPLIES = 2;
const TITLE_CHARS = 200;

export function queueMessage(task: TaskState, { text, images, commands }: EventOf<"message.queued">): void {
  task.title ||= firstChars(text.trim(), TITLE_CHARS);
  task.queued.push({ text, images, commands });
}

export function closeTurn(task: TaskState, { parts, messages }: EventOf<"turn.prepared">): void {
  const calls = task.reply?.calls ?? [];
  const message: Message = { role: "user", results: calls.map(resultOf), parts };
  if (messages === 0) message.automatic = true;
  task.messages.push(message);
  const said = task.queued.splice(0, messages);
  if (task.opening) task.followUps.push(...said.map(({ text }) => text));
  task.opening ??= message;
  // After a person has spoken, doing something again is no loop.
  task.earlierCalls = messages > 0 ? [] : [...task.earlierCalls, calls].slice(-REMEMBERED_REPLIES);
  task.reply = undefined;
}

function resultOf({ call, outcome }: CallState): CallResult {
  if (!outcome) throw new Error(`The journal closes a turn before call ${call.id} has a result.`);
  return { callId: call.id, text: outcome.text, images: outcome.images ?? [], isError: outcome.status !== "ok" };
}

export function receiveReply(task: TaskState, { blocks, stop, tokens }: EventOf<"reply.received">): void {
  const calls = callsOf(blocks);
  task.messages.push({ role: "assistant", blocks, author: { provider: task.model.provider, model: task.model.model } });
  task.reply = {
    text: textOf(blocks),
    stop,
    calls: calls.map((call) => ({ call })),
    lastChildId: task.childIds.at(-1),
  };
  for (const { id } of calls) task.callIds.add(id);
  if (totalTokens(tokens) > 0) task.measured = { tokens: totalTokens(tokens), messages: task.messages.length };
}

/** Gemini keeps the signature of its reasoning on a call. */
function withoutReasoning(block: Block): Block[] {
  if (block.type === "reasoning") return [];
  return [block.type === "call" ? { ...block, echo: undefined } : block];
}

export function dropReasoning(task: TaskState): void {
  task.messages = task.messages.map((message) =>
    message.role === "assistant" ? { ...message, blocks: message.blocks.flatMap(withoutReasoning) } : message,
  );
}

function withoutImages(message: Message, note: string): Message {
  if (message.role !== "user") return message;
  const parts = message.parts.map((part): Part => (part.type === "image" ? { type: "text", text: note } : part));
  const results = message.results.map((result) =>
    result.images.length > 0 ? { ...result, text: `${result.text}\n${note}`, images: [] } : result,
  );
  return { ...message, parts, results };
}

export function dropImages(task: TaskState, { note }: EventOf<"images.dropped">): void {
  task.messages = task.messages.map((message) => withoutImages(message, note));
  task.opening &&= withoutImages(task.opening, note);
}

export function condense(task: TaskState, { text, kept, summary }: EventOf<"history.condensed">): void {
  const opening = task.opening?.role === "user" ? task.opening.parts : [];
  const first: Message = { role: "user", results: [], parts: [...opening, { type: "text", text }] };
  task.messages = [first, ...task.messages.slice(task.messages.length - kept)];
  task.summary = summary ?? task.summary;
  task.measured = undefined;
  // What the model can no longer see, it may well read again.
  task.earlierCalls = [];
}
