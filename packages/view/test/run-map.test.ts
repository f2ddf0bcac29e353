import { expect, it } from "vitest";
import { evidenceAt, isCrowded, mapOf, nodesIn } from "../src/index.ts";
import { created, momentAfter, moved, replied, spent } from "./journal.ts";

const of = (n, ...drafts) => drafts.flat().map((draft) => ({ ...draft, taskId: `t.${n}` }));
const ended = (status, more = {}) => ({ type: "task.ended", status, ...more });
const worked = { type: "copy.saved", head: "work" };
const landed = [
  { type: "move.planned", move: { kind: "land", from: "base", to: "work", head: "work" } },
  { type: "move.ended", applied: true },
];
const delivery = (tag) => [moved(["delivering"]), moved([tag], { machine: "delivery" })];

/** One reply of the root starts these children, each in a copy. */
const spawned = (...numbers) => [
  [replied(...numbers.map((n) => ({ type: "call", id: `c${n}`, name: "new_task", args: {} })))],
  ...numbers.map((n) => [
    ...of(n, created(`Job ${n}`)),
    { type: "call.delegated", key: `c${n}`, callId: `c${n}`, childId: `t.${n}`, base: "base" },
  ]),
];
const agentsIn = (moment) => nodesIn(mapOf(moment));

it("tells who is waited for, and what became of each agent's work", () => {
  const moment = momentAfter(
    spawned(1, 2, 3, 4, 5, 6, 7),
    of(1, worked, { type: "merge.returned", text: "Conflict" }, landed, ended("completed")),
    of(2, { type: "delivery.planned", hold: true }, worked, ended("completed")),
    of(3, worked, { type: "merge.returned", text: "Conflict" }),
    of(4, worked, ended("cancelled")),
    of(5, worked, ended("failed", { cause: "gave_up", error: "No way" })),
    of(6, delivery("slot"), moved(["verify"], { machine: "delivery" })),
    of(7, delivery("slot")),
  );
  expect(agentsIn(moment).slice(1)).toMatchObject([
    { work: "merged", returns: 1, awaited: false },
    { work: "held", trouble: { kind: "held", next: "changes" } },
    { work: "sentBack", awaited: true },
    { work: "discarded", trouble: undefined },
    { work: "unmerged", trouble: { kind: "gave_up", detail: "No way", next: "retry" } },
    { work: undefined, awaited: true, doing: { reason: "verify" } },
    { behind: "t.6", doing: { reason: "mergeSlot" } },
  ]);
});

it("groups children by the reply that started them, and keeps a long or wide run small", () => {
  const shapeOf = (...rounds) =>
    mapOf(momentAfter(...rounds.map((round) => spawned(...round)))).groups.map((group) => [
      group.kind,
      group.stages.flat().length,
      isCrowded(group, rounds.flat().length),
    ]);
  expect(shapeOf([1], [2], [3, 4])).toEqual([
    ["inTurn", 2, false],
    ["together", 2, false],
  ]);
  expect(shapeOf(Array.from({ length: 200 }, (_, n) => n + 1))).toEqual([["together", 200, true]]);
  expect(shapeOf(...Array.from({ length: 50 }, (_, n) => [2 * n + 1, 2 * n + 2]))).toEqual([
    ["earlier", 96, true],
    ["together", 2, false],
    ["together", 2, false],
  ]);
});

const failure = (kind, more = {}) => ({ type: "request.failed", failure: { kind, message: "No", ...more }, ...spent });
const runEnded = (status, error?) => ({ type: "run.ended", status, error });
const failedCheck = { type: "command.ended", name: "check", exit: 1, output: "" };

it.each([
  [
    { kind: "key", keyVariable: "K", next: "resume" },
    failure("outage", { keyVariable: "K" }),
    runEnded("failed", "No"),
  ],
  [{ kind: "outage", detail: "No", next: "resume" }, failure("outage"), runEnded("failed", "No")],
  [{ kind: "outage", next: "request" }, failure("outage"), moved(["paused"])],
  [{ kind: "broke", detail: "Disk full" }, failure("transient"), runEnded("failed", "Disk full")],
  [{ kind: "budget", next: "raise" }, [], runEnded("over_budget")],
  [{ kind: "stopped", next: "resume" }, [], runEnded("interrupted")],
  [{ kind: "retry", detail: "No" }, failure("transient"), moved(["retry"])],
  [{ kind: "refused", next: "request" }, failure("refused"), ended("failed")],
  [{ kind: "check", next: "resume" }, failedCheck, ended("failed")],
  [{ kind: "slow" }, moved(["model"]), { type: "inbox.read", through: 0, after: 600_000 }],
])("explains %j", (trouble, ...drafts) => {
  expect(mapOf(momentAfter(...drafts)).trouble).toMatchObject(trouble);
});

it("gives a run's trouble to its root, and only mentions it to the others that it holds up", () => {
  const moment = momentAfter(
    spawned(1, 2),
    of(1, failure("outage")),
    of(2, ended("completed")),
    runEnded("failed", "No"),
  );
  expect(agentsIn(moment).map(({ trouble }) => trouble?.shared)).toEqual([false, true, undefined]);
});

it("backs a move with what the journal says of that time, and of no other", () => {
  const request = [{ type: "request.sent" }, moved(["model"])];
  const { recording } = momentAfter(request, failure("transient"), moved([]), moved(["retry"]), request);
  const moves = recording.events.filter(({ type }) => type === "actor.moved");
  expect(moves.map(({ seq }) => evidenceAt(recording, seq))).toEqual([undefined, "No", "No", undefined]);
});
