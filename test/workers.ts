import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import type { Plugin } from "vitest/config";
import { REQUIRE } from "../scripts/lib/compile.mjs";
import { readJson } from "../scripts/lib/repo.mjs";

const WORKER_URL = /new URL\("\.\/([\w-]+\.worker)\.js", import\.meta\.url\)/g;

/** A thread cannot run TypeScript, so each worker that the code under test names is compiled for it. */
export const workers = (root: string): Plugin => ({
  name: "workers",
  enforce: "pre",
  // Compiling is a side effect of the transform, so its result must not come from the cache.
  configureVitest({ experimental_defineCacheKeyGenerator }) {
    experimental_defineCacheKeyGenerator(({ sourceCode }) => (sourceCode.includes(".worker.js") ? false : undefined));
  },
  transform(code, id) {
    if (!id.includes("/src/") || !code.includes(".worker.js")) return;
    return code.replace(WORKER_URL, (_, name) => {
      const outfile = join(root, "node_modules/.cache/workers", `${name}.mjs`);
      compile(join(dirname(id), `${name}.ts`), outfile);
      return `new URL(${JSON.stringify(pathToFileURL(outfile))})`;
    });
  },
});

function compile(entry: string, outfile: string): void {
  const { outputFiles } = buildSync({
    entryPoints: [entry],
    bundle: true,
    format: "esm",
    platform: "node",
    external: Object.keys(readJson("package.json").dependencies),
    banner: { js: REQUIRE },
    write: false,
  });
  // Another run may be reading the last one.
  const draft = `${outfile}.${process.pid}`;
  mkdirSync(dirname(outfile), { recursive: true });
  writeFileSync(draft, outputFiles.map(({ text }) => text).join(""));
  renameSync(draft, outfile);
}
