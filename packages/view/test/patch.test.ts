import { execFileSync } from "node:child_process";
import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchRepo } from "@troupe/testkit";
import { expect, it } from "vitest";
import { lineNumbersOf, linesOfFile, parsePatch } from "../src/index.ts";

it("reads git's patch by file, with each line's number", () => {
  const cwd = scratchRepo({ "a b/c.txt": "1\n-- 2\n3\n", gone: "x\n", run: "x\n" });
  const files = { "a b/c.txt": "1\ndiff --git a/x b/x\n\x1b\n3\n", 说明: "", image: "\0" };
  for (const [path, content] of Object.entries(files)) writeFileSync(join(cwd, path), content);
  rmSync(join(cwd, "gone"));
  chmodSync(join(cwd, "run"), 0o755);
  execFileSync("git", ["add", "-A"], { cwd });
  const parsed = parsePatch(execFileSync("git", ["diff", "--cached", "--binary"], { cwd, encoding: "utf8" }));
  expect(parsed.map(({ action, path, remarks }) => [action, path, ...remarks])).toEqual([
    ["change", "a b/c.txt"],
    ["delete", "gone"],
    ["create", "image", "binary"],
    ["change", "run", "old mode 100644", "new mode 100755"],
    ["create", "说明"],
  ]);
  expect(linesOfFile(parsed[0]).slice(1)).toEqual([" 1", "--- 2", "+diff --git a/x b/x", "+\\u{1b}", " 3"]);
  expect(lineNumbersOf(parsed[0])).toEqual([undefined, 1, 2, 2, 3, 4]);
});
