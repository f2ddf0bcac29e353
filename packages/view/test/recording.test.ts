import { foldTree, NO_TOKENS, summarise, taskOf } from "@troupe/protocol";
import { seeded } from "@troupe/testkit";
import fc from "fast-check";
import { expect, it } from "vitest";
import { criticalPath, doingOf, packCalls, Recording, toMarkdown } from "../src/index.ts";
import { created, journal, moved } from "./journal.ts";

const HOUR = 3_600_000;
const MARKUP = "```\n<img src=x> ![a](http://example.test/a.png)";

const executor = (callId, tag) => moved([tag], { machine: "tool-executor", callId });
const call = (id) => ({ type: "call", id, name: "execute_command", args: { command: `make ${id}` } });
const settled = (callId) => ({ type: "call.settled", callId, outcome: { status: "ok", text: MARKUP } });

const EVENTS = journal(
  { type: "run.started", budget: {} },
  created(MARKUP),
  { type: "turn.prepared", parts: [{ type: "text", text: "Hello" }], messages: 1 },
  { type: "prefix.defined", hash: "h", system: "SYSTEM", tools: [] },
  { type: "task.configured", prefix: "h" },
  { type: "request.sent" },
  moved(["model"]),
  {
    type: "reply.received",
    after: 60_000,
    blocks: [{ type: "text", text: MARKUP }, call("a"), call("b")],
    stop: "stop",
    tokens: NO_TOKENS,
    costUsd: 0,
  },
  { type: "call.asked", callId: "a", ask: { reason: "approval", why: "Because." } },
  moved(["calls", "person"]),
  { type: "call.decided", after: HOUR, callId: "a", decision: { type: "approve" } },
  moved(["calls", "tool"]),
  executor("a", "tool"),
  executor("b", "slot"),
  settled("a"),
  executor("a", "done"),
  // It was killed here.
  { type: "run.started", after: 24 * HOUR, budget: {} },
  settled("b"),
  { type: "task.ended", status: "completed", result: MARKUP },
);
const seqOf = (type) => EVENTS.find((event) => event.type === type).seq;

it("shows any moment as a fresh fold would, in whatever order it is asked", () => {
  const recording = new Recording("t", EVENTS);
  const asked = fc.property(fc.integer({ min: 2, max: EVENTS.length }), (seq) => {
    const upTo = EVENTS.slice(0, seq);
    expect(recording.treeAt(seq)).toEqual(foldTree("t", upTo));
    expect(recording.transcriptAt("t", seq)).toEqual(new Recording("t", upTo).transcriptAt("t", seq));
  });
  fc.assert(asked, seeded(1, 100));
});

it("drops an event that it has, and refuses a gap", () => {
  const recording = new Recording("t", [...EVENTS.slice(0, 5), ...EVENTS.slice(2, 8)]);
  expect(recording.events).toEqual(EVENTS.slice(0, 8));
  expect(() => recording.add(EVENTS[9])).toThrow("Event 9 of t is missing.");
});

it("joins deltas into drafts, which give way to the stored reply", () => {
  const replied = seqOf("reply.received");
  const recording = new Recording("t", EVENTS.slice(0, replied - 1));
  const args = (index, text) => ({ type: "arguments.delta", index, name: "edit", text });
  const deltas = [
    { type: "text.delta", text: "A" },
    { type: "text.delta", text: "B" },
    args(0, "{"),
    args(0, "}"),
    args(1, "{"),
  ];
  for (const delta of deltas) recording.add({ taskId: "t", ...delta });
  expect(recording.transcriptAt("t", replied).drafts.map(({ text }) => text)).toEqual(["AB", "{}", "{"]);
  recording.add(EVENTS[replied - 1]);
  expect(recording.transcriptAt("t", replied).drafts).toEqual([]);
});

it("counts a slow model in full, but not a long wait for a person, nor the time between runs", () => {
  const { lanes } = new Recording("t", EVENTS);
  const intervals = lanes.intervals.get("t");
  expect(
    intervals.filter(({ move }) => move.machine === "task").map(({ activity, from, to }) => [activity, to - from]),
  ).toEqual([
    ["model", 60_020],
    ["person", 2010],
    ["tool", 40],
  ]);
  expect(packCalls(intervals).map((row) => row[0].move.callId)).toEqual(["a", "b"]);
});

it("tells why a task waits", () => {
  const recording = new Recording("t", EVENTS);
  const reasonAt = (seq) => {
    const { reason, call } = doingOf(recording, taskOf(recording.treeAt(seq), "t"), seq);
    return [reason, call?.id].join(" ").trim();
  };
  expect([8, 11, 15, 17].map(reasonAt)).toEqual(["model", "approval a", "tool a", "toolSlot b"]);
});

it("tells how far a delivery is, and shows the user's commands, also one that a crash cut off", () => {
  const delivery = (tag) => moved([tag], { machine: "delivery" });
  const started = (name) => ({ type: "command.started", name, command: `make ${name}` });
  const steps = [
    [started("setup"), "setup"],
    [{ type: "run.started", budget: {} }, "working"],
    [moved(["delivering"]), "merging"],
    [delivery("slot"), "mergeSlot"],
    [delivery("verify"), "verify"],
    [started("verify"), "verify"],
    [{ type: "command.ended", name: "verify", exit: 2, output: "No." }, "verify"],
    [moved(["slot"]), "slot"],
  ];
  const recording = new Recording("t", journal(created("x"), ...steps.map(([event]) => event)));
  const reasons = steps.map((_, at) => doingOf(recording, taskOf(recording.head, "t"), at + 3).reason);
  expect(reasons).toEqual(steps.map(([, reason]) => reason));
  const markdown = toMarkdown(recording, "t", { held: false });
  expect(markdown).toContain("**setup** make setup (interrupted)");
  expect(markdown).toContain("**verify** make verify (error)\n\n```text\nExit code 2.\nNo.");
});

it("finds the children that the tree had to wait for", () => {
  const of = (taskId, drafts) => [drafts].flat().map((draft) => ({ ...draft, taskId }));
  const ended = (taskId) => of(taskId, { type: "task.ended", status: "completed" });
  const begun = (taskId) => of(taskId, created(taskId));
  const events = journal(
    begun("t"),
    begun("t.1"),
    ended("t.1"),
    begun("t.2"),
    begun("t.3"),
    ended("t.3"),
    ended("t.2"),
  );
  expect(criticalPath(summarise(foldTree("t", events), "t", { held: false }))).toEqual(["t", "t.2", "t.1"]);
});

it("lets no text become markup in Markdown", () => {
  const markdown = toMarkdown(new Recording("t", EVENTS), "t", { held: false });
  expect(markdown).toContain(`\`\`\`\`text\n${MARKUP}\n\`\`\`\``);
  expect(markdown.replace(/^````\w+\n.*?\n````$/gms, "").replace(/\\./g, "")).not.toMatch(/[<[`]|:\/\//);
});
