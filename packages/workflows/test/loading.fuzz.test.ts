import { parseWorkflow } from "@troupe/project/workflow-file";
import { UsageError } from "@troupe/protocol";
import { seeded } from "@troupe/testkit";
import fc from "fast-check";
import { expect, it } from "vitest";
import { META, scene, start } from "./host.ts";

const ENDLESS = "for (;;);";
const STATEMENTS = [
  ...["await agent('a')", "return args", "return `a\nb`", "return String.raw`a\nb`", "log('a\\\nb')", "null.x"],
  ...["// export default", "/* a\nb */", "const args = 1", "function f() {}", "'use strict'", "é = '😀'", ENDLESS],
];
/** What breaks a script, or what its two parsers could read differently. */
const ODDITIES = [
  ...["{", "}", "})", "`", "'", "/*", "\\", "\0", "\ud800", "\u2028", "<!--", "-->", "#!x", "await /}/", "let await"],
  ...["import 'x'", "import.meta", "export const b = 1", "{ export const c = 1 }", "new.target", "yield", "return"],
  ...["using d = null", "/(?i:a)/v", "class A { #a; #a }", "with (a) {}", "010", "break", "let meta", META],
];

const nested = fc
  .tuple(
    fc.constantFrom(["[", "]"], ["(", ")"], ["{a:", "}"], ["''+", ""], ["!", ""]),
    fc.constantFrom(9, 900, 6000, 20_000),
  )
  .map(([[open, close], depth]) => `${open.repeat(depth)}1${close.repeat(depth)}`);

const { value } = fc.letrec<{ value: string }>((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom("'a'", "''", "`a\nb`", "1", "1n", "null", "/a/", "x", "-1", "f()", "[,]", "{ ...a }", "{ a() {} }"),
    fc.array(tie("value"), { maxLength: 2 }).map((items) => `[${items}]`),
    fc.tuple(tie("value"), tie("value")).map((sides) => sides.join(" +\n")),
    fc
      .tuple(fc.constantFrom("title", "toString", "__proto__", "[a]"), tie("value"))
      .map(([key, one]) => `{ ${key}: ${one} }`),
  ),
}));

const meta = fc
  .tuple(fc.constantFrom("name", "description", "phases", "other"), fc.oneof({ arbitrary: value, weight: 9 }, nested))
  .map(([key, one]) => `export const meta = { name: "n", description: "d",\n${key}: ${one} };`);

const line = fc.oneof(
  { arbitrary: fc.constantFrom(...STATEMENTS), weight: 12 },
  { arbitrary: fc.constantFrom(...ODDITIES), weight: 4 },
  nested.map((expression) => `void ${expression}`),
  fc.string({ unit: "binary" }).map((text) => text.replace(/[\r\ufeff]/g, "")),
);

/** Scripts, near misses and noise, with LF and no BOM. */
const text = fc
  .tuple(
    fc.constantFrom("", "", "#!/usr/bin/env troupe\n", "// A comment\n", "--> a comment\n"),
    fc.oneof({ arbitrary: fc.constant(META), weight: 4 }, { arbitrary: meta, weight: 2 }, line),
    fc.array(line, { maxLength: 4 }),
  )
  .map(([top, first, rest]) => top + [first, ...rest].join("\n"));

const asWindowsSavesIt = (clean: string) => `\ufeff${clean.replaceAll("\n", "\r\n")}`;

function refusalOf(error: Error, script: string): string {
  expect(error).toBeInstanceOf(UsageError);
  const lineNumber = Number(/^script:(\d+): \S/.exec(error.message)?.[1]);
  expect(lineNumber, error.message).toBeGreaterThan(0);
  expect(lineNumber, error.message).toBeLessThanOrEqual(script.split(/[\n\u2028\u2029]/).length);
  return error.message;
}

it("reads any `meta`, or names the line that is wrong with it", () => {
  const property = fc.property(meta, (script) => {
    let parsed: ReturnType<typeof parseWorkflow>;
    try {
      parsed = parseWorkflow("script", script);
    } catch (error) {
      return void refusalOf(error, script);
    }
    expect(parsed).toMatchObject({ kind: "script", name: expect.any(String), description: expect.any(String) });
  });
  fc.assert(property, { ...seeded(1, 300), examples: [["export const meta = { name: { toString: 1 } + '' }"]] });
});

it("makes a program of any text or names the line that is wrong, the same with a BOM and CRLF", async () => {
  const { loader, where } = scene();
  async function outcomeOf(script: string) {
    const loaded = await loader.load({ text: script }, where).catch((error) => refusalOf(error, script));
    if (typeof loaded === "string") return loaded;
    const source = { ...loaded.source, text: undefined };
    if (script.includes(ENDLESS)) return { source };
    const { output, steps, said } = start(loaded.program, { args: 1 });
    return { source, output: await output.catch(({ message }) => ({ message })), steps, said };
  }
  const property = fc.asyncProperty(text, async (script) => {
    const [clean, saved] = [await outcomeOf(script), await outcomeOf(asWindowsSavesIt(script))];
    // How deep a parser gets before the stack runs out depends on how far V8 has optimised it.
    if (![clean, saved].some((one) => /stack/.test(JSON.stringify(one)))) expect(saved).toEqual(clean);
  });
  await fc.assert(property, seeded(1, 30));
});
