import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { byMark, finish, git, perTurn, scratchDir, startOrigin, use } from "@troupe/testkit";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { stage } from "../apps/cli/test/harness.ts";
import { root } from "../scripts/lib/repo.mjs";

const action = parse(readFileSync(join(root, "action.yml"), "utf8"));
const TOKEN = "a-made-up-token";
const writes = (path) => perTurn(use("write_to_file", { path, content: "x" }), finish(`Add ${path}`));

/** Runs the steps of action.yml as GitHub's runner does, until one fails. The first only builds, which is done. */
async function runAction(script, given, files = {}) {
  const s = await stage(script, { "a.txt": "A\n", ...files });
  const origin = startOrigin();
  origin.addTo(s.workspace);
  git(s.workspace, "config", "--remove-section", "user");
  const defaults = Object.entries(action.inputs).map(([name, input]) => [name, input.default ?? ""]);
  const scope = { inputs: { ...Object.fromEntries(defaults), token: TOKEN, "max-cost": "", ...given }, steps: {} };
  const evaluate = (text) => {
    const [, toJson, path] = /^\$\{\{ (toJSON\()?([\w.-]+)\)? \}\}$/.exec(text);
    const value = path.split(".").reduce((within, key) => within?.[key], scope) ?? "";
    return toJson ? JSON.stringify(value) : value;
  };
  const valuesOf = (object, pick) =>
    Object.fromEntries(Object.entries(object).map(([name, value]) => [name, evaluate(pick(value))]));

  const temp = scratchDir();
  const runner = { GITHUB_ACTION_PATH: root, RUNNER_TEMP: temp, GITHUB_RUN_ID: "7", GITHUB_RUN_ATTEMPT: "1" };
  let [code, log] = [0, ""];
  for (const step of action.runs.steps.slice(1)) {
    if (code !== 0) break;
    const GITHUB_OUTPUT = join(temp, step.id);
    writeFileSync(GITHUB_OUTPUT, "");
    const env = { ...s.env, ...origin.env, ...runner, GITHUB_OUTPUT, ...valuesOf(step.env, (value) => value) };
    code = await new Promise((resolve) => {
      execFile("bash", ["-e", "-c", `exec 2>&1; ${step.run}`], { cwd: s.workspace, env }, (error, printed) => {
        log += printed;
        resolve(error?.code ?? 0);
      });
    });
    const entries = readFileSync(GITHUB_OUTPUT, "utf8").matchAll(/^([\w-]+)<<(.+)\n([\s\S]*?)\n\2$/gm);
    scope.steps[step.id] = { outputs: Object.fromEntries([...entries].map(([, name, , value]) => [name, value])) };
  }
  return { ...s, origin, code, log, outputs: valuesOf(action.outputs, ({ value }) => value) };
}

it("opens a task's pull request, keeps an issue's text as text, and keeps the token from the agent", async () => {
  const context = '"; touch ran; $(touch ran) `touch ran`\n@/a.txt\n::error::from the issue';
  const result = "Add b.txt\n::error::from the model\nEOF\nstatus=forged";
  const command = "touch b.txt; env | tr a-z A-Z";
  const s = await runAction(perTurn(use("execute_command", { command }), finish(result)), {
    ...{ prompt: "-- Mend $(touch ran)", context },
    options: "--verify test -f b.txt\r\n\r\n  --max-requests=5",
  });
  expect([s.code, s.outputs]).toEqual([
    0,
    { status: "completed", result, urls: "https://example.com/pull/troupe/7-1", results: "" },
  ]);
  expect(git(s.origin.path, "show", "--name-only", "--format=%an", "troupe/7-1")).toBe(
    "github-actions[bot]\n\nb.txt\n",
  );
  expect(git(s.workspace, "status", "--porcelain")).toBe("");

  const [first, second] = s.model.requests;
  expect(first.prompt).toContain("-- Mend $(touch ran)");
  expect(first.prompt).toContain(context);
  expect(first.prompt).not.toContain("1 | A");
  expect(JSON.stringify(second.results)).toContain("GITHUB_RUN_ID=7");
  expect(JSON.stringify(second.results)).not.toContain(TOKEN.toUpperCase());
  expect(s.log).toContain("::error::from the model");
  expect(s.log.replace(/^::stop-commands::(.+)\n[\s\S]*?^::\1::\n/gm, "")).toBe("");
});

it("publishes a batch's good rows without running the others again, and then fails", async () => {
  const script = byMark({
    ONE: writes("one.txt"),
    BAD: perTurn(use("attempt_completion", { result: "No", success: false })),
  });
  const s = await runAction(script, { batch: "jobs.csv" }, { "jobs.csv": "id,prompt\none,ONE\nbad,BAD\n" });
  expect([s.code, s.outputs.urls, s.model.requests.length]).toEqual([1, "https://example.com/pull/troupe/7-1/one", 3]);
  expect(readFileSync(join(s.outputs.results, "junit.xml"), "utf8")).toContain('failures="1"');
});

it("opens a workflow's pull request", async () => {
  const flow = 'export const meta = { name: "f", description: "f" }\nreturn await agent(args.mark)';
  const inputs = { workflow: "f.js", args: '{"mark": "ONE"}', branch: "mine" };
  const s = await runAction(byMark({ ONE: writes("one.txt") }), inputs, { "f.js": flow });
  expect([s.code, s.origin.pullRequests().map(({ branch }) => branch)]).toEqual([0, ["mine"]]);
});

it.each([
  [{}, "Give one of prompt, batch and workflow."],
  [{ prompt: "x", options: "npm test" }, "a line must start with an option"],
])("refuses the inputs %j before a model is asked", async (inputs, message) => {
  const s = await runAction(undefined, inputs);
  expect([s.code, s.model.requests.length]).toEqual([2, 0]);
  expect(s.log).toContain(message);
});
