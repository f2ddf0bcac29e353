// Imports only Node's own modules: this runs before anything is installed.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = resolve(fileURLToPath(import.meta.url), "../../..");
export const dist = join(root, "dist");

export const readJson = (...path) => JSON.parse(readFileSync(resolve(root, ...path), "utf8"));

/** The folder of each workspace, relative to the root. */
export function workspaces() {
  return readJson("package.json")
    .workspaces.flatMap((pattern) => {
      if (!pattern.endsWith("/*")) return [pattern];
      const parent = pattern.slice(0, -2);
      return readdirSync(join(root, parent)).map((name) => `${parent}/${name}`);
    })
    .filter((folder) => existsSync(join(root, folder, "package.json")));
}

/** Every file under a folder, relative to the root and in a stable order. */
export function filesUnder(folder) {
  if (!existsSync(join(root, folder))) return [];
  return readdirSync(join(root, folder), { withFileTypes: true })
    .flatMap((entry) => (entry.isDirectory() ? filesUnder(`${folder}/${entry.name}`) : [`${folder}/${entry.name}`]))
    .sort();
}

/** The source of each worker, by its name in a bundle. */
export function workerEntries() {
  const entries = {};
  for (const file of workspaces().flatMap((folder) => filesUnder(`${folder}/src`))) {
    if (!file.endsWith(".worker.ts")) continue;
    const name = basename(file, ".ts");
    if (name in entries) throw new Error(`${entries[name]} and ${file} would both become dist/${name}.js`);
    entries[name] = file;
  }
  return entries;
}

/** The built-in workflows and the types of their globals, which lie beside a bundle as they are written. */
export const workflowFiles = () =>
  filesUnder("packages/workflows/src/workflows").map((file) => ({
    name: `workflows/${basename(file)}`,
    contents: readFileSync(join(root, file)),
  }));

/** `@scope/name` for `@scope/name/deep/file.js`. */
export const packageOf = (specifier) => specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
