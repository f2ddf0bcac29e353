import { realpathSync } from "node:fs";
import { readlink } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import ignore from "ignore";

const MAX_LINK_HOPS = 40;

export const isMissing = (error: unknown): boolean =>
  error instanceof Error && "code" in error && (error.code === "ENOENT" || error.code === "ENOTDIR");

/** For `.catch`: a missing file gives `undefined`, and any other failure stays one. */
export function ifMissing(error: unknown): undefined {
  if (!isMissing(error)) throw error;
}

/** Where a write to the absolute `path` would land. Unlike `realpath`, it follows links to what does not exist yet. */
export async function resolveLinks(path: string, hops = 0): Promise<string> {
  try {
    // Every call needs several of these, and a trip to the thread pool costs more than the system call.
    return realpathSync.native(path);
  } catch (error) {
    ifMissing(error);
  }
  if (hops > MAX_LINK_HOPS) throw new Error(`${path} is a loop of links`);
  const folder = await resolveLinks(dirname(path), hops);
  const entry = join(folder, basename(path));
  const target = await readlink(entry).catch(() => undefined);
  if (target === undefined) return entry;
  // Not `join`, which would cancel a `..` against a link instead of following it.
  return resolveLinks(isAbsolute(target) ? target : `${folder}${sep}${target}`, hops + 1);
}

/** `path` relative to `folder`, with forward slashes; `""` for the folder itself, `undefined` if it lies elsewhere. */
export function pathWithin(folder: string, path: string): string | undefined {
  const steps = relative(folder, path);
  return isAbsolute(steps) || steps.split(sep)[0] === ".." ? undefined : steps.replaceAll(sep, "/");
}

/**
 * Tests relative paths against rules in gitignore syntax; a folder's path ends in `/`.
 * Case and Unicode form count for nothing, because on some disks they name the same file.
 */
export function pathMatcher(rules: string): (path: string) => boolean {
  if (rules.trim() === "") return () => false;
  const matcher = ignore({ ignorecase: true, allowRelativePaths: true }).add(rules.normalize());
  return (path) => path !== "" && path !== "/" && matcher.ignores(path.normalize());
}

/** Rewrites the paths under any of the `others` to the same paths under `root`. `/src/app` is not in `/src/app-old`. */
export function withPathsIn(root: string, others: readonly string[], text: string): string {
  if (!others.some((path) => text.includes(path))) return text;
  const names = others.map((path) => path.replace(/[^\w/]/g, "\\$&")).join("|");
  // A path may also follow a compiler's flag, as in `-I/src/app`, or the scheme of a URL.
  const start = String.raw`(?:(?<![\w./-])|(?<=file://|(?:^|[\s"'=])-[A-Za-z]))`;
  return text.replace(new RegExp(String.raw`${start}(?:${names})(?![\w-]|\.\w)`, "g"), () => root);
}
