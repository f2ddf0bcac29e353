import { seeded } from "@troupe/testkit";
import fc from "fast-check";
import { concat, from, NEVER, Subject, throwError } from "rxjs";
import { expect, it } from "vitest";
import { SimulatedClock } from "xstate";
import { observe } from "../src/observe.ts";
import { streamParserMachine } from "../src/stream-parser/machine.ts";
import { readBlocks } from "../src/stream-parser/read-blocks.ts";

const piece = (index, id, name, json) => ({ type: "tool_call_partial", index, id, name, arguments: json });
const finish = (reason = "stop") => ({ type: "finish", reason });
const [A, B, _] = ['{"path":"a"}', '{"path":"b"}', undefined];

/** What the parser emits for these chunks, so far. */
function parse(chunks, { clock = new SimulatedClock(), earlierIds = new Set(), purpose = "turn" } = {}) {
  const source = { chunks$: from(chunks), earlierIds, mend: (call) => call, clock, stallMs: 1000, show() {} };
  const events = [];
  observe(streamParserMachine, { taskId: "t", purpose }, {}, readBlocks(source)).subscribe((event) =>
    events.push(event),
  );
  return events;
}

const blocksOf = (chunks) => parse(chunks).at(-1).reply.blocks;

it.each([
  ["no index", [piece(_, "x", "read", A), piece(_, "y", "read", B)]],
  ["one index for both", [piece(0, "x", "read", A), piece(0, "y", "read", B)]],
  ["one id for both", [piece(0, "x", "read", A), piece(1, "x", "read", B)]],
  ["neither index nor id", [piece(_, _, "read", A), piece(_, _, "read", B)]],
  [
    "arguments before the id",
    [piece(0, _, _, '{"path":'), piece(0, "x"), piece(0, _, "read", '"a"}'), piece(1, "y", "read", B)],
  ],
  [
    "the name in every piece",
    [piece(0, "x", "read", '{"path":'), piece(0, "x", "read", '"a"}'), piece(1, "y", "read", B)],
  ],
  ["interleaved pieces", [piece(0, "x", "read", '{"path":'), piece(1, "y", "read", B), piece(0, _, _, '"a"}')]],
])("makes two calls of a stream with %s", (_name, pieces) => {
  const [first, second, ...rest] = blocksOf([...pieces, finish()]);
  expect([first, second, rest]).toMatchObject([{ name: "read", args: { path: "a" } }, { args: { path: "b" } }, []]);
  expect(first.id).not.toBe(second.id);
});

it.each([
  ["", "stop", undefined],
  ["", "length", "cut_short"],
  ['{"content":"hal', "length", "cut_short"],
  ['{"content":"}', "stop", "cut_short"],
  ["[1]", "stop", "malformed"],
  ["{path: a}", "stop", "malformed"],
])("takes the arguments %j, ended by %s, as having the defect %s", (json, reason, defect) => {
  const [call] = blocksOf([piece(0, "x", "write", json), finish(reason)]);
  expect([call.args, call.defect]).toEqual([{}, defect]);
});

it("hands a call on as soon as the next block starts", () => {
  const events = parse(concat([piece(0, "x", "read", A), piece(1, "y", "read", "{")], NEVER));
  expect(events).toMatchObject([{ type: "call.ready", call: { id: "x" } }]);
});

it("keeps signed and hidden reasoning in its place among the calls", () => {
  const signed = [
    { type: "reasoning", text: "Hm" },
    { type: "reasoning", text: ".", echo: { signature: "S1" } },
  ];
  const hidden = { type: "reasoning", text: "", echo: { data: "R" } };
  const blocks = blocksOf([...signed, piece(1, "x", "read", A), hidden, piece(3, "y", "read", B), finish()]);
  expect(blocks).toMatchObject([{ text: "Hm.", echo: { signature: "S1" } }, { id: "x" }, hidden, { id: "y" }]);
});

it.each([
  ["ends with no final event", [{ type: "text", text: "Hi" }]],
  ["throws", throwError(() => new Error("reset"))],
])("fails a stream that %s, in a way that is worth a retry", (_name, chunks) => {
  expect(parse(chunks)).toMatchObject([{ type: "reply.failed", failure: { kind: "transient" } }]);
});

it("takes an empty reply for whole, unless it was to be a summary", () => {
  const empty = [{ type: "text", text: " " }, finish()];
  expect(parse(empty)).toMatchObject([{ type: "reply.whole" }]);
  expect(parse(empty, { purpose: "summary" })).toMatchObject([{ failure: { kind: "transient" } }]);
});

it("waits six times as long for a stream that is kept alive, and no longer", () => {
  const clock = new SimulatedClock();
  const chunks$ = new Subject();
  const events = parse(chunks$, { clock });
  for (let ms = 0; ms < 6000; ms += 500) {
    expect(events).toEqual([]);
    chunks$.next({ type: "alive" });
    clock.increment(500);
  }
  expect(events).toMatchObject([{ failure: { message: "The model sent nothing for 6 s." } }]);
});

it("counts endless blanks as a stall, and unsubscribes", () => {
  const clock = new SimulatedClock();
  const chunks$ = new Subject();
  const events = parse(chunks$, { clock });
  for (const json of ["{", '"a"', ":", " ", " "]) {
    expect(events).toEqual([]);
    chunks$.next(piece(0, "x", "read", json));
    clock.increment(400);
  }
  expect(events).toMatchObject([{ type: "reply.failed", failure: { message: expect.stringContaining("nothing") } }]);
  expect(chunks$.observed).toBe(false);
});

const args = fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2, stringUnit: "binary" }));

it("gives the same calls however their arguments are cut up and labelled", () => {
  const calls = fc.array(fc.record({ args, size: fc.integer({ min: 1, max: 9 }) }), { minLength: 1, maxLength: 4 });
  const labels = fc.constantFrom(
    (n, first) => [n, first ? `id${n}` : _],
    (n, first) => [0, first ? `id${n}` : _],
    (n) => [_, `id${n}`],
    (n, first) => [n, first ? "same" : _],
  );
  const property = fc.property(calls, labels, (made, label) => {
    const pieces = made.flatMap(({ args, size }, n) =>
      JSON.stringify(args)
        .match(new RegExp(`.{1,${size}}`, "gs"))
        .map((json, at) => piece(...label(n, at === 0), at === 0 ? "tool" : _, json)),
    );
    expect(blocksOf([...pieces, finish()]).map((call) => JSON.stringify(call.args))).toEqual(
      made.map(({ args }) => JSON.stringify(args)),
    );
  });
  fc.assert(property, seeded(1, 300));
});

it("makes of any pieces at all calls that a provider would take back", () => {
  const maybe = (...values) => fc.constantFrom(_, ...values);
  const junk = fc.tuple(
    maybe(0, 1, 7),
    maybe("", "x", "y"),
    maybe("", "read", "a b"),
    maybe("{", "}", '"', "\\", A, " "),
  );
  const property = fc.property(fc.array(junk, { minLength: 1, maxLength: 12 }), (pieces) => {
    const events = parse([...pieces.map((fields) => piece(...fields)), finish()], { earlierIds: new Set(["x"]) });
    const calls = events.pop().reply.blocks;
    expect(events.map(({ call }) => call)).toEqual(calls);
    expect(new Set(["x", "", ...calls.map(({ id }) => id)]).size).toBe(calls.length + 2);
    for (const { name } of calls) expect(name).toMatch(/^[\w-]{1,64}$/);
  });
  fc.assert(property, seeded(1, 1000));
});
