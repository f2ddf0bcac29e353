import { foldTree } from "@troupe/protocol";
import { byMark, finish, perTurn, use } from "@troupe/testkit";
import { describe, expect, it } from "vitest";
import * as z from "zod";
import { batchScene } from "./batch-scene.ts";
import { scene, subtask, write } from "./scene.ts";

const give = (result, more = {}) => use("attempt_completion", { result, ...more });
const giveUp = (why) => give(why, { success: false });
const COUNTED = { type: "object", properties: { count: { type: "integer" } }, required: ["count"] };
const isEven = (count) => count % 2 === 0;
const even = z.int().refine(isEven, "must be even");
const endingOf = async (s) => foldTree("t", await s.runtime.history("t")).tasks.get("t").ending;

describe("giving up", () => {
  it("fails a root with its reason, unchecked, and a resume asks the model again", async () => {
    const s = await scene(perTurn(giveUp("NO WAY"), give({ count: 1 })));
    const summary = await s.run({ schema: COUNTED, verify: "touch checked" });
    expect(summary).toMatchObject({ status: "failed", error: "NO WAY", result: null, output: null });
    expect([(await endingOf(s)).cause, s.has("checked")]).toEqual(["gave_up", false]);
    expect(await s.resume()).toMatchObject({ status: "completed", error: null, output: { count: 1 } });
    expect(s.has("checked")).toBe(true);
  });

  it("keeps a child's work out of its parent's folder, beside a typed sibling with the same prefix", async () => {
    const s = await scene(
      byMark({
        QUITS: perTurn(write("c.txt", "HALF\n"), giveUp("NO WAY")),
        TYPED: perTurn(give("three"), give({ count: 3 })),
        ROOT: perTurn(
          { calls: [subtask("QUITS"), subtask("TYPED", { schema: COUNTED }), subtask("X", { schema: { type: 1 } })] },
          finish(),
        ),
      }),
    );
    const { children } = await s.run();
    expect(children).toMatchObject([
      { status: "failed", error: "NO WAY", unmerged: true },
      { status: "completed", output: { count: 3 } },
    ]);
    expect(s.has("c.txt")).toBe(false);
    expect(s.results(0).map((result) => result.text ?? result)).toEqual([
      expect.stringMatching(/t\.1 failed:\nNO WAY/),
      expect.stringContaining('{"count":3}'),
      expect.stringContaining("Invalid schema: /type"),
    ]);
    expect(s.of("TYPED")[0].prompt).toContain(JSON.stringify(COUNTED));
    expect(s.events.filter(({ type }) => type === "prefix.defined")).toHaveLength(1);
  });
});

describe("a typed result", () => {
  it("may be any JSON, sent as a value or as text, and keeps the model's key order", async () => {
    const cases = [
      [COUNTED, { z: null, count: 3, a: "" }, '{"z":null,"count":3,"a":""}'],
      [COUNTED, '{ "z": 1, "count": 3 }', '{"z":1,"count":3}'],
      [{ type: "array", items: { type: "string" } }, ["a", "b"], '["a","b"]'],
      [{ type: ["integer", "null"] }, null, "null"],
      [{ type: "boolean" }, false, "false"],
      [{ enum: ["yes", "no"] }, "yes", '"yes"'],
      [{ $schema: "http://json-schema.org/draft-07/schema#", type: "string" }, "12", '"12"'],
    ];
    const s = await scene(byMark(Object.fromEntries(cases.map(([, sent], n) => [`CASE${n}`, perTurn(give(sent))]))));
    const summaries = await Promise.all(cases.map(([schema], n) => s.run({ id: `t${n}`, prompt: `CASE${n}`, schema })));
    const expected = cases.map(([, , json]) => ["completed", json, json]);
    expect(summaries.map(({ status, result, output }) => [status, result, JSON.stringify(output)])).toEqual(expected);
  });

  it("fails the task at the fifth misfit, even if all are the same", async () => {
    const s = await scene(() => give({ count: "many" }));
    const { status, error, usage } = await s.run({ schema: COUNTED });
    expect([status, usage.requests, (await endingOf(s)).cause]).toEqual(["failed", 5, "misfit"]);
    expect(error).toContain("result/count must be integer");
  });

  it("has to pass a zod type's refinements, is no plain answer, and holds for a fork", async () => {
    const s = await scene(perTurn({ text: "3" }, give({ count: 3 }), give({ count: 4 }), give({ count: 6 })));
    const schema = z.object({ count: even });
    expect((await s.run({ schema, mode: "ask" })).output).toEqual({ count: 4 });
    expect(JSON.stringify(s.results(1))).toContain("result/count: must be even");
    await expect(s.resume({ schema: COUNTED })).rejects.toThrow("Give a message");
    const fork = await s.runtime.fork("t", { seq: s.events.findLast(({ seq }) => seq).seq, message: "More", schema });
    expect((await fork.result).output).toEqual({ count: 6 });
  });

  it.each([
    ["a refinement", z.object({ count: z.array(even.optional()).or(even) })],
    [
      "a refined transform",
      z
        .object({ count: z.int() })
        .transform(({ count }) => count)
        .refine(isEven),
    ],
    ["a pipe", z.object({ count: z.int().pipe(z.int().multipleOf(2)) })],
  ])("goes on only in a run that can check %s", async (_, schema) => {
    const s = await scene(perTurn(give({ count: 1 }), give({ count: 3 }), give({ count: 4 })));
    await s.run({ schema, maxRequests: 1 });
    await expect(s.resume({ maxRequests: 9 })).rejects.toThrow('give the type as "schema" again');
    expect((await s.resume({ schema, maxRequests: 9 })).output).toEqual({ count: 4 });
    expect((await s.resume()).output).toEqual({ count: 4 });
  });

  it("has to pass the refinements in a workflow's step, in its result and in a batch's row", async () => {
    const s = await batchScene(perTurn(give({ count: 3 }), give({ count: 4 })));
    const schema = z.object({ count: even });
    const model = { provider: "anthropic", baseUrl: s.model.url, model: "scripted" };
    const flow = async (run) =>
      (await s.runtime.workflows.start({ workspace: s.workspace, ...model, schema, run })).result;
    expect((await flow(({ agent }) => agent("JOB", { schema }))).output).toEqual({ count: 4 });
    expect((await flow(async () => ({ count: 3 }))).error).toContain("must be even");

    await s.batch(["one"], { schema, maxRequests: 1 });
    await (await s.runtime.batches.retry("b", { maxRequests: 9 })).result;
    expect(await s.rows()).toMatchObject([{ output: { count: 4 } }]);
  });

  it("is reused by a workflow only while it passes the step's refinements", async () => {
    let count = 0;
    const s = await batchScene(() => give({ count: ++count }));
    const model = { provider: "anthropic", baseUrl: s.model.url, model: "scripted" };
    async function flow(least) {
      const schema = z.object({ count: z.int().refine(async (given) => given >= least) });
      const run = async ({ agent, draft }) => [await agent("A", { schema }), (await draft("B", { schema })).result];
      const { output, workflow } = await (
        await s.runtime.workflows.start({ workspace: s.workspace, ...model, id: "w", run })
      ).result;
      return [output.map((result) => result.count), workflow.reused];
    }
    expect(await flow(0)).toEqual([[1, 2], 0]);
    expect(await flow(1)).toEqual([[1, 2], 2]);
    expect(await flow(2)).toEqual([[3, 2], 1]);
    expect(await flow(3)).toEqual([[3, 4], 1]);
  });

  it("is refused before anything runs if its schema is wrong", async () => {
    const s = await scene(perTurn());
    for (const [schema, fault] of [
      [{ properties: { count: { type: "int" } } }, "/properties/count/type must be equal to one of"],
      [{ $ref: "#/$defs/gone" }, "#/$defs/gone"],
      [{ pattern: "(" }, "/(/"],
      [{ $schema: "mine" }, "/$schema"],
      [[], "a JSON Schema object"],
      [z.object({ at: z.date() }), "Date"],
    ]) {
      await expect(s.start({ schema })).rejects.toMatchObject({
        name: "UsageError",
        message: expect.stringContaining(fault),
      });
    }
    expect(await s.runtime.list()).toEqual([]);
  });

  it("is each row's output, and a row runs again if the schema changes", async () => {
    const s = await scene(perTurn(give({ z: 1, count: 2 })));
    const { workspace, model } = s;
    const options = { id: "b", glob: ["a.txt"], prompt: "{{file}}", workspace, out: `${workspace}/out` };
    const run = async (schema) =>
      (await s.runtime.batches.start({ ...options, provider: "anthropic", baseUrl: model.url, schema })).result;
    await expect(run({ type: "int" })).rejects.toThrow("Invalid schema: /type");
    await run(undefined);
    expect(s.read("out/results.jsonl")).toContain('"output":null');
    for (const _ of [1, 2]) await run(COUNTED);
    expect(s.read("out/results.jsonl")).toContain('"output":{"z":1,"count":2}');
    expect(model.requests).toHaveLength(2);
  });
});

it("fails a root at the third failure of its `verify`, and a resume has three more tries", async () => {
  const s = await scene(({ turn }) => finish(`Try ${turn}`));
  const failed = await s.run({ verify: "echo NOT-GOOD; exit 1" });
  expect(failed).toMatchObject({
    status: "failed",
    error: expect.stringContaining("NOT-GOOD"),
    usage: { requests: 3 },
  });
  expect(await s.resume()).toMatchObject({ status: "failed", usage: { requests: 6 } });
  expect(await s.resume({ verify: "true" })).toMatchObject({ status: "completed", usage: { requests: 6 } });
});
