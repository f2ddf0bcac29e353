import { expect, it } from "vitest";
import { requestsOf } from "../src/index.ts";
import { momentAfter, replied, spent } from "./journal.ts";

const sent = { type: "request.sent" };
const prefix = (system) => [
  { type: "prefix.defined", hash: system, system, tools: [] },
  { type: "task.configured", prefix: system },
];
const said = (text) => ({ type: "turn.prepared", parts: [{ type: "text", text }], messages: 0 });
const answered = replied({ type: "reasoning", text: "Hmm" }, { type: "text", text: "Yes" });

/** The requests of a task that had one turn, and then these events. */
const requestsAfter = (...drafts) => [
  ...requestsOf(
    momentAfter(said("One"), prefix("Be brief"), sent, answered, said("Two"), ...drafts).recording,
    "t",
  ).values(),
];

it("shows what each request held and how it was answered, and that a turn or a retry extends the last", () => {
  const requests = requestsAfter(sent, sent);
  expect(requests[0]).toMatchObject({ request: { system: "Be brief", messages: [{}] }, answer: { stop: "stop" } });
  expect(requests.map(({ kept, divergence }) => [kept, divergence])).toEqual([
    [undefined, undefined],
    [1, undefined],
    [3, undefined],
  ]);
});

it.each([
  [prefix("Be bold"), { place: "system", cause: "task.configured", was: "Be brief", is: "Be bold" }],
  [
    { type: "task.switched", model: { provider: "p", model: "n" } },
    { place: "model", was: "p/m", is: "p/n" },
  ],
  [{ type: "reasoning.dropped" }, { place: 1, cause: "reasoning.dropped", was: expect.stringContaining("Hmm") }],
  [
    { type: "history.condensed", text: "SUM", kept: 2 },
    { place: 0, is: expect.stringContaining("SUM") },
  ],
])("finds where a request stops extending the last after %j", (events, divergence) => {
  const requests = requestsAfter(sent, events, sent, sent);
  expect(requests.map((request) => request.divergence)).toMatchObject([undefined, undefined, divergence, undefined]);
});

it("leaves a request for a summary out of the comparison", () => {
  const summary = { of: 1, model: { provider: "p", model: "small" } };
  const [, forSummary, next] = requestsAfter({ ...sent, summary }, { type: "request.answered", ...spent }, sent);
  expect(forSummary).toMatchObject({ forSummary: true, request: { model: summary.model, messages: [{}] } });
  expect([forSummary.divergence, next.divergence, next.kept]).toEqual([undefined, undefined, 1]);
});
