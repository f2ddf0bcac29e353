// Which of its parent's ignored files a copy gets, and from where.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, posix, relative } from "node:path";
import ignore from "ignore";
import { pathWithin } from "../../paths.ts";
import type { Database } from "../database.ts";
import { inTurns } from "../files.ts";
import { foldersAbove, fromRaw, lookAt, type RawPath, statOf, toRaw } from "../paths.ts";
import { topAbove } from "../repository.ts";
import { listFolder } from "../take/listing.ts";
import { isDependency } from "./dependencies.ts";
import { activeVirtualEnv, virtualEnvPath } from "./python.ts";
import { unlessUnreadable } from "./scan.ts";

export interface Source {
  /** Relative to the copy. */
  path: string;
  source: string;
  isDependency: boolean;
  /** It is copied whatever its size. */
  isRequired: boolean;
}

/** Bytecode names the parent's files, and a process id one of the parent's processes. The rest are Troupe's drafts. */
export const NEVER_COPIED = /^(__pycache__|.*\.pid|\.troupe-(apply|draft)-.*)$/;

/** Where a copy has the `node_modules` of the folders above the workspace, laid out as they are there. */
const ABOVE = "node_modules/.above";

/** The outermost files and folders of the parent that no snapshot of it would hold. `taken` are the copy's own. */
export async function findIgnored(db: Database, parent: string, copy: string, taken: ReadonlyMap<RawPath, unknown>) {
  const listed = await listFolder(db, parent);
  const folders = new Set(listed.flatMap(foldersAbove));
  const visible = new Set([".git", ...listed, ...folders]);
  const included = ignore({ ignorecase: false, allowRelativePaths: true }).add(
    unlessUnreadable(() => readFileSync(join(parent, ".worktreeinclude"), "utf8")) ?? "",
  );
  const [inParent, inCopy] = [lookAt(parent), lookAt(copy)];
  const found: Source[] = [];
  await inTurns(["", ...folders], (folder) => {
    // The copy also lacks the ignore rules of a folder that it lacks.
    if (folder && !(inParent(folder)?.isDirectory() && inCopy(folder)?.isDirectory())) return;
    for (const name of unlessUnreadable(() => readdirSync(join(parent, fromRaw(folder)))) ?? []) {
      const path = posix.join(fromRaw(folder), name);
      if (visible.has(toRaw(path)) || taken.has(toRaw(path)) || name === ".git" || NEVER_COPIED.test(name)) continue;
      const dependency = isDependency(parent, path);
      const isRequired = dependency || included.ignores(path) || included.ignores(`${path}/`);
      found.push({ path, source: sourceOf(parent, path, isRequired), isDependency: dependency, isRequired });
    }
  });
  // A folder that holds the copy or the store, as Troupe's home does, cannot also be inside the copy.
  return found.filter(({ source }) => [copy, db.home].every((own) => pathWithin(source, own) === undefined));
}

/** A link to a file or to dependencies that are kept elsewhere is followed, or a write would go through it. */
function sourceOf(parent: string, path: string, isRequired: boolean): string {
  const link = join(parent, path);
  const end = unlessUnreadable(() => realpathSync(link));
  return end && pathWithin(parent, end) === undefined && (isRequired || statSync(end).isFile()) ? end : link;
}

const dependencyAt = (path: string, source: string): Source => ({ path, source, isDependency: true, isRequired: true });

/** The `node_modules` between a workspace and the top of its repository, the nearest first. */
export function findModulesAbove(workspace: string): Source[] {
  const top = topAbove(workspace) ?? workspace;
  const found: Source[] = [];
  for (let folder = workspace; folder !== top; ) {
    folder = dirname(folder);
    const modules = join(folder, "node_modules");
    if (existsSync(modules)) found.push(dependencyAt(join(ABOVE, relative(top, modules)), realpathSync(modules)));
  }
  return found;
}

/** The activated virtualenv, if it lies outside the workspace. A copy of a copy gets its parent's version. */
export function findVirtualEnv(db: Database, parent: string, originals: readonly string[]): Source[] {
  const active = activeVirtualEnv(db.env);
  if (!active || originals.some((folder) => pathWithin(folder, active) !== undefined)) return [];
  const path = virtualEnvPath(active);
  return [dependencyAt(path, realpathSync(statOf(join(parent, path)) ? join(parent, path) : active))];
}

/** The packages and commands in a `node_modules`, relative to it. */
export const packagesIn = (modules: string): string[] =>
  (unlessUnreadable(() => readdirSync(modules)) ?? []).flatMap((name) => {
    if (name === ".bin" || name.startsWith("@"))
      return packagesIn(join(modules, name)).map((inner) => `${name}/${inner}`);
    return name.startsWith(".") ? [] : [name];
  });
