import { loadProject, trustProject } from "@troupe/project";
import { expect, it } from "vitest";
import { listWorkflows } from "../src/catalogue.ts";
import { scene } from "./host.ts";

const script = (name: string, description = "") => `export const meta = ${JSON.stringify({ name, description })}`;

it("finds saved workflows by meta.name, with the nearest winning, and warns of a broken one", async () => {
  const { where, env } = scene({
    "state/workflows/a.js": script("mine", "config"),
    "state/workflows/chart.ts": "export default 1",
    "home/.claude/workflows/a.js": script("shared", "user"),
    "ws/.claude/workflows/a.js": script("shared", "claude"),
    "ws/.claude/workflows/b.js": script("review", "claude"),
    "ws/.claude/workflows/bad.js": "\nconst = 1",
    "ws/.troupe/workflows/c.js": script("review", "troupe"),
    "ws/.troupe/workflows/helper.js": "export const one = 1",
  });
  const project = await loadProject({ ...where, env });
  expect(listWorkflows(project).map(({ name, source, description }) => `${name} ${source} ${description}`)).toEqual([
    "chart global undefined",
    "mine global config",
    "review project troupe",
    "shared project claude",
    ...["best-of", "migrate", "until-green"].map((name) => expect.stringMatching(`^${name} built-in `)),
  ]);
  expect(project.warnings).toEqual([".claude/workflows/bad.js:2: Unexpected token (it is skipped)"]);
});

it("runs a project's statechart by name only while it and its helpers are trusted", async () => {
  const s = scene({ "ws/.troupe/workflows/chart.mjs": 'throw new Error("It ran.");\nexport default 1' });
  const refusal = /Skipped statecharts \(chart\): the project is not trusted/;
  await expect(s.load("chart")).rejects.toThrow(refusal);
  await trustProject({ ...s.where, env: s.env });
  s.write("ws/.troupe/workflows/script.js", script("needs-no-trust"));
  await expect(s.load("chart")).rejects.toThrow("It ran.");
  s.write("ws/.troupe/workflows/helper.mjs", "export const one = 1");
  await expect(s.load("chart")).rejects.toThrow(refusal);
});
