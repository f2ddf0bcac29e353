import * as fs from "node:fs";
import { join } from "node:path";
import { git, scratchDir, scratchRepo } from "@troupe/testkit";
import { expect, test } from "vitest";
import { envForCopy, isLockfile } from "../../src/index.ts";
import { contents, put, scene } from "./scene.ts";

function withHistory(files = { a: "1\n" }) {
  const repo = scratchRepo(files);
  put(repo, { [Object.keys(files)[0]]: "2\n" });
  git(repo, "commit", "-am", "Second");
  return repo;
}

function derived(...args) {
  const folder = join(scratchDir(), "derived");
  git(withHistory(), ...args, folder);
  return folder;
}

function sparse() {
  const repo = withHistory({ a: "1\n", "left/out": "" });
  git(repo, "sparse-checkout", "set", "other");
  return repo;
}

function unborn() {
  const folder = scratchDir({ a: "2\n" });
  git(folder, "init");
  return folder;
}

test.each([
  ["a repository", withHistory, "Second\nStart\n"],
  ["a linked worktree", () => derived("worktree", "add", "--detach"), "Second\nStart\n"],
  ["a shallow clone", () => derived("clone", "--no-local", "--depth=1", "."), "Second\n"],
  ["a sparse checkout", sparse, "Second\nStart\n"],
  ["a subfolder", () => join(withHistory({ "x/y z/a": "1\n", other: "" }), "x/y z"), "Second\nStart\n"],
  ["an unborn repository", unborn, "Files at the start of the task\n"],
  ["a plain folder", () => scratchDir({ a: "2\n" }), "Files at the start of the task\n"],
])("git makes sense in a copy of a copy of %s", async (_, make, log) => {
  const s = scene(make());
  const first = await s.copy();
  const copy = await s.copy(first);
  expect(git(first, "status", "--short")).toBe("");
  await s.store.removeCopy(first);
  expect(git(copy, "log", "--format=%s")).toBe(log);
  put(copy, { a: "3\n" });
  expect(git(copy, "status", "--short")).toBe(" M a\n");
  expect(git(copy, "diff")).toContain("-2\n+3\n");
});

test("uncommitted work shows as such, and a commit in the copy stays there", async () => {
  const s = scene(withHistory());
  git(s.workspace, "switch", "-c", "topic");
  put(s.workspace, { a: "3\n", draft: "" });
  const before = contents(join(s.workspace, ".git"));
  const copy = await s.copy();
  expect(git(copy, "status", "--short", "--branch")).toBe("## topic\n M a\n?? draft\n");
  git(copy, "commit", "-am", "Third");
  expect(git(copy, "log", "--format=%s", "main..")).toBe("Third\n");
  expect(contents(join(s.workspace, ".git"))).toEqual(before);
});

test("ignore rules from above a subfolder hold in its copy", async () => {
  const rules = "*.log\n!keep.log\n/top\napps/*/dist/\n**/web/cache\nother/src\n";
  const s = scene(join(scratchRepo({ ".gitignore": rules, "apps/web/a": "" }), "apps/web"));
  const copy = await s.copy();
  for (const folder of [s.workspace, copy]) {
    put(folder, { "x.log": "", "keep.log": "", top: "", "dist/x": "", cache: "", src: "" });
  }
  const [inWorkspace, inCopy] = [await s.snap(s.workspace), await s.snap(copy)];
  expect(await s.names(inWorkspace)).toEqual(["a", "keep.log", "src", "top"]);
  expect(git(copy, "ls-files", "--others", "--exclude-standard")).toBe("keep.log\nsrc\ntop\n");
  const ignored = await s.store.ignoredChanges(inWorkspace, inCopy);
  expect(ignored.map(({ path }) => path)).toEqual(["cache", "dist/x", "x.log"]);
});

test("a copy is whole or absent, and no other folder is ever replaced or removed", async () => {
  const s = scene(scratchRepo({ a: "1" }));
  const place = scratchDir({ "copy.partial-1/a": "half" });
  const options = { from: s.workspace, snapshot: await s.snap(), to: join(place, "copy") };
  await expect(s.store.createCopy({ ...options, snapshot: "1".repeat(40) })).rejects.toThrow(/git/);
  expect(fs.readdirSync(place)).toEqual([]);
  await Promise.all([s.store.createCopy(options), s.store.createCopy(options)]);
  put(options.to, { a: "work" });
  await s.store.createCopy(options);
  expect(contents(place)).toEqual({ "copy/a": "file work" });
  await s.store.removeCopy(options.to);
  await s.store.removeCopy(options.to);
  expect(fs.readdirSync(place)).toEqual([]);
  await expect(s.store.removeCopy(s.workspace)).rejects.toThrow(/not a copy/);
  await expect(s.store.createCopy({ ...options, to: s.workspace })).rejects.toThrow(/not a copy/);
});

test("an activated environment moves into the copy, whole paths only", () => {
  const env = { PATH: "/app/.venv/bin:/usr/app/bin:/app2/bin", VIRTUAL_ENV: "/app/.venv", URL: "/app" };
  const moved = { PATH: "/c/.venv/bin:/usr/app/bin:/app2/bin", VIRTUAL_ENV: "/c/.venv", URL: "/app" };
  expect(envForCopy(env, { from: "/app", to: "/c" })).toEqual(moved);
});

test("knows lockfiles at any depth", () => {
  const paths = ["web/pnpm-lock.yaml", "requirements-dev.txt", "package.json", "uv.lock.md"];
  expect(paths.map(isLockfile)).toEqual([true, true, false, false]);
});
