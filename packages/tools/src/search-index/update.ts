import { existsSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join, sep } from "node:path";
import { type Encoding, hashOf, pathMatcher, ripgrep } from "@troupe/workspace";
import { TextFile } from "../files/text-file.ts";
import type { Chunker } from "./chunker.ts";
import type { ChunkedFile, FileVersion, IndexStore } from "./store.ts";

const MAX_FILES = 100_000;
const MAX_FILE_BYTES = 2 ** 20;
const BATCH = 50;
const BUDGET_MS = 30_000;
/** A file this fresh could change again without its time changing. */
const SETTLE_MS = 2000;

/** Generated files would crowd out what people wrote, and secrets must not travel to an embeddings endpoint. */
const NOT_INDEXED = [
  ...["*.lock", "*-lock.json", "*-lock.yaml", "go.sum", "*.min.js", "*.min.css", "*.map", "*.svg", "*.pdf", "*.log"],
  ...[".env", ".env.*", "*.env", ".npmrc", ".netrc", "*.pem", "*.key", "id_rsa", "id_ed25519", "/.roo/mcp.json"],
].join("\n");

export interface Update {
  folder: string;
  /** In gitignore syntax. */
  ignore: string;
  signal: AbortSignal;
}

/** Brings the index up to date with a folder, reading only what changed. Returns whether it got through all of it. */
export async function updateIndex(
  store: IndexStore,
  chunker: Chunker,
  update: Update,
  encoding?: Encoding,
): Promise<boolean> {
  const { folder, signal } = update;
  const deadline = performance.now() + BUDGET_MS;
  const { paths, complete } = await indexable(update);
  const known = store.stamps(folder);
  const changed = paths.flatMap((path) => {
    const stamp = stampOf(join(folder, path));
    if (stamp && stamp === known.get(path)) known.delete(path);
    else if (stamp !== undefined) return [{ folder, path, stamp }];
    return [];
  });
  // What is left is changed or gone. If time runs out, a changed file is better missing than shown as it was.
  store.forget(folder, known.keys());
  for (const other of store.folders()) if (!existsSync(other)) store.forget(other, store.stamps(other).keys());

  while (changed.length > 0 && performance.now() < deadline) {
    signal.throwIfAborted();
    store.add(await unknownAmong(changed.splice(0, BATCH), store, chunker, encoding));
  }
  store.sweep();
  return complete && changed.length === 0;
}

/** Links the files whose content the index has, and returns the others in chunks. */
async function unknownAmong(
  files: readonly Omit<FileVersion, "hash">[],
  store: IndexStore,
  chunker: Chunker,
  encoding?: Encoding,
) {
  const unknown: ChunkedFile[] = [];
  for (const found of files) {
    const bytes = await readFile(join(found.folder, found.path)).catch(() => undefined);
    if (!bytes) continue;
    const file = { ...found, hash: hashOf(bytes) };
    if (store.link(file)) continue;
    unknown.push({
      ...file,
      chunks: await chunker.chunk(file.path, TextFile.from(bytes, encoding)?.text.replaceAll("\0", "") ?? ""),
    });
  }
  return unknown;
}

/** Links are not followed, so nothing outside the folder or under an ignored path gets in. */
async function indexable({ folder, ignore, signal }: Update): Promise<{ paths: string[]; complete: boolean }> {
  const all: string[] = [];
  const { complete } = await ripgrep(["--files", "--null"], {
    cwd: folder,
    separator: "\0",
    timeoutMs: BUDGET_MS,
    signal,
    onRecord: (path) => all.push(path.replaceAll(sep, "/")) < MAX_FILES,
  });
  const [isIgnored, isUnwanted] = [pathMatcher(ignore), pathMatcher(NOT_INDEXED)];
  return { paths: all.filter((path) => !isIgnored(path) && !isUnwanted(path)).sort(), complete };
}

/** `undefined` for a file that is not to be read, and `""` for one whose times cannot be relied on yet. */
function stampOf(path: string): string | undefined {
  try {
    const { size, mtimeMs, ctimeMs } = statSync(path);
    if (size > MAX_FILE_BYTES) return undefined;
    return Math.abs(Date.now() - ctimeMs) < SETTLE_MS ? "" : `${size} ${mtimeMs} ${ctimeMs}`;
  } catch {
    return undefined;
  }
}
