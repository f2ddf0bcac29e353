import { describe, expect, it } from "vitest";
import { createMachine, setup } from "xstate";
import { loadMachine } from "../src/machine/load.ts";
import { never, scene, start } from "./host.ts";

const agent = (prompt: string, onDone?: string) => ({ invoke: { src: "agent", input: { prompt }, onDone } });

const racing = createMachine({
  initial: "both",
  states: {
    both: {
      type: "parallel",
      after: { 5000: "late" },
      states: { left: agent("a"), right: { initial: "working", states: { working: agent("b") } } },
    },
    late: { type: "final" },
  },
  output: "late",
});

describe("a user's statechart", () => {
  it("is loaded from TypeScript with xstate supplied, and revived from its stored text", async () => {
    const s = scene({
      "ws/helper.mjs":
        'import { assign } from "xstate";\nexport const keep = assign(({ event }) => ({ said: event.output }));',
      "ws/chart.ts": `import { and, not, setup } from "xstate";
        import { keep } from "./helper.mjs";
        export default setup({ guards: { yes: () => true, no: () => false } }).createMachine({
          context: ({ input }: { input: string }) => ({ said: input }),
          initial: "asking",
          states: {
            asking: { invoke: { src: "agent", input: ({ context }) => ({ prompt: context.said, label: "L" }),
              onDone: { target: "done", actions: keep, guard: and(["yes", not("no")]) } } },
            done: { type: "final" },
          },
          output: ({ context }) => context.said,
        });`,
    });
    const { source } = await s.load("ws/chart.ts");
    const transitions = [{ from: "asking", to: "done", label: "done [yes and not no]" }];
    expect(source).toMatchObject({ kind: "machine", name: "chart", chart: { transitions } });
    s.write("ws/chart.ts", "");
    const { output, steps, said } = start(await s.loader.revive(source, s.where), { args: "hi" });
    expect([await output, steps[0]?.shown.label, said]).toEqual(["HI", "L", ["> asking", "> done"]]);
  });

  it("uses the project's own xstate, and names the line of an error", async () => {
    const s = scene({
      "ws/node_modules/xstate/index.js": "exports.whose = 'their own'",
      "ws/own.mjs": 'import { whose } from "xstate";\n\nthrow new Error(whose);\nexport default 1',
      "ws/broken.ts": "const a = 1;\nconst = 3;\nexport default a",
      "ws/plain.js": "export default {}",
    });
    await expect(s.load("ws/own.mjs")).rejects.toThrow(/own\.mjs:3: their own$/);
    await expect(s.load("ws/broken.ts")).rejects.toThrow(/broken\.ts:2: .*Unexpected token/);
    await expect(s.load("ws/plain.js")).rejects.toThrow(/plain\.js: expected a machine/);
  });

  it("delays through a step, and cancels the agents of a state that it leaves", async () => {
    const { program, source } = loadMachine(racing);
    const { output, steps, said } = start(program, { answer: ({ kind }) => (kind === "sleep" ? null : never) });
    expect([await output, said]).toEqual(["late", ["> both.left,both.right.working", "> late"]]);
    expect(steps.map(({ step, shown }) => [step.kind, shown.signal?.aborted]).sort()).toEqual([
      ["agent", true],
      ["agent", true],
      ["sleep", false],
    ]);
    expect(source.chart).toMatchObject({ root: { children: [{ parallel: true }, { final: true }] } });
  });

  it("cancels nothing when the run is suspended", async () => {
    const { output, steps, end } = start(loadMachine(racing).program, { answer: () => never });
    end();
    await expect(output).rejects.toThrow("aborted");
    expect(steps.map(({ shown }) => shown.signal?.aborted)).toEqual([false, false, false]);
  });

  it("gives the steps to the machines that it invokes", async () => {
    const inner = createMachine({ initial: "a", states: { a: agent("x", "b"), b: { type: "final" } } });
    const outer = setup({ actors: { inner } }).createMachine({
      initial: "in",
      states: { in: { invoke: { src: "inner", onDone: "out" } }, out: { type: "final" } },
    });
    const { output, steps, said } = start(loadMachine(outer).program);
    await output;
    expect([steps.length, said]).toEqual([1, ["> in", "> out"]]);
  });

  it.each([
    [agent("x"), /waits in "a", where no step/],
    [agent(""), /agent\(\): prompt: it is empty/],
  ])("fails, and does not hang: %j", async (a, error) => {
    const { program } = loadMachine(createMachine({ initial: "a", states: { a } }));
    await expect(start(program).output).rejects.toThrow(error);
  });
});
