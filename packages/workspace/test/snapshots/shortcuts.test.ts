import { subscribe, unsubscribe } from "node:diagnostics_channel";
import * as fs from "node:fs";
import { join } from "node:path";
import { git, scratchDir, scratchRepo, seeded } from "@troupe/testkit";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { owner, put, scene } from "./scene.ts";

async function processesOf(work) {
  let count = 0;
  const listener = () => count++;
  subscribe("child_process", listener);
  await work().finally(() => unsubscribe("child_process", listener));
  return count;
}

test.each([scratchRepo, scratchDir])("a second child that edits a small folder starts no git (%o)", async (make) => {
  const s = scene(make({ a: "", "dir/b": "" }));
  const base = await s.snap();
  const child = async (name) => {
    const copy = join(scratchDir(), "copy");
    await s.store.createCopy({ from: s.workspace, snapshot: base, to: copy });
    put(copy, { [name]: "edited" });
    const [child, parent] = [await s.snap(copy), await s.snap()];
    const { snapshot } = await s.store.merge({ owner, base, parent, child });
    await s.store.apply(s.workspace, { from: parent, to: snapshot });
    await s.store.removeCopy(copy);
  };
  expect(await processesOf(() => child("a"))).toBeGreaterThan(0);
  expect(await processesOf(() => child("dir/b"))).toBe(0);
  expect(await s.store.changedPaths(base, await s.snap())).toEqual(["a", "dir/b"]);
  put(s.workspace, { added: "" });
  expect(await processesOf(s.snap)).toBe(1);
});

test("whatever changes which files git lists is noticed", async () => {
  const s = scene(scratchRepo({ ".gitignore": "*.log\n" }));
  put(s.workspace, { "logs/a.log": "", "b.log": "", c: "", "d/e": "" });
  const listed = async () => (await s.names(await s.snap())).filter((name) => name !== ".gitignore").join(" ");
  expect(await listed()).toBe("c d/e");
  put(s.workspace, { "logs/notes": "" });
  expect(await listed()).toBe("c d/e logs/notes");
  git(s.workspace, "add", "--force", "b.log");
  expect(await listed()).toBe("b.log c d/e logs/notes");
  put(s.workspace, { ".gitignore": "notes\n" });
  expect(await listed()).toBe("b.log c d/e logs/a.log");
  put(s.workspace, { ".git/info/exclude": "c\n" });
  expect(await listed()).toBe("b.log d/e logs/a.log");
});

test("a file that has long been still is not taken for unchanged once it changes", async () => {
  const s = scene(scratchDir({ a: "1", b: "1" }));
  vi.setSystemTime(Date.now() + 10_000);
  onTestFinished(() => vi.useRealTimers());
  const before = await s.snap();
  put(s.workspace, { a: "22" });
  fs.chmodSync(join(s.workspace, "b"), 0o755);
  expect(await s.store.changedPaths(before, await s.snap())).toEqual(["a", "b"]);
});

test("a copy shows a commit made since its sibling was", async () => {
  const s = scene(scratchRepo({ a: "1" }));
  put(s.workspace, { a: "2" });
  expect(git(await s.copy(), "status", "--short")).toBe(" M a\n");
  git(s.workspace, "commit", "-am", "Second");
  expect(git(await s.copy(), "status", "--short")).toBe("");
});

test("a snapshot has the same id whether git takes it or not", async () => {
  // Names that git sorts differently as files and as folders.
  const name = fc.constantFrom("a", "a.b", "a0", "a-", "é", "x.log", ".gitignore", ".gitmodules");
  const path = fc.array(name, { minLength: 1, maxLength: 2 });
  const content = fc.constantFrom(null, "", "a*\n", "*.log\n", { linkTo: "target" });
  const rounds = fc.array(fc.array(fc.tuple(path, content), { maxLength: 6 }), { minLength: 3, maxLength: 3 });
  const property = fc.asyncProperty(rounds, async (rounds) => {
    const small = scene(scratchDir());
    const large = scene(small.workspace, { large: true });
    for (const edits of rounds) {
      for (const [steps, content] of edits) {
        const top = fs.lstatSync(join(small.workspace, steps[0]), { throwIfNoEntry: false });
        if (steps.length === 1 || !top?.isDirectory()) put(small.workspace, { [steps[0]]: null });
        put(small.workspace, { [steps.join("/")]: content });
      }
      expect(await small.snap()).toBe(await large.snap());
    }
  });
  const fileThenLinksThatGitRefuses = [
    [[[".gitmodules"], ""]],
    [[[".gitmodules"], { linkTo: "a" }]],
    [[[".gitmodules", "a"], { linkTo: "a" }]],
  ];
  await fc.assert(property, {
    ...seeded(1, 8),
    examples: [[fileThenLinksThatGitRefuses]],
  });
});
