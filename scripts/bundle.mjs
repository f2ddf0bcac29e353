// Bundles the CLI and the library into dist/. With --types, adds the declarations that `tsc -b` has emitted.
import { compile } from "./lib/compile.mjs";
import { declarations } from "./lib/declarations.mjs";
import { FINGERPRINT_FILE, fingerprint } from "./lib/fresh.mjs";
import { notices } from "./lib/notices.mjs";
import { dist, readJson, root, workerEntries, workflowFiles } from "./lib/repo.mjs";
import { swapIn } from "./lib/swap.mjs";

const CLI = "apps/cli/src/main.ts";
const LIBRARY = "packages/runtime/src/index.ts";

/** The root's `dependencies` are installed beside the bundle. Everything else is inlined. */
const installed = Object.keys(readJson("package.json").dependencies);
/** The library shares these with its user. The CLI has nobody to share with, and starts sooner with them inlined. */
const INLINED_IN_CLI = ["rxjs", "zod", "ignore"];

async function bundle() {
  // Taken first, so that an edit during the build leaves it stale.
  const builtFrom = fingerprint();
  const builds = await Promise.all([
    compile({
      root,
      entries: { cli: CLI },
      external: installed.filter((name) => !INLINED_IN_CLI.includes(name)),
    }),
    compile({ root, entries: { index: LIBRARY, ...workerEntries() }, external: installed }),
  ]);
  const inlined = builds.flatMap((build) => build.inputs);
  swapIn(dist, {
    chunks: builds.flatMap((build) => build.chunks),
    entries: [
      ...builds.flatMap((build) => build.entries),
      ...workflowFiles(),
      ...(process.argv.includes("--types") ? declarations({ root, entry: LIBRARY, installed }) : []),
      { name: "THIRD-PARTY-NOTICES.txt", contents: notices(root, inlined) },
      { name: FINGERPRINT_FILE, contents: builtFrom },
    ],
  });
}

try {
  await bundle();
} catch (error) {
  // esbuild has already printed its own errors.
  if (!error.errors) console.error(error.message);
  process.exitCode = 1;
}
