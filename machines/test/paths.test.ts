import { expect, it } from "vitest";
import { assign } from "xstate";
import { deliveryMachine } from "../src/delivery/machine.ts";
import { streamParserMachine } from "../src/stream-parser/machine.ts";
import { taskMachine } from "../src/task/machine.ts";
import { withProgress } from "../src/task/setup.ts";
import { toolExecutorMachine } from "../src/tool-executor/machine.ts";
import { workflowMachine } from "../src/workflow/machine.ts";
import { done, walk } from "./paths.ts";

const call = { type: "call", id: "c", name: "tool", args: {} };
const outcome = { status: "ok", text: "" };
const broken = (actor) => ({ type: `xstate.error.actor.${actor}`, error: "broken" });
const typesOf = ({ steps }) => steps.map(({ event }) => event.type);

it("reaches all of the stream parser", () => {
  const plain = [
    "reasoning.started",
    "text.started",
    "call.started",
    "call.ended",
    "stream.closed",
    "stream.stalled",
    "stream.broke",
  ];
  const finished = (blocks) => ({ type: "stream.finished", reply: { stop: "stop", blocks } });
  const paths = walk(streamParserMachine, {
    inputs: [{ taskId: "t", purpose: "summary" }],
    events: () => [...plain.map((type) => ({ type })), finished([]), finished([call])],
  });
  expect(typesOf(paths.find(({ state }) => state.matches("finished"))).at(-1)).toBe("stream.finished");
});

it("reaches all of the tool executor, which runs no change without its intent and its approval", () => {
  const approval = { reason: "approval", why: "" };
  const plans = [
    { step: "run" },
    { step: "run", approval },
    { step: "refuse", outcome },
    { step: "delegate" },
    { step: "delegate", approval },
    { step: "complete" },
  ];
  const paths = walk(toolExecutorMachine, {
    inputs: [["read"], ["change"], ["change", "started"], ["subtask", "delegated"]].map(([kind, progress]) => ({
      taskId: "t",
      call,
      kind,
      progress,
    })),
    events: () => [
      ...plans.map((plan) => done("plan", plan)),
      ...["recover", "declareIntent", "openChild", "childOutcome"].flatMap((step) => [done(step), done(step, outcome)]),
      ...[done("ask"), done("run", outcome), done("child"), done("settle"), broken("run")],
      ...[{ type: "stop" }, { type: "approved" }, { type: "answered", outcome }, { type: "slot.granted" }],
    ],
  });

  const changing = paths.filter(({ state }) => state.matches("executing.running") && state.context.kind === "change");
  expect(changing.length).toBeGreaterThan(0);
  for (const path of changing) {
    expect(typesOf(path)).toContain("xstate.done.actor.declareIntent");
    expect(typesOf(path).includes("approved")).toBe(path.state.context.plan.approval !== undefined);
  }
});

it("reaches all of the task, which never ends while a call of its runs", () => {
  const usual = { ended: false, openCalls: [], hasMessage: false };
  const progresses = [
    usual,
    { ...usual, ended: true },
    { ...usual, mistake: "no_tool" },
    { ...usual, mistake: "invalid" },
    { ...usual, result: "" },
    { ...usual, result: "", hasMessage: true },
    { ...usual, result: "", owesStopHooks: true },
    { ...usual, failure: {} },
    { ...usual, openCalls: [{ call, kind: "change" }] },
  ];
  const failures = ["transient", "outage", "stale_reasoning", "context_overflow"];
  const ofExecutor = [
    ...["working", "person", "child"].map((activity) => ({ type: "call.busy", activity })),
    ...["call.settled", "call.proposed", "call.suspended"].map((type) => ({ type })),
  ].map((event) => ({ ...event, callId: call.id }));

  const paths = walk(taskMachine, {
    inputs: [{ taskId: "t", interactive: true, maxRetries: 1 }],
    actions: { loadProgress: assign(({ context, event }) => withProgress(context, event.progress ?? usual)) },
    gist: ({ progress, failure, ending, tried, mistakes, ...rest }) => [
      rest,
      mistakes,
      tried.retries > 0,
      tried.dropping,
    ],
    events: ({ context }) => [
      // A reply with a call that started early has that call open.
      ...progresses.slice(context.open.length > 0 ? -1 : 0).map((progress) => ({ type: "reply.whole", progress })),
      ...[true, false].flatMap((yes) => [done("prepare", { crowded: yes }), done("admit", { admitted: yes })]),
      ...[true, false].map((refused) => done("stopHooks", { refused })),
      ...["delivered", "returned", "discarded", "failed"].map((status) => ({ type: "delivery.ended", status })),
      ...[done("condense"), done("complete"), done("end"), broken("end")],
      ...["halt", "cancel"].map((kind) => ({ type: "stop", kind })),
      ...failures.map((kind) => ({ type: "reply.failed", failure: { kind }, jitter: 0.5 })),
      { type: "reply.failed", failure: { kind: "transient" }, jitter: 0.5, hasFallback: true },
      ...(context.open.length === 0 ? ["read", "change"].map((kind) => ({ type: "call.ready", call, kind })) : []),
      ...(context.running.length > 0 ? ofExecutor : []),
      ...["slot.granted", "message.queued", "xstate.after.backOff.task.backingOff"].map((type) => ({
        type,
      })),
    ],
  });

  const stopped = paths.filter(({ state }) => state.status === "done" && state.context.stop);
  expect(stopped.length).toBeGreaterThan(0);
  for (const { state } of stopped) expect(state.context.running).toEqual([]);
});

it("reaches all of the delivery, which applies only what it has merged and, if asked, verified", () => {
  const works = [
    {},
    { problem: "stash" },
    { next: "hold", check: true },
    { next: "ship" },
    { next: "merge" },
    { next: "merge", review: true },
  ];
  const paths = walk(deliveryMachine, {
    inputs: [{ taskId: "t" }],
    events: () => [
      ...works.map((work) => done("snapshot", work)),
      ...[{}, { conflict: "a" }, { verify: true }].map((merge) => done("merge", merge)),
      ...["check", "verify"].flatMap((step) => [done(step), done(step, "it fails")]),
      ...["catchUp", "apply"].flatMap((step) => [done(step), done(step, ["a"])]),
      ...["accepted", "sentBack", "discarded", "withdrawn"].map((type) => ({ type })),
      ...[
        done("askForReview"),
        done("ship"),
        done("setUpCopy"),
        done("setUpTarget"),
        done("sendBack", true),
        done("sendBack", false),
      ],
      ...[{ type: "stop" }, { type: "slot.granted" }, broken("apply")],
    ],
  });

  const applying = paths.filter(({ state }) => state.matches("landing.applying"));
  expect(applying.length).toBeGreaterThan(0);
  for (const { state, steps } of applying) {
    const { merge } = state.context;
    expect(merge.conflict).toBeUndefined();
    const last = steps.findLast(({ event }) => event.type !== "stop").event;
    expect(last).toEqual(merge.verify ? done("verify") : done("merge", merge));
  }
});

it("reaches all of the workflow, which ends only once its steps are over", () => {
  const paths = walk(workflowMachine, {
    inputs: [{ hasEnded: true }, { isRoot: true }, { isRoot: false }].map((facts) => ({ taskId: "t", ...facts })),
    actions: { crash() {} },
    events: () => [
      ...["working", "waiting", "returned", "threw"].map((what) => ({ type: `program.${what}` })),
      ...["delivered", "discarded", "failed", "suspended"].map((status) => ({ type: "delivery.ended", status })),
      ...["halt", "cancel"].map((kind) => ({ type: "stop", kind })),
      ...[done("cancelSteps"), done("drainSteps"), done("complete"), done("end"), broken("end"), broken("program")],
    ],
  });

  const closing = paths.filter(({ state }) => state.matches("delivering") || state.matches("ending"));
  expect(closing.length).toBeGreaterThan(0);
  for (const path of closing) expect(typesOf(path).join()).toMatch(/actor\.(cancel|drain)Steps/);
});
