import * as fs from "node:fs";
import { open } from "node:fs/promises";
import { uptime } from "node:os";
import { join } from "node:path";
import { scratchDir } from "@troupe/testkit";
import { expect, it, onTestFinished, vi } from "vitest";
import { openStore } from "../../src/index.ts";
import { contents, owner, put, scene } from "./scene.ts";

function filesIn(home, folder) {
  const [store] = fs.readdirSync(join(home, "snapshots"));
  const top = join(home, "snapshots", store, folder);
  const paths = fs.readdirSync(top, { recursive: true }).map((name) => join(top, name));
  return paths.filter((path) => fs.statSync(path).isFile());
}

it.each([false, true])("syncs each new object and ref before it gives out an id (large: %s)", async (large) => {
  const s = scene(scratchDir({ a: "a", "d/e/b": "b" }), { large });
  const handle = await open(s.workspace);
  const [prototype, synced] = [Object.getPrototypeOf(handle), new Set()];
  await handle.close();
  const { sync } = prototype;
  const spy = vi.spyOn(prototype, "sync").mockImplementation(function () {
    synced.add(fs.fstatSync(this.fd).ino);
    return sync.call(this);
  });
  onTestFinished(() => spy.mockRestore());
  const stored = () => [...filesIn(s.home, "objects"), ...filesIn(s.home, "refs")];
  const wasSynced = (path) => synced.has(fs.statSync(path).ino);

  await s.snap();
  const old = stored();
  expect(old.filter(wasSynced)).toEqual(old);
  synced.clear();
  put(s.workspace, { "d/new": "new" });
  await openStore(s.settings).snapshot(s.workspace, { owner });
  expect(stored().filter(wasSynced)).toEqual(stored().filter((path) => !old.includes(path)));
});

it.each([false, true])("writes emptied objects again from the intact files (large: %s)", async (large) => {
  const s = scene(scratchDir({ a: "a", "d/b": "b" }), { large });
  // The files have to be old enough for an index to vouch for them.
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 10_000 });
  onTestFinished(() => void vi.useRealTimers());
  const snapshot = await s.snap();
  for (const object of filesIn(s.home, "objects")) {
    fs.rmSync(object);
    fs.writeFileSync(object, "");
    const store = openStore(s.settings);
    expect(await store.snapshot(s.workspace, { owner })).toBe(snapshot);
    expect(await openStore(s.settings).has(snapshot)).toBe(true);
  }
});

it("with every object gone, finds a copy's base again, so that only what both sides changed conflicts", async () => {
  const s = scene(scratchDir({ ours: "1", theirs: "1", both: "1", deleted: "1", dropped: "1" }));
  const [lost, copy] = [await s.snap(), await s.copy()];
  put(s.workspace, { ours: "2", both: "parent", dropped: null });
  put(copy, { theirs: "2", both: "child", deleted: null, added: "2" });
  for (const object of filesIn(s.home, "objects")) fs.rmSync(object);

  const store = openStore(s.settings);
  const { base, head } = await store.rebuild({ owner, base: lost, copy, parent: s.workspace });
  const parent = await store.snapshot(s.workspace, { owner });
  const { snapshot, conflicts } = await store.merge({ owner, base, parent, child: head, keepParent: true });
  await store.apply(s.workspace, { from: parent, to: snapshot });
  expect(conflicts.map(({ path }) => path)).toEqual(["both"]);
  expect(contents(s.workspace)).toEqual({ ours: "file 2", theirs: "file 2", both: "file parent", added: "file 2" });
});

it("writes again the files of a copy that are empty after a reboot, and no others", async () => {
  const s = scene(scratchDir({ cut: "whole", edited: "1" }));
  const [head, copy] = [await s.snap(), await s.copy()];
  put(copy, { cut: "", edited: "2" });
  await s.store.refillEmptied(copy, head);
  expect(contents(copy)).toEqual({ cut: "file ", edited: "file 2" });
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + (uptime() + 60) * 1000 });
  onTestFinished(() => void vi.useRealTimers());
  await s.store.refillEmptied(copy, head);
  expect(contents(copy)).toEqual({ cut: "file whole", edited: "file 2" });
});
