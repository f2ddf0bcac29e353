// Installs Troupe outside the checkout in each way that a user would, and tries the command and the library.
// The tarball holds the working tree; the git URL gives the last commit.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { readJson, root } from "./lib/repo.mjs";

const scratch = mkdtempSync(join(tmpdir(), "troupe-install-"));
const { dependencies, devDependencies } = readJson("package.json");

function run(cwd, [program, ...args], env = process.env) {
  const { status, stdout, stderr, error } = spawnSync(program, args, { cwd, env, encoding: "utf8", timeout: 900_000 });
  assert.equal(status, 0, `${program} ${args.join(" ")} failed in ${cwd}\n${error ?? ""}\n${stdout}\n${stderr}`);
  return stdout;
}

const npm = (cwd, ...args) => run(cwd, ["npm", ...args, "--prefer-offline", "--no-audit", "--loglevel=error"]);

/** A new folder, and the environment of a user who has no keys and no settings. */
function newUser() {
  const home = mkdtempSync(join(scratch, "user-"));
  return { home, env: { PATH: process.env.PATH, HOME: home, TROUPE_HOME: join(home, "state") } };
}

function checkCommand(source) {
  const { home, env } = newUser();
  npm(home, "install", "--global", "--prefix", join(home, "prefix"), source);
  const troupe = join(home, "prefix/bin/troupe");
  assert.equal(JSON.parse(run(home, [troupe, "demo", "--output-format", "json"], env)).status, "completed");
  // This needs the built-in workflows and QuickJS's WebAssembly. Its check passes, so no model is asked.
  const model = ["--provider", "openai-compatible", "--base-url", "http://127.0.0.1:1/v1", "--model", "none"];
  const workflow = ["workflow", "until-green", "--args", "exit 0", "--yes", "--output-format", "json"];
  const folder = mkdtempSync(join(scratch, "workspace-"));
  assert.deepEqual(JSON.parse(run(folder, [troupe, ...workflow, ...model], env)).output, { rounds: 0, fixes: [] });
}

function checkLibrary(source) {
  const { home, env } = newUser();
  const project = join(home, "project");
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), '{ "type": "module", "private": true }');
  cpSync(join(root, "scripts/consumer.ts"), join(project, "consumer.ts"));
  const own = [`rxjs@${dependencies.rxjs}`, `zod@${dependencies.zod}`, `@types/node@${devDependencies["@types/node"]}`];
  npm(project, "install", source, ...own);

  // Without skipLibCheck, so that a declaration that points nowhere is an error and not a silent `any`.
  const options = ["--strict", "--module", "nodenext", "--target", "es2023", "--types", "node"];
  run(project, [join(root, "node_modules/.bin/tsc"), ...options, "consumer.ts"]);
  assert.equal(run(project, [process.execPath, "consumer.js"], env), "0 tasks\n");
  cpSync(join(root, "docs/examples/library.mjs"), join(project, "library.mjs"));
  assert.match(run(project, [process.execPath, "library.mjs"], env), /^completed: /m);
}

function packed() {
  npm(root, "pack", "--pack-destination", scratch);
  const tarball = readdirSync(scratch).find((name) => name.endsWith(".tgz"));
  return join(scratch, tarball);
}

const gitUrl = () => `git+${pathToFileURL(root)}#${run(root, ["git", "rev-parse", "HEAD"]).trim()}`;

try {
  for (const source of [packed(), gitUrl()]) {
    checkCommand(source);
    console.log(`ok: the command, from ${source}`);
    checkLibrary(source);
    console.log(`ok: the library, from ${source}`);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
