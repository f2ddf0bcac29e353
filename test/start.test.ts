// The real scripts and the real npm, around a small stand-in for the CLI.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cleanEnv, scratchDir } from "@troupe/testkit";
import { expect, it, onTestFinished } from "vitest";
import { readJson, root } from "../scripts/lib/repo.mjs";

function checkout(cli) {
  const { name, type, scripts } = readJson("package.json");
  const folder = scratchDir({
    "package.json": JSON.stringify({ name, type, scripts, workspaces: ["apps/*"], dependencies: {} }),
    "package-lock.json": '{ "packages": {} }',
    "node_modules/.package-lock.json": '{ "packages": {} }',
    "apps/cli/package.json": '{ "name": "cli" }',
    "apps/cli/src/main.ts": cli,
    "apps/cli/src/deep/sum.worker.ts": "console.log(1 + 2);",
    "packages/runtime/src/index.ts": "export {};",
  });
  for (const path of ["bin", "scripts"]) cpSync(join(root, path), join(folder, path), { recursive: true });
  symlinkSync(join(root, "node_modules/esbuild"), join(folder, "node_modules/esbuild"));
  return folder;
}

const envFor = (folder) => ({ ...cleanEnv(folder), npm_config_update_notifier: "false" });
const run = (program, args, cwd) => spawnSync(program, args, { cwd, env: envFor(cwd), encoding: "utf8" });

it("runs the CLI as if npm were not there", () => {
  const folder = checkout(`
    const { PATH, npm_config_local_prefix } = process.env;
    console.log(JSON.stringify({ args: process.argv.slice(2), cwd: process.cwd(), PATH, npm_config_local_prefix }));
    process.exitCode = 3;`);
  const cwd = join(folder, "elsewhere");
  mkdirSync(cwd);
  const { stdout, status } = run("npm", ["start", "--silent", "--", "run", "--yes", "it's $HOME"], cwd);
  expect(JSON.parse(stdout)).toEqual({ args: ["run", "--yes", "it's $HOME"], cwd, PATH: process.env.PATH });
  expect(status).toBe(3);
});

it("passes on a signal that is sent to npm alone", async () => {
  const folder = checkout(`
    process.on("SIGTERM", () => process.exit(42));
    process.stdin.resume();
    console.log("ready");`);
  const npm = spawn("npm", ["start", "--silent"], { cwd: folder, env: envFor(folder) });
  onTestFinished(() => void npm.stdin.end());
  await once(npm.stdout, "data");
  npm.kill("SIGTERM");
  expect(await once(npm, "exit")).toEqual([42, null]);
});

it("bundles again only after a change, and never runs a stale bundle", () => {
  const folder = checkout('console.log("one");');
  const start = () => run(process.execPath, ["scripts/start.mjs"], folder);
  const builtAt = () => statSync(join(folder, "dist/cli.js")).mtimeMs;
  expect(start().stdout).toBe("one\n");
  expect(run(process.execPath, ["dist/sum.worker.js"], folder).stdout).toBe("3\n");

  const first = builtAt();
  start();
  expect(builtAt()).toBe(first);

  writeFileSync(join(folder, "apps/cli/src/main.ts"), 'console.log("another");');
  expect(start().stdout).toBe("another\n");

  writeFileSync(join(folder, "apps/cli/src/main.ts"), "not ( code");
  expect(start()).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("main.ts") });
});

it("says in one line that Node is too old, or that nothing is built", () => {
  const folder = checkout("");
  const pretend = 'data:text/javascript,Object.defineProperty(process.versions, "node", { value: "20.18.1" })';
  expect(run(process.execPath, ["--import", pretend, "bin/troupe.js"], folder)).toMatchObject({
    status: 2,
    stderr: "troupe: Node 20.19 or later is needed, and this is 20.18.1.\n",
  });
  expect(run(process.execPath, ["bin/troupe.js"], folder).stderr).toContain("npm run build");
});
