import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { scratchDir, until } from "@troupe/testkit";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { contents, owner, put, scene } from "./scene.ts";

const BEFORE = { edit: "1", "old/gone": "1", toFolder: "1", "toFile/a": "1", ".gitignore": "*.log\n" };
const AFTER = { edit: "2", "new/file": "2", "toFolder/a": "2", toFile: "2", ".gitignore": "*.log\n" };

async function pending(after = AFTER) {
  const s = scene(scratchDir(BEFORE));
  const goal = scratchDir(after);
  const snapshots = { from: await s.snap(), to: await s.snap(goal) };
  return { ...s, goal, snapshots, apply: (folder = s.workspace) => s.store.apply(folder, snapshots) };
}

test("changes only what differs, keeps permissions, and may be repeated", async () => {
  const p = await pending();
  fs.chmodSync(join(p.workspace, "edit"), 0o600);
  put(p.workspace, { ".gitignore": "typed meanwhile" });
  expect([await p.apply(), await p.apply()]).toEqual([{ applied: true }, { applied: true }]);
  expect(contents(p.workspace)).toEqual({ ...contents(p.goal), ".gitignore": "file typed meanwhile" });
  expect(fs.readdirSync(p.workspace).sort()).toEqual(fs.readdirSync(p.goal).sort());
  expect(fs.statSync(join(p.workspace, "edit")).mode & 0o777).toBe(0o600);

  fs.chmodSync(join(p.goal, "edit"), 0o755);
  await p.store.apply(p.workspace, { from: p.snapshots.to, to: await p.snap(p.goal) });
  expect(fs.statSync(join(p.workspace, "edit")).mode & 0o777).toBe(0o700);
});

test.each([
  ["edit", "typed"],
  ["edit", null],
  ["old/gone", "typed"],
  ["new/file", "typed"],
  ["toFile/ignored.log", "x"],
  ["new", { linkTo: "old" }],
])("changes nothing when %s has become %j", async (path, content) => {
  const p = await pending();
  put(p.workspace, { [path]: content });
  const before = contents(p.workspace);
  expect(await p.apply()).toEqual({ applied: false, blocked: [path] });
  expect(contents(p.workspace)).toEqual(before);
});

test("deletes nothing through a symlinked folder", async () => {
  const p = await pending();
  const outside = scratchDir({ gone: "1" });
  put(p.workspace, { old: { linkTo: outside } });
  expect(await p.apply()).toEqual({ applied: true });
  expect(contents(outside)).toEqual({ gone: "file 1" });
});

function bundledStore() {
  const outdir = scratchDir({ "package.json": '{"type":"commonjs"}' });
  const entryPoints = ["store.ts", "finish-commit.worker.ts"].map((name) =>
    join(import.meta.dirname, "../../src/snapshots", name),
  );
  const define = { "import.meta.url": JSON.stringify(pathToFileURL(join(outdir, "store.js"))) };
  buildSync({ entryPoints, bundle: true, platform: "node", outdir, define });
  return join(outdir, "store.js");
}

/** Applies in another process, which runs `fault` in place of its nth rename in the folder. */
function interrupter(p) {
  const library = bundledStore();
  return (folder, nth, fault) => {
    const script = `const fs = require("fs"), rename = fs.renameSync; let n = 0;
      fs.renameSync = (...args) => { if (String(args).includes(".troupe-apply-") && ++n === ${nth}) { ${fault} } rename(...args); };
      const [library, settings, ...args] = JSON.parse(process.argv[1]);
      require(library).openStore(settings).apply(...args);`;
    const input = JSON.stringify([library, p.settings, folder, p.snapshots]);
    return spawnSync(process.execPath, ["-e", script, input], { env: p.settings.env, encoding: "utf8" });
  };
}

test("killed at any step, it is finished with no further call; failing at the last, it undoes the others", async () => {
  const p = await pending();
  const interrupt = interrupter(p);
  const STEPS = 8;
  for (let step = 1; step <= STEPS; step++) {
    const folder = scratchDir(BEFORE);
    expect(interrupt(folder, step, 'process.kill(process.pid, "SIGKILL")').signal).toBe("SIGKILL");
    // A call that comes at once must wait for the guard, and not race it.
    if (step % 2 === 0) expect(await p.apply(folder)).toEqual({ applied: true });
    else await until(() => !fs.readdirSync(folder).some((name) => name.startsWith(".troupe")));
    expect(contents(folder)).toEqual(contents(p.goal));
  }
  const failed = interrupt(p.workspace, STEPS, 'throw new Error("no space left on device")');
  expect(failed.stderr).toMatch(/Could not update .*no space left/);
  expect(contents(p.workspace)).toEqual(contents(scratchDir(BEFORE)));
});

test("a disk that takes no more fails an apply, a snapshot and a copy, and leaves nothing of them", async () => {
  const p = await pending({ ...AFTER, zz: randomBytes(2 ** 16) });
  const [place, unseen] = [scratchDir(), scratchDir({ big: randomBytes(2 ** 16) })];
  const calls = [
    ["apply", p.workspace, p.snapshots],
    ["snapshot", unseen, { owner }],
    ["createCopy", { snapshot: p.snapshots.to, to: join(place, "copy") }],
  ];
  const script = `const [library, settings, calls] = JSON.parse(process.argv[1]);
    const store = require(library).openStore(settings);
    for (const [name, ...args] of calls) store[name](...args).catch((error) => console.log(name, error.message));`;
  const node = [process.execPath, "-e", script, JSON.stringify([bundledStore(), p.settings, calls])];
  const { stdout } = spawnSync("sh", ["-c", 'ulimit -f 8; exec "$@"', "sh", ...node], { env: p.settings.env });
  for (const [name] of calls) expect(String(stdout)).toMatch(new RegExp(`^${name} .*file too large`, "m"));
  expect(contents(p.workspace)).toEqual(contents(scratchDir(BEFORE)));
  expect(fs.readdirSync(place)).toEqual([]);
  expect(await p.store.read(await p.snap(unseen), "big")).toEqual(fs.readFileSync(join(unseen, "big")));
});

test("content that cannot be staged leaves the folder as it was", async () => {
  const p = await pending();
  put(
    p.home,
    Object.fromEntries(
      Object.keys(contents(p.home))
        .filter(isBlobOfTwo)
        .map((name) => [name, null]),
    ),
  );
  await expect(p.apply()).rejects.toThrow(/Could not update .* cannot read the git object/);
  expect(contents(p.workspace)).toEqual(contents(scratchDir(BEFORE)));
});

const isBlobOfTwo = (name) => name.includes("/objects/d8/263ee98605");
