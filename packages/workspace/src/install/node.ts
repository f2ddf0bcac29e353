import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import * as z from "zod";
import { commandIn, foldersOf, type Install, type InstallOptions, type ManifestChange, textOf } from "./project.ts";

const LOCKFILES = ["pnpm-lock.yaml", "yarn.lock", "package-lock.json", "npm-shrinkwrap.json", "bun.lock", "bun.lockb"];

const field = z.unknown().optional();
const Dependencies = z.object({
  dependencies: field,
  devDependencies: field,
  optionalDependencies: field,
  peerDependencies: field,
  overrides: field,
  resolutions: field,
  workspaces: field,
});

function dependenciesIn(manifest: string): string {
  try {
    return JSON.stringify(Dependencies.parse(JSON.parse(manifest)));
  } catch {
    // A manifest that is missing or broken lists none.
    return "{}";
  }
}

/** No flag keeps Yarn from loading plugins or building a git dependency. A backslash in YAML could spell any key. */
const yarnRunsProjectCode = (folder: string, project: string): boolean =>
  foldersOf(`${project}/yarn.lock`).some((one) => /plugins|yarnPath|\\/.test(textOf(folder, one, ".yarnrc.yml"))) ||
  /#commit=|resolved "git/.test(textOf(folder, project, "yarn.lock"));

export function planNodeInstall(
  { path, before }: ManifestChange,
  { folder, trusted }: InstallOptions,
): Install | undefined {
  const has = (...parts: string[]) => existsSync(join(folder, ...parts));
  const isStale =
    basename(path) === "package.json"
      ? dependenciesIn(before) !== dependenciesIn(textOf(folder, path))
      : LOCKFILES.includes(basename(path)) && has(path);
  if (!isStale) return undefined;
  const folders = foldersOf(path).filter((one) => has(one, "package.json"));
  const project =
    folders.find((one) => LOCKFILES.some((name) => has(one, name))) ?? folders.find((one) => has(one, "node_modules"));
  if (project === undefined) return undefined;

  const install = (command: string, withoutScripts: string, rebuild: string, variables = {}): Install =>
    trusted
      ? { run: commandIn(project, command) }
      : { run: commandIn(project, `${command} ${withoutScripts}`, variables, command), untrusted: rebuild };
  switch (LOCKFILES.find((name) => has(project, name))) {
    case "pnpm-lock.yaml":
      return install(
        "pnpm install --prefer-offline --no-frozen-lockfile --config.confirm-modules-purge=false",
        "--ignore-scripts --ignore-pnpmfile --config.manage-package-manager-versions=false",
        "pnpm rebuild",
      );
    case "yarn.lock":
      if (!trusted && yarnRunsProjectCode(folder, project)) return { untrusted: "yarn install" };
      // Only Yarn 2 and later write this.
      if (/^__metadata:/m.test(textOf(folder, project, "yarn.lock"))) {
        return install("yarn install", "--mode=skip-build", "yarn rebuild", {
          YARN_IGNORE_PATH: "1",
          YARN_ENABLE_SCRIPTS: "0",
        });
      }
      return install(
        "yarn install --prefer-offline --pure-lockfile --non-interactive",
        "--ignore-scripts",
        "yarn install --force",
        {
          YARN_IGNORE_PATH: "1",
        },
      );
    case "bun.lock":
    case "bun.lockb":
      return install("bun install", "--ignore-scripts", "bun install --force");
    default:
      // npm runs a local package's `prepare` in spite of --ignore-scripts, and a project's .npmrc may name its git.
      return install(
        "npm install --prefer-offline --no-save --no-audit --no-fund",
        "--ignore-scripts --script-shell=/usr/bin/true --git=git",
        "npm rebuild",
      );
  }
}
