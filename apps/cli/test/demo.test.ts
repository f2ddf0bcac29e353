import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stage } from "./harness.ts";

test("the demo mends its project for real across an interruption, whatever the user's config says", async () => {
  const { troupe, start, env, model } = await stage();
  mkdirSync(env.TROUPE_HOME);
  writeFileSync(join(env.TROUPE_HOME, "config.json"), "{ broken");
  const { code, stdout, stderr } = await troupe("demo");
  expect([code, stdout, model.requests]).toEqual([0, expect.stringContaining("All 4 tests pass."), []]);
  const [before, after] = stderr.split("The demo has interrupted its workflow");
  expect(before).toMatch(/scripted.*◆ Test.*FAIL receipt.*· 3 separate faults.*◆ Fix.*2 of 3 done.*■ interrupted/s);
  expect(after).toMatch(
    /reused discount.*conflict in src\/total\.js.*3 of 3 done · 2 reused.*3 reused · 2 run · saved/s,
  );
  expect(after).not.toMatch(/^\[[13]\]/m);

  const [, cwd, TROUPE_HOME] = /The repository: +(.+)\n.*\n.*TROUPE_HOME=(\S+) troupe show demo/.exec(stderr) ?? [];
  expect(execFileSync(process.execPath, ["test.js"], { cwd, encoding: "utf8" })).toContain("PASS receipt");
  expect((await start(["show", "demo"], { env: { TROUPE_HOME } }).exited).stdout).toMatch(/└ demo\.3 +✓ completed/);
});
