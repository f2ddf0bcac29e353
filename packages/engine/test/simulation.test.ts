import { callOf } from "@troupe/protocol";
import { describe, expect, it } from "vitest";
import { simulate } from "./simulation/simulate.ts";

async function firstFailure(from, to, ...more) {
  for (let seed = from; seed <= to; seed++) {
    const error = await simulate(seed, ...more).then(
      () => undefined,
      (thrown) => thrown,
    );
    if (error) return new Error(`Seed ${seed} broke a promise: ${error.message}`, { cause: error });
  }
}

it("keeps its promises through the first seeds", async () => {
  const failure = await firstFailure(1, 120);
  if (failure) throw failure;
});

it.each([
  ["a power cut that follows its move to another machine", 3587],
  ["a child's landing that is cut off and then blocked", 71_958],
])("keeps a row's work through %s", async (_, seed) => {
  expect(await simulate(seed)).toContainEqual(expect.objectContaining({ type: "task.ended", status: "completed" }));
});

it("does not give a child's new work the copy that a crash left of its old files", async () => {
  const events = await simulate(53_217);
  expect(events).toContainEqual(expect.objectContaining({ type: "task.reopened", taskId: "t.2" }));
  expect(events).not.toContainEqual(expect.objectContaining({ type: "copy.saved", taskId: "t.2", head: "" }));
});

it("catches a replay that gives results in the order of their starts", async () => {
  const reorder = ({ state }) => {
    for (const { result, started } of state.tasks.get("t")?.workflow?.steps.values() ?? []) {
      if (result) result.seq = started.seq;
    }
  };
  expect((await firstFailure(1, 200, reorder, { isWorkflow: true }))?.message).toMatch(/same results in order/);
});

it("plays the same seed the same way", async () => {
  expect(await simulate(7)).toEqual(await simulate(7));
});

function rewriting(log, rewrite) {
  const record = log.record.bind(log);
  log.record = (event) => record(rewrite(event));
}

describe("catches a planted fault:", () => {
  it.each([
    [
      "an intent that is not synced",
      ({ log }) => Object.assign(log, { commit: log.commit.bind(log, { sync: false }) }),
      /no effect precedes its intent/,
    ],
    [
      "a command that is repeated after a crash",
      ({ host }) => Object.assign(host, { recover: async () => {} }),
      /twice/,
    ],
    [
      "a refusal that a later run forgets",
      ({ log, state }) =>
        log.recorded$.subscribe(({ type, taskId, callId }) => {
          const call = type === "actor.moved" && callId && callOf(state.tasks.get(taskId), callId);
          if (call?.decision?.type === "deny") call.decision = undefined;
        }),
      /refus/,
    ],
    ["a budget that is ignored", ({ config }) => Object.assign(config, { budget: {} }), /the budget holds/],
    [
      "a merge that only says it has landed",
      ({ folders }) => Object.assign(folders.store, { apply: async () => ({ applied: true }) }),
      /is not lost|recoverable|what a check wrote/,
    ],
    [
      "held work whose copy goes unsaved",
      ({ log, state }) =>
        rewriting(log, (event) => {
          const { delivery, isolation } = state.tasks.get(event.taskId) ?? {};
          return event.type === "copy.dropped" && delivery.hold ? { ...event, head: isolation.base } : event;
        }),
      /is not lost|recoverable/,
    ],
    [
      "a child that forgets what it has delivered",
      ({ log, state }) =>
        log.recorded$.subscribe(({ type, taskId }) => {
          const task = state.tasks.get(taskId);
          if (type !== "move.ended" || task.delivered.length !== 1 || task.forgot || !task.isolation) return;
          // A message keeps it open, so it offers its work once more.
          Object.assign(task, { forgot: true }).isolation.base = "";
          log.record({ type: "message.queued", taskId, text: "Again." });
        }),
      /delivered twice/,
    ],
  ])("%s", async (_, sabotage, promise) => {
    expect((await firstFailure(1, 200, sabotage, { isWorkflow: false }))?.message).toMatch(promise);
  });
});
