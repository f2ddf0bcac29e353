import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { expect, it } from "vitest";
import { commitMessage, isBranchName } from "../src/index.ts";

it("takes as a branch's name what git takes", () => {
  const piece = fc.constantFrom("a", "a", "é", "/", "/", ".", "-", "@", "{", ".lock", "#", " ", "~", "HEAD", "\\");
  const names = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(""));
  for (const name of fc.sample(names, { seed: 1, numRuns: 120 }).filter((name) => name !== "@")) {
    const { status } = spawnSync("git", ["check-ref-format", "--branch", name]);
    expect([name, isBranchName(name)]).toEqual([name, status === 0]);
  }
});

it.each([
  ["Rename the helper.", "Rename the helper"],
  ["## Summary\n\n- **Ported** `a.js` to modules. Tests pass.", "Ported a.js to modules"],
  ["\u001b[31mMend\u0000 the\tparser\r\nand more", "Mend the parser"],
  ["word ".repeat(40), `${"word ".repeat(14).trim()}…`],
  ['{"count": 3}', "Count the files"],
  ["Done.", "Count the files"],
])("words the result %j as one short line", (result, subject) => {
  expect(commitMessage({ result, prompt: "Count the files.\nThen stop." }).subject).toBe(subject);
});
