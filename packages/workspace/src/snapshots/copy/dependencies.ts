import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { foldersAbove } from "../paths.ts";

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

/** Whether a package manager writes this file. A `requirements.txt` may well be a person's. */
export const isGeneratedLockfile = (path: string): boolean => LOCKFILES.has(basename(path));

/** Whether a change to this file means that installed dependencies are out of date. */
export const isLockfile = (path: string): boolean =>
  isGeneratedLockfile(path) || /^requirements.*\.txt$/.test(basename(path));

/** Whether this file says which dependencies a project has. */
export const listsDependencies = (path: string): boolean =>
  isLockfile(path) || ["package.json", "pyproject.toml"].includes(basename(path));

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
export const isDependency = isOfKind(DEPENDENCIES, DEPENDENCY_MARKERS);
const isCache = isOfKind(CACHES, CACHE_MARKERS);

/** Whether an ignored file is a tool's by its own name, whatever folder it lies in. */
export const isToolName = (name: string): boolean => DEPENDENCIES.test(name) || CACHES.test(name);

/** Whether an ignored path of the folder is one that a tool can make again, and so nobody's work. */
export const isDependencyOrCache = (folder: string, path: string): boolean =>
  isDependency(folder, path) || isCache(folder, path);
