import { readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { basename, join, posix } from "node:path";
import { describe, expect, it } from "vitest";
import { filesUnder, packageOf, readJson, root, workspaces } from "../scripts/lib/repo.mjs";

/** From the top down. A workspace imports only from the floors below its own. */
const FLOORS = [
  ["cli", "vscode"],
  ["web"],
  ["server"],
  ["runtime"],
  ["workers"],
  ["batch"],
  ["engine"],
  ["providers", "context", "tracing"],
  ["tools", "roo-import"],
  ["workflows"],
  ["project", "machines"],
  ["workspace", "journal", "testkit", "view"],
  ["protocol", "i18n"],
];

/** These do no I/O and run in a browser too, so they import nothing else, not even Node's own modules. */
const PURE = {
  i18n: [],
  view: ["@troupe/protocol"],
  protocol: ["rxjs", "zod"],
  machines: ["@troupe/protocol", "rxjs", "xstate", "zod"],
};

const IMPORT = /^(?:import|export)\s(?:[\w\s{},*$]*\sfrom\s)?"([^"]+)"|^(?!\s*\/?[*/]).*?\bimport\(\s*"([^"]+)"/gm;

const floorOf = (name) => FLOORS.findIndex((floor) => floor.includes(name));
const ours = (names) => names.filter((name) => name.startsWith("@troupe/")).map((name) => basename(name));

function importsOf(folder) {
  return filesUnder(`${folder}/src`)
    .filter((file) => /\.tsx?$/.test(file))
    .flatMap((file) =>
      [...readFileSync(join(root, file), "utf8").matchAll(IMPORT)].map((match) => ({
        file,
        from: match[1] ?? match[2],
      })),
    );
}

describe.each(workspaces())("%s", (folder) => {
  const name = basename(folder);
  const manifest = readJson(folder, "package.json");
  const declared = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
  const imports = importsOf(folder);
  const outside = imports.filter(({ from }) => !from.startsWith("."));

  it("imports only downwards", () => {
    expect(FLOORS.flat()).toContain(name);
    const upwards = outside.filter(({ from }) => ours([packageOf(from)]).some((to) => floorOf(to) <= floorOf(name)));
    expect(upwards).toEqual([]);
    expect(ours(declared).filter((to) => floorOf(to) <= floorOf(name))).toEqual([]);
  });

  it("reaches other workspaces only by name", () => {
    const leaves = ({ file, from }) => !posix.join(posix.dirname(file), from).startsWith(`${folder}/`);
    expect(imports.filter((one) => one.from.startsWith(".") && !one.from.endsWith(".json") && leaves(one))).toEqual([]);
  });

  it("declares what it imports", () => {
    // The editor provides its own module to an extension.
    const isGiven = (from) => isBuiltin(from) || (name === "vscode" && from === "vscode");
    expect(outside.filter(({ from }) => !isGiven(from) && !declared.includes(packageOf(from)))).toEqual([]);
  });

  it("is type-checked, after the workspaces that it depends on", () => {
    const referencesOf = (at) => (readJson(at, "tsconfig.json").references ?? []).map(({ path }) => basename(path));
    expect(referencesOf(".")).toContain(name);
    expect(referencesOf(folder).sort()).toEqual(ours(declared).sort());
  });

  if (name in PURE) {
    it("is pure", () => {
      expect(outside.filter(({ from }) => !PURE[name].includes(packageOf(from)))).toEqual([]);
    });
  }
});

it("asks for each package at one version everywhere, since the bundle holds one copy", () => {
  const ranges = {};
  for (const folder of [".", ...workspaces()]) {
    const { dependencies, devDependencies, peerDependencies } = readJson(folder, "package.json");
    for (const [name, range] of Object.entries({ ...dependencies, ...devDependencies, ...peerDependencies })) {
      ranges[name] = new Set(ranges[name]).add(range);
    }
  }
  expect(Object.entries(ranges).filter(([, distinct]) => distinct.size > 1)).toEqual([]);
});

it("sees the imports that it judges", () => {
  expect(importsOf("packages/journal").map(({ from }) => from)).toEqual(
    expect.arrayContaining(["@troupe/protocol", "libsql", "node:fs", "zod", "./journal.ts"]),
  );
});
