import * as fs from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { scratchDir, scratchRepo } from "@troupe/testkit";
import { expect, onTestFinished, test } from "vitest";
import { isDependencyOrCache, reuseCopies } from "../../src/index.ts";
import { CLOCK_TICK_MS } from "../../src/snapshots/copy/scan.ts";
import { MANY_FILES } from "../../src/snapshots/copy/tools.ts";
import { contents, put, scene, text } from "./scene.ts";

async function bareCopy(s) {
  const to = join(scratchDir(), "copy");
  await s.store.createCopy({ from: s.workspace, snapshot: await s.snap(), to });
  return { to, fill: (options = {}) => s.store.fillCopy({ from: s.workspace, to, ...options }) };
}

test.each([scratchRepo, scratchDir])("a copy gets ignored files at any depth, when it asks (%o)", async (make) => {
  const s = scene(make({ ".gitignore": ".env\ndist/\n*.pid\n", "packages/a/index.js": "" }));
  const ignored = { "packages/a/dist/x": "", "secrets/.env": "", "node_modules/d/x": "", "node_modules/e/x": "" };
  put(s.workspace, { ...ignored, "server.pid": "1", "dist/__pycache__/x.pyc": "" });
  const { to, fill } = await bareCopy(s);
  const names = () => Object.keys(contents(to)).sort();
  const tracked = [".gitignore", "packages/a/index.js"];
  expect(names()).toEqual(tracked);
  const snapshot = await s.snap(to);

  put(s.workspace, { "made-since": "" });
  await fill({ paths: ["secrets/.env"] });
  expect(names()).toEqual([...tracked, "secrets/.env"]);
  put(to, { "secrets/.env": null, "node_modules/d/x": "the task's" });
  await fill();
  expect(names()).toEqual([".gitignore", "node_modules/d/x", "node_modules/e/x", "packages/a/dist/x", tracked[1]]);
  expect(text(to, "node_modules/d/x")).toBe("the task's");
  expect(await s.snap(to)).toBe(snapshot);
});

test("nothing that a copy is given leads into its parent, or to what its parent shares", async () => {
  const s = scene(scratchRepo({ ".gitignore": "*\n!.gitignore\n" }));
  const shared = scratchDir({ "dep/index.js": "1", env: "A=1" });
  put(s.workspace, {
    node_modules: { linkTo: shared },
    ".env": { linkTo: join(shared, "env") },
    "out/flags": `-I${s.workspace}/include /usr${s.workspace}`,
    latest: { linkTo: join(s.workspace, "out") },
  });
  const copy = await s.copy();
  expect(contents(copy)).toMatchObject({
    ".env": "file A=1",
    "node_modules/dep/index.js": "file 1",
    "out/flags": `file -I${copy}/include /usr${s.workspace}`,
    latest: "link out",
  });
});

test("what is too large is named and left out, and an aborted fill leaves no half of a folder", async () => {
  const s = scene(scratchRepo({ ".gitignore": "data/\nout/\n" }));
  put(s.workspace, { "data/huge": "", "out/a": "a", "out/b": "b" });
  fs.truncateSync(join(s.workspace, "data/huge"), 2 ** 30 + 1);
  const { to, fill } = await bareCopy(s);
  const stop = new AbortController();
  const onProgress = ({ done }) => done === 2 && stop.abort();
  await expect(fill({ signal: stop.signal, onProgress })).rejects.toThrow(/aborted/);
  expect(Object.keys(contents(to))).toEqual([".gitignore"]);
  expect((await fill()).tooLarge).toEqual(["data"]);
  expect(Object.keys(contents(to))).toEqual([".gitignore", "out/a", "out/b"]);
});

test.each([0, MANY_FILES])(
  "the next copy reuses dependencies, with no trace of the last (%i more files)",
  async (more) => {
    const s = scene(scratchRepo({ ".gitignore": "node_modules\n" }));
    const names = ["same", "patched", "deleted", "upgraded", "dropped", "swapped/a", "locked/a", "linked/a"];
    names.push("deep/patched", "deep/er/upgraded", ...Array.from({ length: more }, (_, n) => `many/${n}`));
    put(s.workspace, Object.fromEntries(names.map((name) => [`node_modules/${name}`, "1"])));
    put(s.workspace, { "node_modules/.bin/tool": `${s.workspace}/x` });
    const release = reuseCopies(s.home);
    onTestFinished(reuseCopies(scratchDir()));
    // Files that have only just been written are never taken for unchanged.
    await setTimeout(CLOCK_TICK_MS + 50);
    if (more) await s.store.removeCopy(await s.copy());
    if (more) await setTimeout(CLOCK_TICK_MS + 50);
    const first = await s.copy();
    const at = (folder, name) => join(folder, "node_modules", name);
    const { ino, birthtimeMs } = fs.statSync(at(first, "same"));

    put(at(first, ""), { patched: "2", deleted: null, "added/a": "", linked: { linkTo: at(s.workspace, "linked") } });
    put(at(first, ""), { swapped: null, "other/a": "2" });
    const { atime, mtime } = fs.statSync(at(first, "deep/patched"));
    put(at(first, ""), { "deep/patched": "2" });
    fs.utimesSync(at(first, "deep/patched"), atime, mtime);
    fs.renameSync(at(first, "other"), at(first, "swapped"));
    fs.chmodSync(at(first, "locked"), 0o500);
    await s.store.removeCopy(first);
    put(at(s.workspace, ""), { upgraded: "22", "deep/er/upgraded": "2", dropped: null, new: "1" });
    const before = contents(s.workspace);
    expect(before["node_modules/patched"]).toBe("file 1");

    const second = await s.copy();
    expect(fs.statSync(at(second, "same"))).toMatchObject({ ino, birthtimeMs, nlink: 1 });
    expect(contents(second)).toEqual({ ...before, "node_modules/.bin/tool": `file ${second}/x` });
    expect(contents(s.workspace)).toEqual(before);
    await s.store.removeCopy(second);
    const spares = () => Object.keys(contents(s.home)).filter((path) => path.endsWith("/same"));
    expect(spares()).toHaveLength(1);
    await release();
    await expect.poll(spares, { timeout: 20_000 }).toEqual([]);
  },
);

test("a copy learns which manifests its parent has changed since", async () => {
  const s = scene(scratchRepo({ "a/package.json": "1", "b/package.json": "1" }));
  const { to, fill } = await bareCopy(s);
  put(s.workspace, { "a/package.json": "2" });
  put(to, { "b/package.json": "2" });
  expect((await fill()).outdated).toEqual([{ path: "a/package.json", before: "2" }]);
});

test("dependencies and caches are known by their names or their markers", () => {
  const folder = scratchDir({ "env/pyvenv.cfg": "", "target/CACHEDIR.TAG": "", "out/CMakeCache.txt": "" });
  const made = ["a/node_modules/x", "env/bin/x", "target/debug/x", "out/x", ".pytest_cache/v", "a/.cache", "x.pyc"];
  const work = [".env", "dist/x.js", "dev.db", "src/cache/x", "environment"];
  expect([...made, ...work].filter((path) => isDependencyOrCache(folder, path))).toEqual(made);
});
