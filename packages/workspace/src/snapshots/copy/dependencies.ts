import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { basename, join, posix } from "node:path";
import ignore from "ignore";
import type { Database } from "../database.ts";
import { foldersAbove, fromRaw, type RawPath, records, unlessMissing } from "../paths.ts";
import { askGit, findRepository } from "../repository.ts";

const LOCKFILES = new Set([
  "package-lock.json",
  "npm-shrinkwrap.json",
  "pnpm-lock.yaml",
  "yarn.lock",
  "bun.lock",
  "bun.lockb",
  "deno.lock",
  "uv.lock",
  "poetry.lock",
  "pdm.lock",
  "Pipfile.lock",
  "pylock.toml",
  "Cargo.lock",
  "go.sum",
  "Gemfile.lock",
  "composer.lock",
  "mix.lock",
  "pubspec.lock",
  "packages.lock.json",
  "gradle.lockfile",
  "Package.resolved",
  "Podfile.lock",
]);

/** Whether a change to this file means that installed dependencies are out of date. */
export const isLockfile = (path: string): boolean =>
  LOCKFILES.has(basename(path)) || /^requirements.*\.txt$/.test(basename(path));

const MANIFEST = /(^|\/)(package\.json|pyproject\.toml|setup\.py|setup\.cfg|Pipfile|requirements[^/]*\.txt)$/;

/** What package managers have installed at the top of a folder, and beside each manifest among its files. */
export async function findDependencies(folder: string, files: RawPath[]): Promise<string[]> {
  const projects = files.filter((path) => MANIFEST.test(path)).map((path) => posix.dirname(fromRaw(path)));
  const found: string[] = [];
  for (const project of new Set([".", ...projects])) {
    if (project.split("/").includes("node_modules")) continue;
    for (const name of (await unlessMissing(readdir(join(folder, project)))) ?? []) {
      const path = posix.join(project, name);
      if (name === "node_modules" || existsSync(join(folder, path, "pyvenv.cfg"))) found.push(path);
    }
  }
  return found;
}

const IGNORED = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];

/** The ignored files and folders that `.worktreeinclude` matches. An ignored folder comes whole or not at all. */
export async function findIncluded(db: Database, folder: string): Promise<string[]> {
  const text = await unlessMissing(readFile(join(folder, ".worktreeinclude"), "utf8"));
  if (!text) return [];
  const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(text);
  return records(await askGit(db, folder, await findRepository(db, folder), IGNORED))
    .map(fromRaw)
    .filter((path) => rules.ignores(path))
    .map((path) => path.replace(/\/$/, ""));
}

const DEPENDENCIES = /^(node_modules|bower_components|\.venv|\.pnp\..+|\.pnpm-store|\.yarn|Pods|.+\.egg-info)$/;
const CACHES =
  /^(__pycache__|.+\.py[co]|.+\.tsbuildinfo|\.(\w+[_-]?)?cache|\.(turbo|next|nuxt|vite|nx|gradle|tox|nox|terraform|dart_tool))$/;

/** The files by which a tool marks a folder as its own, whatever the folder is called. */
const DEPENDENCY_MARKERS = ["pyvenv.cfg", "conda-meta", "composer/installed.json"];
const CACHE_MARKERS = ["CACHEDIR.TAG", "CMakeCache.txt", "meson-private"];

const isOfKind = (names: RegExp, markers: string[]) => (folder: string, path: string) =>
  [...foldersAbove(path), path].some(
    (part) => names.test(basename(part)) || markers.some((marker) => existsSync(join(folder, part, marker))),
  );

/** Whether an ignored path of the folder is, or lies in, something that a package manager installed. */
const isDependency = isOfKind(DEPENDENCIES, DEPENDENCY_MARKERS);
const isCache = isOfKind(CACHES, CACHE_MARKERS);

/** Whether an ignored path of the folder is one that a tool can make again, and so nobody's work. */
export const isDependencyOrCache = (folder: string, path: string): boolean =>
  isDependency(folder, path) || isCache(folder, path);
