// What builds and passes in a folder does so in its copy, against the copy's code.
import * as fs from "node:fs";
import { join } from "node:path";
import { describeWith, scratchDir, scratchRepo } from "@troupe/testkit";
import { expect, test } from "vitest";
import { envForCopy } from "../../src/index.ts";
import { json, sh, toolEnv } from "../projects.ts";
import { contents, put, scene, text } from "./scene.ts";

/** Changes "old" to "new" in a copy before it is filled, as a child would. Gives what the command prints there. */
async function runInCopy(workspace, env, edited, command, name = "copy") {
  const s = scene(workspace, { env });
  const before = contents(workspace);
  const place = { from: workspace, to: join(scratchDir(), name) };
  await s.store.createCopy({ ...place, snapshot: await s.snap() });
  for (const path of edited) put(place.to, { [path]: text(place.to, path).replace("old", "new") });
  await s.store.fillCopy(place);
  const output = sh(place.to, command, envForCopy(env, place));
  expect(contents(workspace)).toEqual(before);
  expect(output).not.toContain(workspace);
  return output.replaceAll(place.to, "COPY").trim();
}

test.each([
  ["npm", "*", "npm install"],
  ["pnpm", "workspace:*", "pnpm install"],
])("a %s monorepo, and one package of it", async (_, lib, install) => {
  const workspace = scratchRepo({
    ".gitignore": "node_modules\ndist\n",
    "package.json": json({ private: true, workspaces: ["packages/*"] }),
    "pnpm-workspace.yaml": "packages: [packages/*]\n",
    "package/package.json": json({ name: "dep", version: "1.0.0", bin: "index.js" }),
    "package/index.js": `#!/usr/bin/env node
      console.log(require(process.cwd()), process.env.NODE_PATH ?? "");
      require("fs").appendFileSync(__filename, "// patched in place")`,
    "packages/lib/package.json": json({ name: "lib", version: "1.0.0" }),
    "packages/lib/index.js": 'module.exports = "old " + require("./dist/built.js")',
    "packages/app/package.json": json({
      name: "app",
      scripts: { test: "dep" },
      dependencies: { lib, dep: "file:../../dep.tgz" },
    }),
    "packages/app/index.js": 'module.exports = "old " + require("lib")',
  });
  const env = toolEnv();
  put(workspace, { "packages/lib/dist/built.js": 'module.exports = "built"' });
  sh(workspace, `tar czf dep.tgz package && ${install}`, env);
  const before = contents(workspace);
  expect(await runInCopy(workspace, env, ["packages/lib/index.js"], "cd packages/app && npm test -s")).toMatch(
    /^old new built/,
  );
  expect(await runInCopy(join(workspace, "packages/app"), env, ["index.js"], "npm test -s")).toMatch(/^new old built/);
  expect(contents(workspace)).toEqual(before);
});

describeWith(["python3"], "Python", () => {
  const FINDER = (workspace) => `import sys
from importlib.util import spec_from_file_location
MAPPING = {'found': '${workspace}/flat/found.py'}
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return spec_from_file_location(name, MAPPING[name]) if name in MAPPING else None
sys.meta_path.append(Finder)
`;
  const SHOW = "import sys, listed, found; print(listed.v, found.v, sys.prefix)";

  test.each([
    ["inside", true, "env/bin/tool", /^new new COPY\/env$/],
    ["outside, activated", false, "tool", /^new new COPY\//],
    ["outside, called by its path", false, undefined, /^new new \//],
  ])("editable installs in a virtualenv %s", async (_, isInside, command, printed) => {
    const workspace = scratchRepo({ "src/listed.py": "v = 'old'", "flat/found.py": "v = 'old'" });
    const venv = join(isInside ? workspace : scratchDir(), "env");
    const env = toolEnv();
    sh(workspace, `python3 -m venv --without-pip ${venv}`, env);
    const site = sh(workspace, `${venv}/bin/python -c "import site; print(site.getsitepackages()[0])"`, env).trim();
    // The three forms that installers give an editable package and its command.
    put(site, {
      "__editable__.listed.pth": `${workspace}/src\n`,
      "__editable__.found.pth": "import __editable___found_finder\n",
      "__editable___found_finder.py": FINDER(workspace),
    });
    fs.writeFileSync(join(venv, "bin/tool"), `#!${venv}/bin/python\n${SHOW}\n`, { mode: 0o755 });
    if (command === "tool") Object.assign(env, { VIRTUAL_ENV: venv, PATH: `${venv}/bin:${env.PATH}` });
    const edited = ["src/listed.py", "flat/found.py"];
    expect(await runInCopy(workspace, env, edited, command ?? `${venv}/bin/python -c "${SHOW}"`, "a copy")).toMatch(
      printed,
    );
  });
});

async function expectOwnBuild(files, edited, build, command, env = toolEnv()) {
  const workspace = scratchRepo(files);
  expect(sh(workspace, `${build} && ${command}`, env)).toMatch(/old built\n$/);
  expect(await runInCopy(workspace, env, [edited], command)).toMatch(/new built$/);
}

describeWith(["go"], "Go", () => {
  test("a module with generated code", { timeout: 120_000 }, () => {
    const files = {
      ".gitignore": "*_gen.go\n",
      "go.mod": "module app\ngo 1.19\n",
      "main.go": 'package main\nfunc main() { println("old", built) }\n',
    };
    return expectOwnBuild(files, "main.go", `echo 'package main; const built = "built"' > a_gen.go`, "go run . 2>&1");
  });
});

describeWith(["cargo", "cc"], "Cargo", () => {
  test.each(["its own", "a shared"])("a crate with %s target folder", (kind) => {
    const files = {
      ".gitignore": "target\nbuilt.txt\n",
      "Cargo.toml": '[package]\nname = "app"\nversion = "1.0.0"\n',
      "src/main.rs": 'fn main() { print!("old {}", include_str!("../built.txt")); }',
    };
    const env = toolEnv(kind === "a shared" ? { CARGO_TARGET_DIR: scratchDir() } : {});
    return expectOwnBuild(files, "src/main.rs", "echo built > built.txt", "cargo run -q --offline", env);
  });
});

describeWith(["cmake", "make", "cc"], "CMake", () => {
  test("a configured build folder", () => {
    const files = {
      ".gitignore": "build/\n",
      "CMakeLists.txt": `cmake_minimum_required(VERSION 3.10)
        project(app C)
        add_library(word SHARED word.c)
        target_include_directories(word PRIVATE include)
        add_executable(app main.c)
        target_link_libraries(app word)`,
      "include/word.h": '#define WORD "old built"\n',
      "word.c": "#include <word.h>\nconst char *word(void) { return WORD; }\n",
      "main.c": "#include <stdio.h>\nconst char *word(void);\nint main(void) { puts(word()); }\n",
    };
    return expectOwnBuild(files, "include/word.h", "cmake -B build", "cmake --build build && build/app");
  });
});
