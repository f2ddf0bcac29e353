// An editable install outside the workspace names the workspace's files, so Python has to be led into a copy.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import type { Environment } from "../../shell/start.ts";
import { keyOf } from "../database.ts";

/** What a copy needs that has no place among the project's files. Git and the file tools never look here. */
export const EXTRAS = ".git/troupe";
export const PYTHON_HOOK = `${EXTRAS}/python`;

/** Where a copy has its own version of a virtualenv that lies outside the workspace. */
export const virtualEnvPath = (original: string): string => `${EXTRAS}/venv-${keyOf(original)}`;

export const activeVirtualEnv = ({ VIRTUAL_ENV = "", PATH = "" }: Environment): string | undefined =>
  [VIRTUAL_ENV.replace(/\/+$/, ""), ...PATH.split(delimiter).map(dirname)].find(
    (folder) => isAbsolute(folder) && existsSync(join(folder, "pyvenv.cfg")),
  );

/** For interpreters of which a copy has no version: conda's, the system's, or a virtualenv called by its path. */
export function writePythonHook(copy: string, originals: readonly string[]): void {
  mkdirSync(join(copy, PYTHON_HOOK), { recursive: true });
  const places = `COPY = ${JSON.stringify(copy)}\nORIGINALS = ${JSON.stringify(originals)}\n`;
  writeFileSync(join(copy, PYTHON_HOOK, "sitecustomize.py"), `# coding: utf-8\n${places}${HOOK}`);
}

const HOOK = `
import os, sys

def moved(path):
    for folder in [COPY] + ORIGINALS:
        if (path + os.sep).startswith(folder + os.sep):
            return COPY + path[len(folder):]
    return path

here = os.path.dirname(__file__)
sys.path[:] = [moved(path) for path in sys.path if path != here]

# Setuptools, and the "editables" of hatch and pdm, may list their packages in an import hook instead.
for finder in sys.meta_path:
    module = sys.modules.get(getattr(finder, "__module__", ""))
    for table in getattr(module, "MAPPING", None), getattr(finder, "_redirections", None):
        if isinstance(table, dict):
            table.update({name: moved(path) for name, path in table.items() if isinstance(path, str)})
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__"):
        for paths in getattr(module, "NAMESPACES", {}).values():
            paths[:] = map(moved, paths)

# This file hides the interpreter's own, if it has one.
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = this
`;
