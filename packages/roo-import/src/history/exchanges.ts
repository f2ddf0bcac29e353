import { type Block, type Part, textOf } from "@troupe/protocol";
import type { Result, RooMessage } from "./messages.ts";

/** A reply and the user turn after it. A task's first exchange has no reply, and its last may have no answer. */
export interface Exchange {
  at: number;
  reply: Block[];
  answer: (Part | Result)[];
  /** Set on the last exchange that Roo Code had condensed away: what stands for it and all before it. */
  standIn?: { text: string; summarised: boolean };
}

const SUMMARISED = "Older turns were replaced by this summary:";
const HIDDEN = "Older turns are hidden, to fit the context window.";

export const flattened = (items: readonly (Block | Part | Result)[]): string =>
  textOf(items.flatMap((item) => (item.type === "result" ? item.parts : item)));

/** Every turn, hidden or not, with runs of one role merged so that replies and answers alternate. */
export function exchangesOf(messages: readonly RooMessage[], fallbackTime: number): Exchange[] {
  const cut = cutOf(messages);
  let current: Exchange = { at: messages[0]?.ts || fallbackTime, reply: [], answer: [] };
  const exchanges = [current];
  for (const [index, message] of messages.entries()) {
    const isMarker = message.isSummary || message.isTruncationMarker;
    if (message.role === "user" && !isMarker) {
      current.answer.push(...message.content);
      // The answer that follows the cut goes with its hidden reply, though the model still saw it.
      if (current.standIn) current.standIn.text += `\n\n${flattened(message.content)}`;
    } else if (message.role === "assistant" && !isMarker && message.content.some(({ type }) => type !== "reasoning")) {
      if (current.answer.length > 0 || current.standIn || exchanges.length === 1) {
        current = { at: message.ts || current.at, reply: [], answer: [] };
        exchanges.push(current);
      }
      current.reply.push(...message.content);
    }
    if (index === cut?.index) current.standIn = cut.standIn;
  }
  return exchanges;
}

/** The last message that the model no longer saw. A mark that names no summary or marker is left from a rewind. */
function cutOf(messages: readonly RooMessage[]) {
  const ids = new Set(
    messages.flatMap((one) => (one.isSummary && one.condenseId) || (one.isTruncationMarker && one.truncationId) || []),
  );
  const index = messages.findLastIndex(
    (one) => one.isSummary || ids.has(one.condenseParent ?? "") || ids.has(one.truncationParent ?? ""),
  );
  if (index < 0) return undefined;
  const summary = messages.findLast(({ isSummary }) => isSummary);
  const texts = [
    ...(summary ? [SUMMARISED, flattened(summary.content)] : []),
    ...(summary === messages[index] ? [] : [HIDDEN]),
  ];
  return { index, standIn: { text: texts.join("\n"), summarised: summary !== undefined } };
}
