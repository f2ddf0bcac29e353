import { expect, it } from "vitest";
import { batchMachine } from "../src/batch/machine.ts";
import { done, walk } from "./paths.ts";

it("reaches all of the batch, which applies nothing once it is interrupted", () => {
  const ends = ["completed", "failed", "blocked", "paused", "over_budget", "interrupted"];
  const paths = walk(batchMachine, {
    inputs: [{ apply: true }, { ship: true }, { ship: true, apply: true }, { detach: true }],
    actions: { holdRows() {}, interruptRows() {} },
    gist: ({ stop, end }) => [stop, end],
    events: () => [
      ...["prepare", "dispatch", "rows"].map((step) => done(step)),
      ...[true, false].map((sentBack) => done("apply", { errors: [], sentBack })),
      done("ship", []),
      ...ends.map((end) => done("report", end)),
      ...["paused", "interrupted"].map((kind) => ({ type: "stop", kind })),
      ...["rows", "report"].map((step) => ({ type: `xstate.error.actor.${step}`, error: "broken" })),
    ],
  });

  const applying = paths.filter(({ state }) => state.matches("applying"));
  expect(applying.length).toBeGreaterThan(0);
  for (const { steps } of applying) {
    const before = steps.findLast(({ state }) => state.matches("running")).state;
    expect(before.context.stop).not.toBe("interrupted");
  }
});
