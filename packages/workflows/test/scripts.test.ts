import { parseWorkflow } from "@troupe/project/workflow-file";
import { UsageError } from "@troupe/protocol";
import { describe, expect, it } from "vitest";
import { LIMITS, scriptProgram } from "../src/script/program.ts";
import { META, never, scene, start } from "./host.ts";

/** The body starts on line 2 of `flow.js`. */
async function run(body: string, options?: Parameters<typeof start>[1], limits = {}) {
  const parsed = parseWorkflow("flow.js", `${META}\n${body}`) as { body: string };
  const find = () => expect.unreachable();
  return start(await scriptProgram({ file: "flow.js", ...parsed }, find, { ...LIMITS, ...limits }), options);
}

describe("a script", () => {
  it.each<[string, unknown]>([
    ["return agent('a').then(twice)\nfunction twice(text) { return text + text }", "AA"],
    ["return parallel([() => agent('a'), () => { throw 1 }, agent('b')])", ["A", null, "B"]],
    [
      "return pipeline(['a', 'b'], (x) => agent(x), (x, item, i) => i ? x + item + i : x.no.such, (x) => [x])",
      [null, ["Bb1"]],
    ],
    ["const log = 1, ask = 2, args = 3, workflow = 4; return log + ask + args + workflow", 10],
    ["return [meta.name, JSON.stringify(args)] // a last comment", ["flow", '{"z":1,"a":"é\\u0000😀"}']],
    ["await agent('a'); return [budget.total, budget.spent(), budget.remaining()]", [100, 10, 90]],
    ["return [new Date(0).toISOString(), new Date(0) instanceof Date]", ["1970-01-01T00:00:00.000Z", true]],
    ["return accept(null)", false],
    ["return [typeof process, typeof require, typeof fetch].join()", "undefined,undefined,undefined"],
    ["await agent('a')", undefined],
  ])("gives what it returns: %s", async (body, expected) => {
    expect(await (await run(body, { args: { z: 1, a: "é\0😀" } })).output).toEqual(expected);
  });

  it("passes on its steps, phases and log lines in order", async () => {
    const body = `phase("One"); log("n", { a: 1 })
      const one = await draft("p", { label: 7, phase: "Two", model: null, verify: "make", colour: "red" })
      await accept(one, { branch: "b" }); await sh("ls"); await ask("Why?")
      await parallel([() => one.no.such])`;
    const { steps, said, output } = await run(body, { answer: () => ({ id: "t.1" }) });
    await output;
    expect(steps).toEqual([
      { step: { kind: "draft", prompt: "p", options: { verify: "make" } }, shown: { label: "7", phase: "Two" } },
      { step: { kind: "accept", draft: "t.1", branch: "b" }, shown: {} },
      { step: { kind: "sh", command: "ls" }, shown: {} },
      { step: { kind: "ask", question: "Why?" }, shown: {} },
    ]);
    expect(said).toEqual(["# One", 'n {"a":1}', expect.stringMatching(/^flow\.js:5: TypeError: .* gives null/)]);
  });

  it("takes an item to its next stage while another still waits, and stops when the run ends", async () => {
    const body = "await pipeline(['slow', 'quick'], (x) => agent(x), (x) => agent(x + '2'))";
    const { steps, output, end } = await run(body, {
      answer: (step) => ("prompt" in step && step.prompt === "quick" ? "quick" : never),
    });
    await expect
      .poll(() => steps.map(({ step }) => "prompt" in step && step.prompt))
      .toEqual(["slow", "quick", "quick2"]);
    end();
    await expect(output).rejects.toThrow("aborted");
  });

  it.each([
    ["await agent('a')\nnull.x", /^flow\.js:3: TypeError/],
    ["\nthrow new Error('No.')", /^flow\.js:3: No\.$/],
    ["throw 'text'", /^flow\.js: text$/],
    ["\nawait agent('')", /^flow\.js:3: agent\(\): prompt: it is empty/],
    ["await agent('a', { isolation: 'moon' })", /^flow\.js:2: agent\(\): isolation/],
    ["await parallel(5)", /^flow\.js:2: .*takes an array/],
    ["await workflow(5)", /^flow\.js:2: .*takes a name/],
    ["Date.now()", /^flow\.js:2: Date\.now\(\) would differ/],
    ["new Date()", /^flow\.js:2: new Date\(\) would differ/],
    ["Math.random()", /^flow\.js:2: Math\.random\(\) would differ/],
    ["await import('node:fs')", /^flow\.js.*could not load module/],
    ["const f = () => f() + 1; f()", /^flow\.js:2: .*stack overflow/],
    ["const a = {}; a.a = a; return a", /^flow\.js: .*circular/],
    ["await new Promise(() => {})", /no step can settle/],
  ])("fails with its file and line: %s", async (body, error) => {
    await expect((await run(body)).output).rejects.toThrow(error);
  });

  it.each([
    ["log(1); for (;;) try { for (;;); } catch {}", { seconds: 0.5 }, /^flow\.js:2: .*computed for 0.5 s/],
    ["for (;;) await 0", { seconds: 0.05 }, /computed for/],
    ["await parallel([() => { for (;;); }]); await agent('a')", { seconds: 0.05 }, /computed for/],
    ["for (;;) new Promise(() => { for (;;); })", { seconds: 0.05 }, /computed for/],
    ["void /(a+)+$/.test('a'.repeat(50) + 'b')", { seconds: 0.05 }, /computed for/],
    ["const all = []; try { for (;;) all.push(new ArrayBuffer(1e6)) } catch {}", {}, /more than 256 MB/],
    ["const all = []; for (;;) all.push({ all })", { megabytes: 20 }, /more than 20 MB/],
    ["await parallel(Array(6).fill(() => agent('a')))", { agents: 5 }, /^flow\.js:2: .*over 5 agents/],
  ])("cannot catch a limit, and starts nothing past it: %s", async (body, limits, error) => {
    const { output, steps } = await run(body, {}, limits);
    await expect(output).rejects.toThrow(error);
    expect(steps).toEqual([]);
  });
});

describe("loading a script", () => {
  it("reads a file as it was saved, and revives it from the stored text", async () => {
    const meta = "export const meta = { name: `n`, 'description': 'a' + 'b', phases: [{ title: 'T', detail: '' }] }";
    const s = scene({ "ws/a.js": `\ufeff#!/usr/bin/env troupe\r\n// Hi\r\n${meta}\r\nreturn \`export default\r\n\`` });
    const { source } = await s.load("ws/a.js");
    expect(source).toMatchObject({ kind: "script", name: "n", description: "ab", phases: ["T"] });
    s.write("ws/a.js", "");
    expect(await start(await s.loader.revive(source, s.where)).output).toBe("export default\n");
  });

  it.each([
    [`${META}\nawait agent("a")\nconst = 3`, /^script:3: Unexpected token$/],
    [`${META}\nimport fs from "node:fs"`, /^script:2: a script imports nothing/],
    [`${META}\n{ export const a = 1 }`, /^script:2: SyntaxError/],
    ["export const meta = {\n name: String(1) }", /^script:2: .*only literals/],
    ["export const meta = { name: 'n' }", /^script:1: meta\.description/],
    ["return 1", /^script:1: a script starts with/],
    ["export default {}", /has no default export/],
  ])("refuses %j", async (script, message) => {
    const { loader, where } = scene();
    const error = await loader.load({ text: script }, where).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).toMatch(message);
  });

  it("runs another script by name or path, one level deep", async () => {
    const s = scene({
      "ws/.claude/workflows/x.js": `${META}\nreturn args.deeper ? await workflow("flow") : agent(args.say)`,
      "ws/lib/y.js": `${META}\nreturn args`,
      "elsewhere/z.js": `${META}\nreturn 1`,
      "ws/main.js": `${META}\nreturn parallel([
        () => workflow("flow", { say: "a" }), () => workflow({ scriptPath: "lib/y.js" }, [1]),
        () => workflow("flow", { deeper: true }), () => workflow({ scriptPath: "../elsewhere/z.js" })])`,
    });
    const { output, said } = start((await s.load("ws/main.js")).program);
    expect(await output).toEqual(["A", [1], null, null]);
    expect(said.sort()).toEqual([
      expect.stringMatching(/x\.js:2: workflow\(\) goes only one level/),
      expect.stringMatching(/main\.js:4: .*z\.js is off limits/),
    ]);
  });
});
