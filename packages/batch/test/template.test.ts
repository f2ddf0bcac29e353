import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { scratchDir } from "@troupe/testkit";
import { expect, it } from "vitest";
import { commandOf, scriptOf } from "../src/template.ts";

const CELLS = ["", "two  words", "it's", '"; touch made; "', "$(touch made) `touch made`", "*", "a\nb\\", "{{cell}}"];

it.each([
  "printf '[%s]' {{cell}}",
  `printf '[%s]' "{{cell}}"`,
  "printf '[%s]' '{{ Cell }}'",
  `: "it's" \\"; printf '[%s]' {{cell}}`,
  `printf %s "$(printf '[%s]' {{cell}})"`,
])("gives a cell as one word to %s", (command) => {
  const cwd = scratchDir({ there: "" });
  for (const text of CELLS) {
    const check = { command, cells: [["cell", text]] };
    const { command: script, variables } = scriptOf(check);
    const run = (code, env) => execFileSync("/bin/sh", ["-c", code], { cwd, env, encoding: "utf8" });
    expect(run(script, variables)).toBe(`[${text}]`);
    expect(run(commandOf(check), {})).toBe(`[${text}]`);
  }
  expect(readdirSync(cwd)).toEqual(["there"]);
});

it("leaves a Go template alone", () => {
  const command = "docker inspect -f '{{.Id}}' app";
  expect(scriptOf({ command, cells: [] }).command).toBe(command);
});
