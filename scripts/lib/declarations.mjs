// Gathers the library's types from what `tsc -b` emitted. TypeScript 7 has no API to parse them with, but it
// prints every import and re-export on a line of its own, in one form.
import { readFileSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { join, posix, relative, sep } from "node:path";
import { packageOf } from "./repo.mjs";

const NAMED = /^(import|export)( type)? \{(.*)\} from "(.+)";$/;
const SPECIFIER = /(?<=^(?:import|export)\b.* from "|\bimport\(")[^"]+/g;
const COMMENT = /^\s*\/?\*/;
const EVERYTHING = "*";

/** The files of `types/`: what `entry` reaches, with imports of workspaces made relative. */
export function declarations({ root, entry, installed }) {
  /** For each source file, the names that are asked of it. */
  const wanted = new Map();

  const sourceOf = (specifier, from) => {
    if (specifier.startsWith(".")) return posix.join(posix.dirname(from), specifier).replace(/\.js$/, ".ts");
    if (specifier.startsWith("@troupe/")) {
      return relative(root, createRequire(join(root, from)).resolve(specifier)).replaceAll(sep, "/");
    }
    if (isBuiltin(specifier) || installed.includes(packageOf(specifier))) return undefined;
    throw new Error(
      `The library's types reach ${specifier} through ${from}, but its users will not have that package.`,
    );
  };

  const linesOf = (file) =>
    readFileSync(join(root, file.replace("/src/", "/dist/").replace(/\.tsx?$/, ".d.ts")), "utf8")
      .split("\n")
      .flatMap((line) => withoutUnwanted(line, wanted.get(file)));

  const visit = (file, names) => {
    const known = wanted.get(file);
    if (known && names.every((name) => known.has(name))) return;
    wanted.set(file, new Set([...(known ?? []), ...names]));
    for (const line of linesOf(file).filter((text) => !COMMENT.test(text))) {
      for (const [specifier] of line.matchAll(SPECIFIER)) {
        const source = sourceOf(specifier, file);
        if (source) visit(source, namesAskedBy(line, specifier, wanted.get(file)));
      }
    }
  };

  const relink = (line, file) =>
    line.replaceAll(SPECIFIER, (specifier) => {
      const source = sourceOf(specifier, file);
      if (!source) return specifier;
      const path = posix.relative(posix.dirname(outputOf(file)), outputOf(source));
      return `${path.startsWith(".") ? "" : "./"}${path}.js`;
    });

  visit(entry, [EVERYTHING]);
  return [...wanted.keys()].map((file) => ({
    name: `${outputOf(file)}.d.ts`,
    contents: asModule(
      linesOf(file)
        .map((line) => (COMMENT.test(line) ? line : relink(line, file)))
        .join("\n"),
    ),
  }));
}

/** `types/runtime/api` for `packages/runtime/src/api.ts`. */
const outputOf = (file) => file.replace(/^(?:packages\/)?(.+?)\/src\/(.+)\.tsx?$/, "types/$1/$2");

/** An index from which nothing is wanted has to stay a module. */
const asModule = (text) => (/^export /m.test(text) ? text : `${text}export {};\n`);

const itemsOf = (list) => list.split(",").flatMap((item) => item.trim() || []);

/** A package's index re-exports all that other packages need. The library's types need only some of it. */
function withoutUnwanted(line, names) {
  const [, verb, type = "", list, specifier] = line.match(NAMED) ?? [];
  if (verb !== "export" || names.has(EVERYTHING)) return [line];
  const kept = itemsOf(list).filter((item) => names.has(item.split(" ").at(-1)));
  return kept.length > 0 ? [`export${type} { ${kept.join(", ")} } from "${specifier}";`] : [];
}

function namesAskedBy(line, specifier, askedOfThisFile) {
  if (/^export (type )?\* from/.test(line)) return [...askedOfThisFile];
  const list = line.match(NAMED)?.[3];
  if (list !== undefined) return itemsOf(list).map((item) => item.replace(/^type /, "").split(" ")[0]);
  const uses = line.split(`import("${specifier}")`).slice(1);
  return uses.length > 0 ? uses.map((rest) => rest.match(/^\.([\w$]+)/)?.[1] ?? EVERYTHING) : [EVERYTHING];
}
