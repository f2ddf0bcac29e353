import { chmodSync, rmSync } from "node:fs";
import { join } from "node:path";
import { scratchDir, scratchRepo } from "@troupe/testkit";
import { expect, test } from "vitest";
import { contents, LINES, owner, put, scene, text } from "./scene.ts";

async function merged(files, parentEdits, childEdits) {
  const s = scene(scratchDir());
  const side = (edits) => {
    const folder = scratchDir();
    put(folder, files);
    put(folder, edits);
    return s.snap(folder);
  };
  const [base, parent, child] = await Promise.all([{}, parentEdits, childEdits].map(side));
  return { ...s, parent, child, ...(await s.store.merge({ owner, base, parent, child })) };
}

test("edits to different parts of a file merge, across a rename and whatever the attributes say", async () => {
  const parent = { f: null, g: LINES.replace("line 2\n", "one\n") };
  const m = await merged({ f: LINES, ".gitattributes": "* -merge\n" }, parent, { f: LINES.replace("line 27", "two") });
  expect(m.conflicts).toEqual([]);
  expect(String(await m.store.read(m.snapshot, "g"))).toBe(parent.g.replace("line 27", "two"));
});

test("only a merge's own markers count as left over", async () => {
  const manual = `<<<<<<< parent\n=======\n>>>>>>> child\n${LINES}`;
  const m = await merged({ f: manual }, { f: `${manual}one\n` }, { f: `${manual}two\n` });
  expect(m.conflicts).toMatchObject([{ path: "f", kind: "text", markers: true }]);
  const marked = String(await m.store.read(m.snapshot, "f"));
  expect(marked).toMatch(/<{7} parent-\w+\none\n={7}\ntwo\n>{7} child-\w+\n$/);
  put(m.workspace, { f: `${manual}both\n`, moved: marked.replaceAll("\n", "\r\n") });
  expect(await m.store.filesWithMarkers(await m.snap(), m.parent)).toEqual(["moved"]);
});

test.each([
  ["binary", { f: "\0" }, { f: "\0p" }, { f: "\0c" }],
  ["modify/delete", { f: "b" }, { f: null }, { f: "c" }],
  ["modify/delete", { f: "b" }, { f: "p" }, { f: null }],
  ["file/folder", {}, { f: "p" }, { "f/x": "c" }],
  ["symlink", { f: { linkTo: "b" } }, { f: { linkTo: "p" } }, { f: { linkTo: "c" } }],
  ["symlink", { f: "b" }, { f: "p" }, { f: { linkTo: "c" } }],
  ["rename", { f: LINES }, { f: null, p: LINES }, { f: null, c: LINES }],
  ["rename", { f: LINES }, { f: null }, { f: null, c: LINES }],
])("a conflict without markers is named: %s (%#)", async (kind, files, parent, child) => {
  const { conflicts } = await merged(files, parent, child);
  expect(conflicts).toMatchObject([{ kind, markers: false, detail: expect.stringMatching(/parent/) }]);
  expect([conflicts[0].path, ...conflicts[0].related]).toContain("f");
});

test("a file that both sides add with different run bits is a conflict, and either version can be had", async () => {
  const s = scene(scratchDir());
  const base = await s.snap();
  put(s.workspace, { "dir/f": "x" });
  const parent = await s.snap();
  chmodSync(join(s.workspace, "dir/f"), 0o755);
  const child = await s.snap();
  expect((await s.store.merge({ owner, base, parent, child })).conflicts).toMatchObject([
    { path: "dir/f", kind: "mode" },
  ]);
  const to = scratchDir();
  expect(await s.store.exportFiles(child, { paths: ["dir", "none"], to })).toEqual(["dir/f"]);
  expect(contents(to)).toEqual({ "dir/f": "run x" });
  expect([await s.store.read(base, "dir/f"), await s.store.read(child, "dir")]).toEqual([null, null]);
});

async function family(files) {
  const s = scene(scratchRepo({ ".gitignore": ".env\n*.local\n", ...files }));
  put(s.workspace, { ".env": LINES, "draft.txt": "mine" });
  const [base, copy] = [await s.snap(), await s.copy()];
  const land = async (include) => {
    const child = await s.snap(copy, { include });
    const parent = await s.snap(s.workspace, { alongside: [base, child] });
    const ownBase = await s.store.withOriginals(base, { owner, copy, head: child });
    const { snapshot, conflicts } = await s.store.merge({ owner, base: ownBase, parent, child });
    return conflicts.length > 0 ? conflicts : s.store.apply(s.workspace, { from: parent, to: snapshot });
  };
  return { ...s, base, copy, land };
}

test("an ignored file that a child creates is merged, but never over the parent's", async () => {
  const f = await family();
  put(f.workspace, { "both.local": LINES });
  put(f.copy, { "new.local": "x", "both.local": "other" });
  expect(await f.land(["new.local", "both.local"])).toMatchObject([{ path: "both.local", kind: "text" }]);
  rmSync(join(f.copy, "both.local"));
  expect(await f.land(["new.local"])).toEqual({ applied: true });
  expect([text(f.workspace, "new.local"), text(f.workspace, "both.local")]).toEqual(["x", LINES]);
});

test("an ignored file that the copy was given merges like any other", async () => {
  const f = await family();
  put(f.workspace, { ".env": `first\n${LINES}` });
  put(f.copy, { ".env": `${text(f.copy, ".env")}last\n` });
  expect(await f.land([".env"])).toEqual({ applied: true });
  expect(text(f.workspace, ".env")).toBe(`first\n${LINES}last\n`);
});

test("a child that starts to ignore a file has not deleted it", async () => {
  const f = await family();
  put(f.copy, { ".gitignore": "draft.txt\n" });
  expect(await f.land([])).toEqual({ applied: true });
  expect([text(f.workspace, "draft.txt"), text(f.workspace, ".env")]).toEqual(["mine", LINES]);
});

test("going back restores ignored files that were edited, and deletes none that were only ignored", async () => {
  const s = scene(scratchRepo({ ".gitignore": ".env\n*.local\n" }));
  put(s.workspace, { ".env": "secret", "db.local": "data", notes: "private", ".git/info/exclude": "notes\n" });
  const [start, before] = [await s.snap(), contents(s.workspace)];
  const include = [".env", "new.local", "notes"];
  const later = [{ snapshot: await s.snap(s.workspace, { include }), include }];
  put(s.workspace, { ".env": "edited", "new.local": "x", notes: "edited", ".gitignore": "", "new.txt": "x" });
  later.push({ snapshot: await s.snap(s.workspace, { include }), include });
  const to = await s.store.withIgnored(start, { owner, folder: s.workspace, later });
  await s.store.apply(s.workspace, { from: later[1].snapshot, to });
  expect(contents(s.workspace)).toEqual(before);
});
