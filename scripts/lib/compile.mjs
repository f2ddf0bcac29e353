import { basename } from "node:path";
import { build } from "esbuild";

/** Inlined CommonJS still calls `require` for Node's own modules. */
export const REQUIRE =
  'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);';

/**
 * Compiles `entries` (output name to source file) and writes nothing. Each dynamic import becomes a chunk.
 * All output is flat, so `new URL("./x.worker.js", import.meta.url)` is right in any chunk.
 */
export async function compile({ root, entries, external }) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: entries,
    outdir: "dist",
    chunkNames: "chunk-[hash]",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    external,
    // From ES modules, unused code can be dropped.
    mainFields: ["module", "main"],
    define: { "process.env.NODE_ENV": '"production"' },
    banner: { js: REQUIRE },
    // Names stay, and lines stay short, so that a stack trace can be read.
    minifySyntax: true,
    minifyWhitespace: true,
    lineLimit: 200,
    legalComments: "eof",
    metafile: true,
    write: false,
    logLevel: "warning",
  });
  refuseLazyCommonJs(metafile.inputs);
  const files = outputFiles.map(({ path, contents }) => ({ name: basename(path), contents }));
  const isEntry = ({ name }) => basename(name, ".js") in entries;
  return {
    entries: files.filter(isEntry),
    chunks: files.filter((file) => !isEntry(file)),
    inputs: Object.values(metafile.outputs).flatMap((output) =>
      Object.keys(output.inputs).filter((file) => output.inputs[file].bytesInOutput > 0),
    ),
  };
}

/** A chunk made from CommonJS has only a default export, so `const { x } = await import("pkg")` gives `undefined`. */
function refuseLazyCommonJs(inputs) {
  const found = Object.entries(inputs).flatMap(([importer, { imports }]) =>
    imports
      .filter(({ kind, path }) => kind === "dynamic-import" && inputs[path]?.format === "cjs")
      .map(({ original }) => `${importer} loads the CommonJS package "${original}" with import().`),
  );
  if (found.length > 0)
    throw new Error(`${found.join("\n")}\nImport it statically, from a module that is loaded lazily.`);
}
