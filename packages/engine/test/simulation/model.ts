import assert from "node:assert/strict";
import { callsOf, textOf } from "@troupe/protocol";
import { Observable } from "rxjs";

const TOOLS = ["read", "read", "write", "command", "command", "ask", "new_task", "new_task", "unknown"];
const FAILURES = [
  "transient",
  "transient",
  "rate_limited",
  "outage",
  "context_overflow",
  "stale_reasoning",
  "refused_image",
  "refused",
];

/** The rules that every provider has. */
function assertAcceptable({ messages }) {
  assert.equal(messages[0].role, "user");
  assert.equal(messages.at(-1).role, "user");
  const ids = messages.flatMap(({ blocks = [] }) => callsOf(blocks).map(({ id }) => id));
  assert.equal(new Set(ids).size, ids.length, "call ids are unique");
  for (const [index, message] of messages.entries()) {
    const asked = callsOf(messages[index - 1]?.blocks ?? []).map(({ id }) => id);
    assert.deepEqual(
      (message.results ?? []).map(({ callId }) => callId),
      asked,
      "results answer the calls before them",
    );
    assert.ok((message.blocks ?? [...message.results, ...message.parts]).length > 0, "no message is empty");
  }
}

function replyTo({ messages }, world) {
  const { dice } = world;
  if (textOf(messages.at(-1).parts).includes("<condense_request>")) return [{ type: "text", text: "A summary." }];
  if (dice.chance(0.05)) return [{ type: "text", text: "Hm." }];
  const depth = Number(/depth (\d+)/.exec(textOf(messages[0].parts))[1]);
  const names = Array.from({ length: world.calm ? 0 : dice.below(5) }, () => dice.pick(TOOLS));
  if (names.length === 0 || dice.chance(0.3)) names.splice(dice.below(names.length + 1), 0, "attempt_completion");
  return names.map((name) => {
    const mark = `m${world.marks++}`;
    const subtask = { again: dice.chance(0.4), which: dice.below(2), hold: dice.chance(0.3), accept: dice.chance(0.6) };
    const json = JSON.stringify({ mark, depth: depth + 1, ...subtask });
    const id = dice.chance(0.1) ? "same" : mark;
    return { type: "tool_call", id, name, arguments: dice.chance(0.03) ? json.slice(0, -3) : json };
  });
}

/** A model that calls tools at random, over a connection that fails in every way. Once calm, it only completes. */
export const simulatedProvider = (world, process) => ({
  stream: (request) =>
    new Observable((subscriber) => {
      const { dice } = world;
      if (!process.alive) return;
      world.check(() => assertAcceptable(request));
      world.requests++;
      world.check(() => assert.ok(++process.inFlight <= world.options.maxParallel, "requests in flight are limited"));

      const chunks = [
        { type: "reasoning", text: "Think.", echo: { signature: "S" } },
        ...replyTo(request, world),
        {
          type: "usage",
          tokens: {
            inputTokens: dice.chance(0.05) ? 120_000 : 100,
            outputTokens: 1,
            cacheReadTokens: 0,
            cacheWriteTokens: 0,
          },
        },
        { type: "finish", reason: "stop" },
      ];
      const fault = !world.calm && dice.chance(0.15) && dice.pick(["fail", "fail", "end", "stall"]);
      if (fault) chunks.length = dice.below(chunks.length);
      if (fault === "fail") chunks.push({ type: "failure", failure: { kind: dice.pick(FAILURES), message: "No." } });
      void (async () => {
        for (const chunk of chunks) await process.after(dice.below(40), () => subscriber.next(chunk));
        if (fault !== "stall") subscriber.complete();
      })();
      return () => process.inFlight--;
    }),
});
