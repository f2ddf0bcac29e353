import { existsSync, readdirSync } from "node:fs";
import { basename, join, posix } from "node:path";
import { parse } from "smol-toml";
import * as z from "zod";
import { activeVirtualEnv } from "../snapshots/copy/python.ts";
import { commandIn, foldersOf, type Install, type InstallOptions, type ManifestChange, textOf } from "./project.ts";

/** Installs only into a virtualenv: the project's own, or else the activated one. */
export async function planPythonInstall(change: ManifestChange, options: InstallOptions): Promise<Install | undefined> {
  const { folder, env, trusted } = options;
  const name = basename(change.path);
  if (!/^(uv\.lock|pyproject\.toml|requirements.*\.txt)$/.test(name) || !existsSync(join(folder, change.path))) return;
  const folders = foldersOf(change.path);
  const [own] = folders.flatMap((one) =>
    readdirSync(join(folder, one))
      .map((entry) => posix.join(one, entry))
      .filter((path) => existsSync(join(folder, path, "pyvenv.cfg"))),
  );
  // Its interpreter would be a program of the project's.
  const isUnsafe = !trusted && own !== undefined && (await options.isProjectFile(`${own}/pyvenv.cfg`));
  const python = own ? join(folder, own, "bin", "python") : "";
  const now = textOf(folder, change.path);
  const added = name === "pyproject.toml" ? without(declaredIn(now), declaredIn(change.before)) : undefined;
  if (added?.length === 0) return undefined;

  const uvProject = !name.endsWith(".txt") && folders.find((one) => existsSync(join(folder, one, "uv.lock")));
  if (uvProject) {
    const sync = "uv sync --inexact";
    if (trusted) return { run: commandIn(uvProject, sync) };
    const command = `${sync} --no-build --no-install-workspace --python "$TROUPE_PYTHON"`;
    const run = commandIn(uvProject, command, { TROUPE_PYTHON: python || "python3" }, sync);
    return { run: isUnsafe ? undefined : run, untrusted: "uv sync" };
  }
  if (!own && !activeVirtualEnv(env)) return undefined;
  return planPip(change.path, added ?? newRequirements(change.before, now), { python, trusted, isUnsafe });
}

/** Where to look for packages, which every requirement of the file needs. */
const INDEX_OPTION = /^(-i|-f|--index-url|--extra-index-url|--find-links|--no-index|--trusted-host|--pre)([ =]\S+)?$/;
/** A package by its name, or a wheel. Anything else would be built, which runs its code. */
const NEEDS_NO_BUILD = /^(\w[\w.-]*(?<!\.(zip|tar|[gx]z|bz2|t[bglx]z|lz|lzma))([\s[<>=!~;][^@/]*)?|[^\s-]\S*\.whl)$/i;

function planPip(
  path: string,
  lines: string[],
  { python, trusted, isUnsafe }: { python: string; trusted: boolean; isUnsafe: boolean },
) {
  const allowed = lines.filter(
    (line) => trusted || (!isUnsafe && (INDEX_OPTION.test(line) || NEEDS_NO_BUILD.test(line))),
  );
  const untrusted = allowed.length < lines.length ? `pip install ${without(lines, allowed).join(" ")}` : undefined;
  if (allowed.every((line) => INDEX_OPTION.test(line))) return { untrusted };
  const flags = `${trusted ? "" : "--only-binary :all: "}-r /dev/stdin`;
  // A virtualenv that uv made has no pip.
  const command = `python="\${TROUPE_PYTHON:-\${VIRTUAL_ENV:+$VIRTUAL_ENV/bin/}python}"
printf %s "$TROUPE_REQUIREMENTS" | if "$python" -I -c 'import pip' 2>/dev/null
then "$python" -I -m pip install --disable-pip-version-check --no-input ${flags}
else uv pip install --python "$python" ${flags}
fi`;
  const variables = { TROUPE_PYTHON: python, TROUPE_REQUIREMENTS: allowed.join("\n") };
  return { run: commandIn(posix.dirname(path), `{ ${command}; }`, variables, `pip install (from ${path})`), untrusted };
}

const without = (all: string[], others: string[]): string[] => all.filter((one) => !others.includes(one));

const linesOf = (text: string): string[] =>
  text
    .replace(/\\\r?\n/g, " ")
    .split("\n")
    .map((line) => line.replace(/(^|\s)#.*/s, "").trim())
    // Another file of requirements is installed when it changes itself.
    .filter((line) => line !== "" && !/^(-[rc]|--requirement|--constraint)/.test(line));

function newRequirements(before: string, now: string): string[] {
  // With hashes, pip wants to see every package that is needed.
  const installed = now.includes("--hash") ? [] : linesOf(before).filter((line) => !INDEX_OPTION.test(line));
  return without(linesOf(now), installed);
}

const Groups = z.record(z.string(), z.array(z.unknown())).default({});
const PyProject = z.object({
  project: z.object({ dependencies: z.array(z.unknown()).default([]), "optional-dependencies": Groups }).optional(),
  "dependency-groups": Groups,
});

function declaredIn(text: string): string[] {
  try {
    const { project, "dependency-groups": groups } = PyProject.parse(parse(text));
    const lists = [
      project?.dependencies,
      ...Object.values({ ...project?.["optional-dependencies"] }),
      ...Object.values(groups),
    ];
    return lists.flat().filter((entry) => typeof entry === "string");
  } catch {
    // A manifest that is broken lists none.
    return [];
  }
}
