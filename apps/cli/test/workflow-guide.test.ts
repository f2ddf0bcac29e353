import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { byMark, finish, perTurn, scratchDir, use } from "@troupe/testkit";
import { expect, it } from "vitest";
import { JSON_OUTPUT, stage } from "./harness.ts";

const GUIDE = readFileSync(new URL("../../../docs/workflows.md", import.meta.url), "utf8");

const testing = (name: string, cases: number) =>
  perTurn(
    use("write_to_file", { path: `src/${name}.test.js`, content: `require("./${name}.js");\n` }),
    use("attempt_completion", { result: { cases } }),
  );

it("runs the guide's first script, and calls no model after the edit that it suggests", async () => {
  const files = { "src/a.js": "", "src/b.js": "", "src/c.js": "", "src/c.test.js": "" };
  const { troupe, model, has } = await stage(
    byMark({ "for src/a.js": testing("a", 2), "for src/b.js": testing("b", 3) }),
    files,
  );
  const file = join(scratchDir(), "add-tests.js");
  const outputOf = async (script: string) => {
    writeFileSync(file, script);
    return (await troupe("workflow", file, "--id", "tests", "--yes", ...JSON_OUTPUT)).json.output;
  };
  const script = /```js\n(.*?)```/s.exec(GUIDE)?.[1] ?? "";
  expect(await outputOf(script)).toEqual({ passed: true, cases: [2, 3] });
  expect(await outputOf(script.replace(/^return .*/m, "return written.length"))).toBe(2);
  expect([has("src/a.test.js"), has("src/b.test.js"), model.requests.length]).toEqual([true, true, 4]);
});

it("lists a saved workflow beside the bundle's own, and starts it from a slash command once approved", async () => {
  const saved = 'export const meta = { name: "greet", description: "Greets" }\nreturn agent("GREET " + args)';
  const root = perTurn(use("run_workflow", { name: "greet", args: "Ada" }), finish());
  const script = byMark({ "/greet": root, "GREET Ada": () => finish("Hello, Ada") });
  const { troupe, model } = await stage(script, { ".claude/workflows/a.js": saved });
  expect((await troupe("workflows")).stdout).toMatch(/greet +project +Greets\nbest-of +built-in/);

  expect((await troupe("run", "/greet Ada", "--id", "t")).code).toBe(3);
  expect(JSON.stringify(model.requests[0]?.body)).toContain("Call run_workflow with the name");
  await troupe("approve", "t");
  expect((await troupe("resume", "t")).code).toBe(0);
  expect(JSON.stringify(model.requests.at(-1)?.body)).toContain("Hello, Ada");
});
