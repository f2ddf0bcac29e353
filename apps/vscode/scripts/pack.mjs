// Packs the extension, with a runtime for this machine's platform, into troupe-PLATFORM.vsix at the top of the checkout.
import { existsSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { build } from "esbuild";
import { createJiti } from "jiti";
import { compile } from "../../../scripts/lib/compile.mjs";
import { notices } from "../../../scripts/lib/notices.mjs";
import { filesUnder, readJson, root, workerEntries, workflowFiles } from "../../../scripts/lib/repo.mjs";
import { TARGET, VSIX, writeVsix } from "./vsix.mjs";

const APP = "apps/vscode";
const { version, dependencies } = readJson("package.json");
const INLINED = ["rxjs", "zod", "ignore"];
const external = Object.keys(dependencies).filter((name) => !INLINED.includes(name));
const UNUSED = /\.(map|d\.[cm]?ts)$|^node_modules\/zod\/src\/|\/\.fingerprint$|\/\.retired\.json$/;

const json = (name, value) => ({ name, contents: JSON.stringify(value, null, 2) });
const copies = (folder, rename) =>
  filesUnder(folder).flatMap((file) => (UNUSED.test(file) ? [] : { name: rename(file), path: join(root, file) }));

/** The folders of these packages and of all that they need. npm has left out the native ones of other platforms. */
function installed(names, from = ".", found = new Set()) {
  for (const name of names) {
    const folder = [from, "."]
      .map((at) => posix.join(at, "node_modules", name))
      .find((at) => existsSync(join(root, at)));
    if (!folder || found.has(folder)) continue;
    const { dependencies, optionalDependencies } = readJson(folder, "package.json");
    installed(Object.keys({ ...dependencies, ...optionalDependencies }), folder, found.add(folder));
  }
  return found;
}

const [extension, runtime, { manifest, translations }] = await Promise.all([
  build({
    absWorkingDir: root,
    entryPoints: [`${APP}/src/extension.ts`],
    external: ["vscode"],
    ...{ bundle: true, platform: "node", format: "cjs", target: "node22", mainFields: ["module", "main"] },
    ...{ minifySyntax: true, minifyWhitespace: true, lineLimit: 200, metafile: true, write: false },
  }),
  compile({ root, entries: { host: `${APP}/src/host/main.ts`, ...workerEntries() }, external }),
  createJiti(import.meta.url).import("../src/manifest.ts"),
]);

// A project's custom tools import zod.
const packages = [...installed([...external, "zod"])].filter((folder) => folder.lastIndexOf("node_modules") === 0);
const inlined = [...Object.keys(extension.metafile.inputs), ...runtime.inputs];
await writeVsix(manifest(version), translations()["package.nls.json"].description, [
  json("package.json", manifest(version)),
  ...Object.entries(translations()).map(([name, words]) => json(name, words)),
  { name: "extension.cjs", contents: extension.outputFiles[0].contents },
  { name: "README.md", path: join(root, APP, "README.md") },
  { name: "LICENSE.txt", contents: readFileSync(join(root, "LICENSE")) },
  { name: "THIRD-PARTY-NOTICES.txt", contents: notices(root, inlined) },
  ...copies(`${APP}/media`, (file) => posix.relative(APP, file)),
  json("runtime/package.json", { version, type: "module" }),
  ...[...runtime.entries, ...runtime.chunks, ...workflowFiles()].map(({ name, contents }) => ({
    name: `runtime/${name}`,
    contents,
  })),
  ...copies("dist/web", (file) => file.replace("dist", "runtime")),
  ...packages.flatMap((folder) => copies(folder, (file) => `runtime/${file}`)),
]);
console.error(`Packed for ${TARGET}. Install it with: code --install-extension ${VSIX}`);
