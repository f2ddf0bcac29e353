import { expect, it } from "vitest";
import { pathMatcher, rulesForSubfolder } from "../src/index.ts";

const RULES = [
  "*.pem",
  "/k.pem",
  "a/b/k.pem",
  "A/*/keys/",
  "a/**/k.pem",
  "**/b/keys",
  "a/",
  "/a/b",
  "a/**",
  "/*",
  "a/b/*",
  "keys/",
  "/**",
  "z/k.pem",
];
const PATHS = ["k.pem", "x.txt", "keys/", "keys/x.txt", "c/k.pem", "b/keys/x.txt"];

it("covers from a subfolder just what each rule, and each exception to it, covers from the top", () => {
  for (const rules of RULES.flatMap((rule) => [rule, ...RULES.map((other) => `${rule}\n!${other}`)])) {
    const [fromTop, fromBelow] = [rules, rulesForSubfolder(rulesForSubfolder(rules, "a"), "b")].map(pathMatcher);
    expect(PATHS.filter(fromBelow), rules).toEqual(PATHS.filter((path) => fromTop(`a/b/${path}`)));
  }
});

it("lets a subfolder's own rules win, unless the whole subfolder is covered", () => {
  const covered = (rules) => pathMatcher(rulesForSubfolder(rules, "a", "!k.pem"))("k.pem");
  expect([covered("*.pem"), covered("a/")]).toEqual([false, true]);
});
