import { readFileSync } from "node:fs";
import type { Step } from "@troupe/protocol";
import { describe, expect, it } from "vitest";
import { never, scene, start } from "./host.ts";

/** Runs a built-in workflow, whose steps get these answers in turn. */
async function run(name: string, args: unknown, ...answers: unknown[]) {
  const { output, steps } = start((await scene().load(name)).program, { args, answer: () => answers.shift() });
  const ending = await output.catch((error: Error) => error.message);
  expect(answers).toEqual([]);
  return { ending, steps: steps.map(({ step }) => step) };
}

const promptOf = (step: Step | undefined) => (step && "prompt" in step ? step.prompt : "");
const draft = (id: string, verified: boolean | null) => ({ id, verified, files: ["a"], patch: `patch of ${id}` });
const exit = (code: number | null, output = "") => ({ code, output });

describe("best-of", () => {
  it("lets the judge see only the drafts that passed, and accepts its choice", async () => {
    const drafts = [draft("bad", false), draft("fair", true), null, draft("good", true)];
    const args = { task: "T", check: "make", n: 4 };
    const { ending, steps } = await run("best-of", args, ...drafts, { best: 1, reason: "R" }, true);
    expect(ending).toEqual({ accepted: "good", files: ["a"], reason: "R" });
    expect([steps[0], steps[5]]).toMatchObject([{ options: { verify: "make" } }, { kind: "accept", draft: "good" }]);
    expect(promptOf(steps[4]).match(/patch of \w+/g)).toEqual(["patch of fair", "patch of good"]);
  });

  it("needs no judge for one candidate, and fails with none", async () => {
    expect((await run("best-of", "T", null, draft("one", null), null, true)).ending).toMatchObject({ accepted: "one" });
    expect((await run("best-of", { task: "T", n: 1 }, draft("bad", false))).ending).toMatch("Nothing was merged");
  });
});

describe("until-green", () => {
  it("tells each round the failure and the earlier attempts", async () => {
    const { ending, steps } = await run("until-green", "make", exit(1, "E1"), "F1", exit(1, "E2"), "F2", exit(0));
    expect(ending).toEqual({ rounds: 2, fixes: ["F1", "F2"] });
    expect(promptOf(steps[3])).toMatch(/E2.*F1/s);
  });

  it("stops at its limit, and at a check that was refused", async () => {
    expect((await run("until-green", { check: "make", rounds: 1 }, exit(1), null, exit(1))).ending).toMatch(
      "still fails",
    );
    expect((await run("until-green", "make", exit(null))).ending).toMatch("did not run");
  });
});

describe("review", () => {
  it("verifies each finding once, and loses none whose verifier failed", async () => {
    const [a, b, c] = ["a", "b", "c"].map((file) => ({ file, line: 1, problem: "P" }));
    const reports = [{ findings: [a, b] }, { findings: [a, c] }, { findings: [] }];
    const changes = [exit(0, " M a"), exit(0, "DIFF")];
    const { ending, steps } = await run(
      "review",
      undefined,
      ...changes,
      ...reports,
      { real: true },
      { real: false },
      null,
    );
    expect(ending).toMatchObject({ confirmed: [a], dismissed: [b], unverified: [c] });
    expect(promptOf(steps[2])).toContain("DIFF");
  });

  it("starts no agent if nothing has changed", async () => {
    expect((await run("review", undefined, exit(0))).steps).toHaveLength(1);
  });
});

describe("migrate", () => {
  const plan = { approach: "A", check: "make", parts: ["x", "y"].map((name) => ({ name, files: [name] })) };

  it("repairs once if the gate fails", async () => {
    const { ending, steps } = await run("migrate", "T", plan, "X", "Y", exit(1, "E"), "fixed", exit(0));
    expect(ending).toMatchObject({ parts: [{ report: "X" }, { report: "Y" }], passed: "make" });
    expect(steps.at(-1)).toEqual({ kind: "sh", command: "make" });
  });

  it("names the parts that failed", async () => {
    expect((await run("migrate", "T", plan, "X", null)).ending).toMatch("These parts failed: y.");
  });
});

const blocksOf = (path: string) =>
  Array.from(
    readFileSync(new URL(path, import.meta.url), "utf8").matchAll(/```js\n(.*?)```/gs),
    ([, code = ""]) => code,
  );

it("runs the example that a model is shown", async () => {
  const { load } = scene({ "ws/a.js": blocksOf("../src/workflows/guide.md").join("") });
  const answers = [exit(0, "a\nb\n"), { added: 2 }, null];
  expect(await start((await load("ws/a.js")).program, { answer: () => answers.shift() }).output).toEqual([
    { file: "a", added: 2 },
    { file: "b", added: "failed" },
  ]);
});

it("runs the statechart in the docs", async () => {
  const { load } = scene({ "ws/a.js": blocksOf("../../../docs/workflows.md")[1] ?? "" });
  const answers = [exit(1, "E"), "fixed", exit(0)];
  const answer = ({ kind }: Step) => (kind === "sleep" ? never : answers.shift());
  expect([await start((await load("ws/a.js")).program, { args: "make", answer }).output, answers]).toEqual([
    "green",
    [],
  ]);
});
