import { expect, it } from "vitest";
import { inProject } from "./in-project.ts";

const SCRIPT = 'export const meta = { name: "tidy", description: "Tidies up" }\nawait agent("Go")';

it("shows the script for approval, unless everything is allowed", async () => {
  const { host, hostCall, policy } = await inProject({ ".claude/workflows/a.js": SCRIPT });
  const delegation = { workflow: { source: { kind: "script", name: "tidy", text: SCRIPT }, args: { n: 1 } } };
  for (const what of [
    { script: SCRIPT, args: { n: 1 } },
    { name: "tidy", args: '{"n":1}' },
  ]) {
    expect(await host.plan(hostCall("run_workflow", what))).toMatchObject({
      delegation,
      approval: { diff: expect.stringContaining('+await agent("Go")') },
    });
  }
  const yes = { policy: { ...policy, allow: ["edit", "command", "mcp"] as const } };
  expect(await host.plan(hostCall("run_workflow", { name: "review" }, yes))).not.toHaveProperty("approval");
});

it.each([
  [{}, /either script or name/],
  [{ script: `${SCRIPT}\nconst = 1` }, /^script:3: Unexpected token/],
  [{ script: "export default {}" }, /no default export/],
  [{ name: "./chart.mjs" }, /no workflow "\.\/chart\.mjs"\. Workflows: best-of/],
])("refuses %j", async (args, text) => {
  const { call } = await inProject({ "chart.mjs": "export default {}" });
  expect(await call("run_workflow", args)).toEqual({ status: "invalid", text: expect.stringMatching(text) });
});

it("keeps the guide out of the tools' descriptions, and makes a saved workflow a command", async () => {
  const { call, specs } = await inProject({ ".troupe/workflows/a.js": SCRIPT });
  expect(JSON.stringify(specs())).not.toContain("pipeline");
  expect((await call("skill", { skill: "workflows" })).text).toMatch(/pipeline.*- tidy: Tidies up.*- best-of/s);
  expect((await call("run_slash_command", { command: "tidy" })).text).toContain('run_workflow with the name "tidy"');
});
