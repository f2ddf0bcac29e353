import type { Call, Failure, Tokens } from "@troupe/protocol";
import { emit, setup } from "xstate";
import type { TaskRef } from "../effects.ts";
import type { BlockEvent, Reply } from "./read-blocks.ts";

export type ParserEvent =
  | { type: "call.ready"; call: Call }
  | { type: "reply.whole"; reply: Reply }
  | { type: "reply.failed"; failure: Failure; tokens: Tokens; costUsd?: number };

/** `summary` asks for a summary of the conversation instead of its next turn. */
export type Purpose = "turn" | "summary";

export interface ParserInput extends TaskRef {
  purpose: Purpose;
}

const transient = (message: string, tokens: Tokens): ParserEvent => ({
  type: "reply.failed",
  failure: { kind: "transient", message },
  tokens,
});

/**
 * One actor a request, which hears the events of `readBlocks`. It hands on each call as it ends, and then the whole
 * reply or the reason why there is none.
 */
export const streamParserMachine = setup({
  types: { context: {} as ParserInput, input: {} as ParserInput, events: {} as BlockEvent, emitted: {} as ParserEvent },
  guards: {
    // An empty turn is the model's mistake, and gets a reminder. A summary has no next turn in which to give one.
    isEmptySummary: ({ context, event }) =>
      context.purpose === "summary" &&
      event.type === "stream.finished" &&
      event.reply.stop === "stop" &&
      event.reply.blocks.every((block) => block.type === "reasoning" || (block.type === "text" && !block.text.trim())),
  },
}).createMachine({
  id: "stream-parser",
  context: ({ input }) => input,
  initial: "open",
  states: {
    open: {
      tags: "model",
      initial: "waiting",
      states: { waiting: {}, reasoning: {}, text: {}, toolCall: {} },
      on: {
        "reasoning.started": ".reasoning",
        "text.started": ".text",
        "call.started": ".toolCall",
        "call.ended": { actions: emit(({ event }) => ({ type: "call.ready", call: event.call })) },
        "stream.finished": [
          {
            guard: "isEmptySummary",
            target: "failed",
            actions: emit(({ event }) => transient("The summary was empty.", event.reply.tokens)),
          },
          { target: "finished", actions: emit(({ event }) => ({ type: "reply.whole", reply: event.reply })) },
        ],
        "stream.closed": {
          target: "failed",
          actions: emit(({ event }) => transient("The stream ended before the reply did.", event.tokens)),
        },
        "stream.stalled": {
          target: "failed",
          actions: emit(({ event }) => transient(`The model sent nothing for ${event.seconds} s.`, event.tokens)),
        },
        "stream.broke": {
          target: "failed",
          actions: emit(({ event }) => ({ ...event, type: "reply.failed" })),
        },
      },
    },
    finished: { type: "final" },
    failed: { type: "final" },
  },
});
