import { use } from "@troupe/testkit";
import { expect, it } from "vitest";
import { asked } from "../src/acp/tool-calls.ts";
import { askedLines } from "../src/view/calls.ts";
import { stage } from "./harness.ts";

const long = `echo ${"word ".repeat(200)}END`;
const tool = `mcp--${"server".repeat(20)}--drop`;

it.each([
  ["apply_patch", {}, "--- a/old.txt\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-gone\n", ["Deletes old.txt", "gone"]],
  ["apply_patch", {}, "--- a/a.png\n+++ /dev/null\nBinary files differ\n", ["Deletes a.png", "Binary files"]],
  ["edit", {}, "--- a/a\n+++ b/a\n@@ -1,9 +1,9 @@\n-x\n[the diff is cut here]\n", ["[the diff is cut here]"]],
  ["execute_command", { command: long, cwd: "web" }, undefined, [long, 'cwd: "web"']],
  [tool, { table: long }, undefined, [tool, long]],
])("shows the terminal and an editor all of call %#", (name, args, diff, parts) => {
  const [call, ask] = [
    { id: "c", name, args },
    { reason: "approval", why: "", diff },
  ];
  const terminal = askedLines(call, ask, { paint: (_, text) => text, width: 40 }).join("\n");
  const { title, content } = asked({ id: "t", workspace: "/w" }, call, ask);
  const editor = [title, ...content.map((item) => item.content?.text ?? item.oldText)].join("\n");
  for (const part of parts) for (const shown of [terminal, editor]) expect(shown).toContain(part);
});

it("shows what waits each time that a run stops for it", async () => {
  const s = await stage(() => use("execute_command", { command: "rm -r out", cwd: "web" }), { "web/out/x": "" });
  for (const args of [
    ["run", "--id", "t", "Tidy up"],
    ["resume", "t"],
  ]) {
    const { stderr } = await s.troupe(...args);
    expect(stderr.split('? run rm -r out\n  cwd: "web"')).toHaveLength(2);
  }
});
