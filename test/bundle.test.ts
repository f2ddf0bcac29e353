import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { scratchDir } from "@troupe/testkit";
import { describe, expect, it } from "vitest";
import { compile } from "../scripts/lib/compile.mjs";
import { declarations } from "../scripts/lib/declarations.mjs";
import { notices } from "../scripts/lib/notices.mjs";
import { swapIn } from "../scripts/lib/swap.mjs";

const dependency = (name, code, manifest = {}) => ({
  [`node_modules/${name}/package.json`]: JSON.stringify({ name, version: "1.0.0", license: "MIT", ...manifest }),
  [`node_modules/${name}/index.js`]: code,
  [`node_modules/${name}/LICENSE`]: `The terms of ${name}`,
});

describe("compiling", () => {
  async function bundled() {
    const root = scratchDir({
      "package.json": '{ "type": "module" }',
      "main.ts": `
        import { native } from "native";
        console.log("start");
        const { separator } = await import("./lazy.ts");
        const { modern } = await import("@scope/modern");
        console.log(separator, modern, native);`,
      "lazy.ts": 'export { separator } from "old";',
      ...dependency("old", 'console.log("old loaded"); exports.separator = require("path").posix.sep;'),
      ...dependency("@scope/modern", 'export const modern = "modern";', { type: "module" }),
      ...dependency("native", "exports.native = require('path').basename(__dirname);"),
    });
    const build = await compile({ root, entries: { main: "main.ts" }, external: ["native"] });
    swapIn(join(root, "dist"), build);
    return { root, build };
  }

  it("keeps dynamic imports lazy and their names whole, and leaves externals in place", async () => {
    const { root } = await bundled();
    const output = execFileSync(process.execPath, [join(root, "dist/main.js")], { encoding: "utf8" });
    expect(output).toBe("start\nold loaded\n/ modern native\n");
  });

  it("refuses an import() of CommonJS, whose names would be lost", async () => {
    const root = scratchDir({ "main.ts": 'await import("old");', ...dependency("old", "exports.name = 1;") });
    await expect(compile({ root, entries: { main: "main.ts" }, external: [] })).rejects.toThrow(/main\.ts.*"old"/);
  });

  it("carries the licence of each inlined package", async () => {
    const { root, build } = await bundled();
    expect(notices(root, build.inputs).match(/The terms of .*/g)).toEqual([
      "The terms of @scope/modern",
      "The terms of old",
    ]);
  });
});

it("keeps a replaced chunk for a day from when it was replaced", () => {
  const folder = scratchDir();
  const buildAt = (hours, name) => {
    swapIn(folder, { chunks: [{ name, contents: "" }], entries: [] }, hours * 3_600_000);
    return readdirSync(folder).filter((file) => !file.startsWith("."));
  };
  buildAt(0, "a.js");
  expect(buildAt(100, "b.js")).toEqual(["a.js", "b.js"]);
  expect(buildAt(101, "c.js")).toEqual(["a.js", "b.js", "c.js"]);
  expect(buildAt(124.5, "c.js")).toEqual(["b.js", "c.js"]);
});

describe("the library's types", () => {
  const gather = (index) =>
    declarations({
      root: scratchDir({
        "packages/top/dist/index.d.ts": index,
        "packages/top/dist/parts.d.ts": 'export { type Open } from "./open.ts";\nexport { shut } from "./shut.ts";',
        "packages/top/dist/open.d.ts": 'export type Open = import("zod").ZodString;',
        "packages/top/dist/shut.d.ts": 'import type { Actor } from "xstate";\nexport declare const shut: Actor;',
      }),
      entry: "packages/top/src/index.ts",
      installed: ["zod"],
    });

  it("hold only what is reachable", () => {
    expect(gather('export type { Open as Renamed } from "./parts.ts";')).toEqual([
      { name: "types/top/index.d.ts", contents: 'export type { Open as Renamed } from "./parts.js";' },
      { name: "types/top/parts.d.ts", contents: 'export { type Open } from "./open.js";' },
      { name: "types/top/open.d.ts", contents: 'export type Open = import("zod").ZodString;' },
    ]);
  });

  it("may not name a package that users will lack", () => {
    expect(() => gather('export * from "./parts.ts";')).toThrow("xstate through packages/top/src/shut.ts");
  });
});
