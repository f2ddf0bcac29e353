import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchDir, until } from "@troupe/testkit";
import { describe, expect, it } from "vitest";
import { inProject } from "./in-project.ts";

const TYPESCRIPT = `
import { readFileSync } from "fs";
import { type CustomToolContext, defineCustomTool, parametersSchema as z } from "@roo-code/types";
import { Mark } from "./lib/mark.js";

export default defineCustomTool({
  name: "greet",
  description: "Greets",
  parameters: z.object({ who: z.string().describe("A name"), times: z.number().default(1) }),
  async execute({ who, times }, context: CustomToolContext): Promise<string> {
    console.log("noise");
    setInterval(() => {}, 1000);
    return [readFileSync(__dirname + "/.env", "utf8"), who.repeat(times) + Mark.Loud, context.mode].join(" ");
  },
});`;

const COMMONJS = `
const { writeFileSync } = require("node:fs");
const tool = (name, execute) => ({ name, description: name, execute });
module.exports = {
  touch: tool("touch", (_, { task }) => (writeFileSync("made", task.cwd), { done: true })),
  boom: tool("boom", () => { throw new Error("no luck"); }),
  quit: tool("quit", () => { console.error("last words"); process.exit(3); }),
  spin: tool("spin", () => { writeFileSync("pid", String(process.pid)); for (;;); }),
};`;

const named = (name: string, result = "") =>
  `export const ${name.replace(/\W/, "")} = { name: "${name}", description: "", execute: () => "${result}" };`;

describe("custom tools", () => {
  it("run from TypeScript that imports Roo Code's types, in every mode and unasked", async () => {
    const { call, specs, modeOf, warnings, root } = await inProject({
      ".roo/tools/greet.ts": TYPESCRIPT,
      ".roo/tools/lib/mark.ts": 'export enum Mark { Loud = "!" }',
      ".roo/tools/.env": "Hello",
    });
    expect(warnings).toEqual([]);
    expect(specs("orchestrator").find(({ name }) => name === "greet")?.parameters).toEqual({
      type: "object",
      properties: { who: { type: "string", description: "A name" }, times: { type: "number", default: 1 } },
      required: ["who"],
    });
    const outcome = await call("greet", { who: "you", times: null }, { mode: modeOf("ask") });
    expect(outcome).toEqual({ status: "ok", text: "Hello you! ask" });
    expect(await call("greet", { who: 1 })).toEqual({ status: "invalid", text: expect.stringContaining("who") });
    expect((await call("greet", { who: "you", loud: true })).text).toContain("unknown: loud");
    expect(readdirSync(join(root, ".roo/tools")).sort()).toEqual([".env", "greet.ts", "lib"]);
  });

  it("work in the task's own copy, and cannot take the task down", async () => {
    const { call, root } = await inProject({ ".roo/tools/many.js": COMMONJS });
    const folder = { root: scratchDir(), originals: [root] };
    expect(await call("touch", {}, { folder })).toEqual({ status: "ok", text: '{"done":true}' });
    expect([readFileSync(join(folder.root, "made"), "utf8"), existsSync(join(root, "made"))]).toEqual([
      folder.root,
      false,
    ]);
    expect(await call("boom")).toEqual({ status: "error", text: "boom failed: no luck" });
    expect(await call("quit")).toEqual({ status: "error", text: expect.stringMatching(/exited with 3.*last words/s) });

    const stop = new AbortController();
    const spinning = call("spin", {}, { signal: stop.signal });
    await until(() => existsSync(join(root, "pid")));
    stop.abort();
    expect(await spinning).toMatchObject({ status: "interrupted" });
  });

  it("do not run code that changed after it was trusted, but may keep data beside it", async () => {
    const { call, root } = await inProject({ ".roo/tools/a.js": named("a", "ran"), ".roo/tools/lib/b.ts": "" });
    writeFileSync(join(root, ".roo/tools/data.json"), "{}");
    expect(await call("a")).toEqual({ status: "ok", text: "ran" });
    writeFileSync(join(root, ".roo/tools/lib/b.ts"), "// changed");
    expect(await call("a")).toMatchObject({ status: "denied" });
  });

  it("are the project's before the user's, and a bad one costs only itself", async () => {
    const home = scratchDir({ ".roo/tools/a.js": named("shared", "user") });
    const files = {
      ".roo/tools/a.js": [named("shared", "project"), named("read_file"), named("a b")].join("\n"),
      ".roo/tools/broken.ts": "export const = ;",
    };
    const { call, warnings } = await inProject(files, { home });
    expect((await call("shared")).text).toBe("project");
    expect(warnings.sort()).toEqual(
      [/a\.js: the tool "a b"/, /a\.js: the tool "read_file"/, /broken\.ts: .*broken\.ts:1:13/].map((pattern) =>
        expect.stringMatching(pattern),
      ),
    );
  });
});
