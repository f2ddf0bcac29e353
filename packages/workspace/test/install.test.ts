// A dependency that was added in a copy is installed in the folder that gets the change.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describeWith, scratchDir, scratchRepo } from "@troupe/testkit";
import { expect, test } from "vitest";
import { changedManifests, planInstalls } from "../src/install/plan.ts";
import { json, sh, toolEnv } from "./projects.ts";
import { put, scene } from "./snapshots/scene.ts";

/** Runs `add` in a copy and merges it. Gives what the installs were told to leave undone. */
async function addInCopy(workspace, env, add, trusted = false) {
  const s = scene(workspace, { env });
  const from = await s.snap();
  const copy = await s.copy();
  sh(copy, add, { ...env, npm_config_ignore_scripts: "true" });
  const to = await s.snap(copy);
  await s.store.apply(workspace, { from, to });
  const isProjectFile = async (path) => (await s.store.read(to, path)) !== null;
  const installs = await planInstalls(await changedManifests(s.store, from, to), {
    folder: workspace,
    env,
    trusted,
    isProjectFile,
  });
  for (const { run } of installs) if (run) sh(workspace, run.command, { ...env, ...run.variables });
  return installs.map(({ untrusted }) => untrusted);
}

function nodeTest(add, trusted) {
  return async () => {
    const ran = join(scratchDir(), "ran");
    // Only the workspace's scripts leave a mark, since the task's own install is the task's business.
    const mark = `node -e "process.env.TROUPE_PROJECT && fs.writeFileSync('${ran}', '')"`;
    const scripts = { postinstall: mark, prepare: mark };
    const workspace = scratchRepo({
      ".gitignore": "node_modules\n",
      "package.json": json({ name: "app", version: "1.0.0", scripts }),
      "dep/package.json": json({ name: "dep", version: "1.0.0", scripts }),
      "dep/index.js": 'module.exports = "works"',
    });
    const env = toolEnv();
    expect(await addInCopy(workspace, env, add, trusted)).toHaveLength(1);
    expect(sh(workspace, `node -p 'require("dep")'`, env)).toBe("works\n");
    expect(existsSync(ran)).toBe(trusted);
  };
}

test("npm, trusted", nodeTest("npm install ./dep", true));
test("npm, with no script of an untrusted project run", nodeTest("npm install ./dep", false));
test("pnpm", nodeTest("pnpm add file:./dep", false));
describeWith(["yarn"], "Yarn", () => test("installs", nodeTest("yarn add dep@file:./dep", false)));

function pythonProject(files) {
  const workspace = scratchRepo({ ".gitignore": ".venv\n", "source/setup.py": "open('../ran', 'w')", ...files });
  const wheel = scratchDir({
    "dep.py": "print('works')",
    "dep-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: dep\nVersion: 1.0\n",
    "dep-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "dep-1.0.dist-info/RECORD": "dep.py,,\n",
  });
  const wheels = scratchDir();
  const env = toolEnv({ PIP_FIND_LINKS: wheels, UV_FIND_LINKS: wheels });
  sh(wheel, `python3 -m zipfile -c ${wheels}/dep-1.0-py3-none-any.whl *`, env);
  return { workspace, env, imported: () => sh(workspace, ".venv/bin/python -c 'import dep'", env) };
}

const PYPROJECT = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.8"\n';

describeWith(["python3"], "pip", () => {
  test("installs wheels, and builds nothing of an untrusted project", async () => {
    const { workspace, env, imported } = pythonProject({ "requirements.txt": "" });
    sh(workspace, "python3 -m venv .venv", env);
    const left = await addInCopy(workspace, env, "printf 'dep==1.0  # new\\r\\n./source\\r\\n' >> requirements.txt");
    expect([imported(), left, existsSync(join(workspace, "ran"))]).toEqual([
      "works\n",
      ["pip install ./source"],
      false,
    ]);
  });

  test("never starts an interpreter that an untrusted project brought", async () => {
    const workspace = scratchDir({ "env/pyvenv.cfg": "" });
    put(workspace, { "requirements.txt": "dep" });
    const options = { folder: workspace, env: {}, trusted: false, isProjectFile: async () => true };
    expect(await planInstalls([{ path: "requirements.txt", before: "" }], options)).toEqual([
      { untrusted: "pip install dep" },
    ]);
  });
});

describeWith(["uv", "python3"], "uv", () => {
  test.each([
    ["a project", "uv sync", "uv add dep"],
    ["a virtualenv without pip", "uv venv", `echo 'dependencies = ["dep"]' >> pyproject.toml`],
  ])("installs into %s", async (_, start, add) => {
    const { workspace, env, imported } = pythonProject({ "pyproject.toml": PYPROJECT });
    sh(workspace, start, env);
    await addInCopy(workspace, env, add);
    expect(imported()).toBe("works\n");
  });
});
