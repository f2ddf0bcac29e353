import { charts } from "@troupe/machines/charts";
import { expect, it } from "vitest";
import { partOf, pathOf, statesIn, staysOf } from "../src/chart/path.ts";

const [task] = charts();
const step = (at, state, via, event = "e") => ({ at, state, event, via: via && [via] });
const start = step(0, "preparing", "[else]", "xstate.init");
const DONE = "xstate.done.actor.prepare";

it("lights the one of two rivals that was taken, and neither if the journal does not say", () => {
  const lastOf = (via) => pathOf(task, [start, step(1, "requesting.queued", via, DONE)]).at(-1);
  expect(lastOf("done [else]")).toMatchObject({ certain: true, transitions: [{ description: "the turn is ready" }] });
  expect(lastOf(undefined)).toMatchObject({ certain: false, transitions: { length: 2 } });
});

it("counts visits and time, without the time between two runs", () => {
  const turn = (at) => [
    step(at, "requesting.queued", "done [else]"),
    step(at + 5, "requesting.admitting", "slot.granted"),
  ];
  const [queued, admitting] = turn(10);
  const path = pathOf(task, [start, queued, { ...admitting, until: 20 }, { ...start, at: 1000 }, ...turn(1010)]);
  expect(Object.fromEntries(staysOf(path, 1100))).toEqual({
    deciding: { visits: 2, ms: 0 },
    preparing: { visits: 2, ms: 20 },
    requesting: { visits: 2, ms: 100 },
    "requesting.queued": { visits: 2, ms: 10 },
    "requesting.admitting": { visits: 2, ms: 90 },
  });
});

it("folds a chart to the path taken", () => {
  const taken = pathOf(task, [start, step(1, "requesting.queued", "done [else]")]).flatMap((hop) => hop.transitions);
  const paths = statesIn(partOf(task, taken, ["requesting.queued"]).root).map(({ path }) => path);
  expect(paths).toEqual(["", "deciding", "preparing", "requesting", "requesting.queued"]);
});
