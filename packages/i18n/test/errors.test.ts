import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { translator } from "../src/errors/translate.ts";
import { sentences } from "../src/errors/zh-CN.ts";

it.each([
  ["There is no task with the id t.1.", "没有 ID 为 t.1 的任务。"],
  ["Edits need approval. .git/config is protected.", "编辑需要批准。 .git/config 受保护。"],
  ["The budget of $1.50 is spent.", "预算（$1.50）已用完。"],
  ["Invalid maxCostUsd: must be more than 0.", "maxCostUsd 无效：必须大于 0。"],
  ["HTTP 500: the provider's own words.", "HTTP 500: the provider's own words."],
])("translates %j", (english, chinese) => {
  expect(translator(sentences)(english)).toBe(chinese);
});

it("knows only sentences that the source still has", () => {
  const cwd = join(import.meta.dirname, "../..");
  const files = execFileSync("git", ["ls-files", "-co", "--exclude-standard", "*/src/*.ts", ":!i18n"], {
    cwd,
    encoding: "utf8",
  });
  const source = files
    .trim()
    .split("\n")
    .map((file) => readFileSync(join(cwd, file), "utf8"))
    .join("\n")
    .replaceAll("\\`", "`");
  const pieces = Object.keys(sentences).flatMap((sentence) => sentence.split("{}"));
  expect(pieces.filter((piece) => !source.includes(piece))).toEqual([]);
});
