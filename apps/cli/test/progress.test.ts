import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { byMark, call, finish, perTurn, scratchDir, use } from "@troupe/testkit";
import { Recording } from "@troupe/view";
import { expect, test } from "vitest";
import { themeOf } from "../src/tui/screen/look.ts";
import { activityRows } from "../src/tui/transcript/activity.ts";
import { Printer } from "../src/tui/transcript/printer.ts";
import { stage } from "./harness.ts";

test("only work that changed something is called held, and accepting it announces no switch", async () => {
  const calls = ["WRITE", "IDLE"].map((message) => call("new_task", { mode: "code", message, hold: true }));
  const { troupe } = await stage(
    byMark({
      ROOT: perTurn({ calls }, use("review_task", { task_id: "t.1", decision: "accept" }), finish()),
      WRITE: perTurn(use("write_to_file", { path: "new.txt", content: "new\n" }), finish("wrote")),
      IDLE: perTurn(finish("looked")),
    }),
  );
  const { stderr } = await troupe("run", "ROOT", "--id", "t", "--yes");
  expect(stderr).toMatch(/\[1\] ✓ held: wrote.*\[1\] ⇡ merged into t/s);
  expect(stderr).toContain("[2] ✓ completed: looked");
  expect(stderr).not.toContain("now code");
});

test("the terminal UI shows a workflow's phases, their progress and its log", async () => {
  const { troupe } = await stage();
  const file = join(scratchDir(), "two.js");
  const body = 'phase("Try"); log("both at once"); await parallel([() => sh("true"), () => sh("true")]);';
  writeFileSync(file, `export const meta = { name: "two", description: "Two commands" };\n${body}`);
  const { stdout } = await troupe("workflow", file, "--id", "t", "--yes", "--output-format", "stream-json");
  const events = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const recording = new Recording("t", events.slice(0, events.findIndex(({ type }) => type === "step.ended") + 1));
  const look = { ...themeOf({ LANG: "zh_CN.UTF-8" }), paint: (_, text) => text, width: 80 };
  const printed: string[] = [];
  const printer = new Printer(recording, "t", (block) => printed.push(...block(look)));
  expect(printed).toEqual(expect.arrayContaining(["◆ Try", "· both at once"]));
  expect(activityRows(recording, printer, true, look)).toContain("  Try ━━━━━━────── 已完成 1/2");
});
