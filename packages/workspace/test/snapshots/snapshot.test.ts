import { execFileSync, spawn } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { git, scratchDir, scratchRepo } from "@troupe/testkit";
import { expect, onTestFinished, test } from "vitest";
import { openStore, SnapshotRefusedError, stageWrite } from "../../src/index.ts";
import { SMALL } from "../../src/snapshots/files.ts";
import { contents, owner, put, scene, text } from "./scene.ts";

const SIZES = [{ large: false }, { large: true }];

test.each([
  [scratchRepo, false],
  [scratchDir, false],
  [scratchRepo, true],
])("bytes, run bits, links and odd names survive any attributes (%o, large: %s)", async (make, large) => {
  const s = scene(make({ ".gitattributes": "* text=auto eol=lf ident\n*.u16 working-tree-encoding=UTF-16\n" }));
  put(s.workspace, {
    "crlf.txt": "\ufeffa\r\n$Id: x $\r\n",
    "bad.u16": "odd",
    binary: Buffer.from([0, 255, 13, 10]),
    "run.sh": "#!/bin/sh\n",
    dangling: { linkTo: "./nowhere" },
    ':(top)*"new\nline\t\\ é/-x': "",
    "git~1": "short name",
  });
  for (let n = 0; large && n < SMALL.files; n++) put(s.workspace, { [`many/${n}`]: "" });
  fs.chmodSync(join(s.workspace, "run.sh"), 0o755);
  if (process.platform === "linux") fs.writeFileSync(Buffer.from(`${s.workspace}/caf\xe9`, "latin1"), "not UTF-8");
  const [copy, empty] = [await s.copy(), scratchDir()];
  expect(contents(copy)).toEqual(contents(s.workspace));
  expect(await s.snap(copy)).toBe(await s.snap());
  if (large) put(s.workspace, { many: null });
  await s.store.apply(empty, { from: await s.snap(empty), to: await s.snap() });
  expect(contents(empty)).toEqual(contents(s.workspace));
});

test.for(SIZES)("takes tracked, untracked and included files, and nothing else that is ignored (%o)", async (size) => {
  const s = scene(scratchRepo({ "kept.log": "", "gone.txt": "", ".gitignore": "" }), size);
  put(s.workspace, { ".gitignore": "*.log\nout/\n", "gone.txt": null, "new.txt": "", "a.log": "", "out/b": "" });
  put(s.workspace, {
    "out/c": "",
    via: { linkTo: "out" },
    "node_modules/x": "",
    "env/pyvenv.cfg": "",
    "env/bin/x": "",
  });
  const include = [join(s.workspace, "a.log"), "via/b", "missing", "../elsewhere", ".git/config"];
  const usual = [".gitignore", "kept.log", "new.txt", "via"];
  expect(await s.names(await s.snap(s.workspace, { include }))).toEqual([...usual, "a.log", "out/b"].sort());
  expect(await s.names(await s.snap())).toEqual(usual);
});

test("nested repositories and submodules are plain files, in copies too", async () => {
  const s = scene(scratchRepo());
  git(s.workspace, "-c", "protocol.file.allow=always", "submodule", "add", scratchRepo({ "lib.c": "" }), "sub");
  git(s.workspace, "commit", "-m", "Add a submodule");
  git(s.workspace, "init", "unborn");
  put(s.workspace, { "unborn/a": "", "unborn/.gitignore": "b\n", "unborn/b": "" });
  expect(await s.names(await s.snap())).toEqual([".gitmodules", "sub/lib.c", "unborn/.gitignore", "unborn/a"]);
  const copy = await s.copy();
  put(copy, { "sub/new.c": "" });
  expect(await s.store.changes(await s.snap(), await s.snap(copy))).toMatchObject([{ path: "sub/new.c" }]);
});

test("a broken .git, or an enclosing repository that ignores the folder, hides nothing", async () => {
  const ignored = join(scratchRepo({ ".gitignore": "*\n", "app/a": "" }), "app");
  for (const s of [scene(ignored), scene(scratchDir({ a: "", ".git": "gitdir: ../moved\n" }))]) {
    expect(await s.names(await s.snap(await s.copy()))).toEqual(["a"]);
  }
});

test("the user's repository is not written, and no config or variable starts a program or misleads", async () => {
  const workspace = scratchRepo({ a: "1", ".gitattributes": "* filter=x diff=x merge=x\n" });
  const tools = scratchDir({ ignore: "*.swp\n" });
  const program = join(tools, "post-index-change");
  fs.writeFileSync(program, `#!/bin/sh\ntouch ${tools}/ran\n`, { mode: 0o755 });
  const config = `[core]\nfsmonitor=${program}\nhooksPath=${tools}\nautocrlf=true\nexcludesFile=${tools}/ignore
[filter "x"]\nclean=${program}\nsmudge=${program}\n[diff]\nexternal=${program}\nnoprefix=true\n`;
  put(tools, { config });
  fs.appendFileSync(join(workspace, ".git/config"), config);
  const wrong = { GIT_DIR: tools, GIT_INDEX_FILE: join(workspace, ".git/index"), GIT_OBJECT_DIRECTORY: tools };
  const s = scene(workspace, { env: { ...wrong, GIT_CONFIG_GLOBAL: join(tools, "config") } });
  const before = contents(join(workspace, ".git"));
  const [from, copy] = [await s.snap(), await s.copy()];
  put(copy, { a: "2\r\n" });
  put(workspace, { "a.swp": "" });
  await s.store.apply(workspace, { from, to: await s.snap(copy) });
  expect(String(await s.store.patch(from, await s.snap()))).toContain("+++ b/a");
  expect([text(workspace, "a"), await s.store.read(await s.snap(), "a.swp")]).toEqual(["2\r\n", null]);
  expect(contents(join(workspace, ".git"))).toEqual(before);
  expect(fs.existsSync(join(tools, "ran"))).toBe(false);
});

test.for(SIZES)("edits of the same size within one tick are seen, even with an old date (%o)", async (size) => {
  const s = scene(scratchDir(), size);
  for (const content of ["1", "2", "3", "4"]) {
    put(s.workspace, { fresh: content, dated: content });
    fs.utimesSync(join(s.workspace, "dated"), 1000, 1000);
    const id = await s.snap();
    expect(`${await s.store.read(id, "fresh")}${await s.store.read(id, "dated")}`).toBe(content + content);
  }
});

test.for(SIZES)(
  "a tracked folder that became a symlink, and files that come and go, do not fail a snapshot (%o)",
  async (size) => {
    const s = scene(scratchRepo({ "lib/a": "", "other/a": "" }), size);
    await s.snap();
    put(s.workspace, { lib: { linkTo: "other" } });
    const churn = spawn("sh", ["-c", "while :; do echo x > temp; sleep 0.002; rm temp; done"], { cwd: s.workspace });
    onTestFinished(() => new Promise((resolve) => churn.on("close", resolve).kill()));
    for (let n = 0; n < 5; n++) {
      expect((await s.names(await s.snap())).filter((name) => name !== "temp")).toEqual(["lib", "other/a"]);
    }
  },
);

test.for(SIZES)("many users of one store agree, whatever locks and caches a crash has left (%o)", async (size) => {
  const s = scene(scratchRepo({ a: "1" }), size);
  await s.snap();
  const ids = await Promise.all([1, 2, 3, 4].map(() => openStore(s.settings).snapshot(s.workspace, { owner })));
  expect(new Set(ids).size).toBe(1);
  for (const name of Object.keys(contents(s.home)).filter((name) => /indexes|refs/.test(name))) {
    put(s.home, { [`${name}.lock`]: "", ...(name.includes("indexes") && { [name]: "torn" }) });
  }
  put(s.workspace, { a: "2", ".git/index.lock": "" });
  expect(String(await s.store.read(await s.snap(), "a"))).toBe("2");
});

test("refuses a home folder and a tree past the limits, and skips Troupe's own home", async () => {
  const folder = scratchDir({ a: "1", big: "12345" });
  await expect(scene(folder, { env: { HOME: folder } }).snap()).rejects.toThrow(SnapshotRefusedError);
  await expect(scene(folder, { limits: { files: 1 } }).snap()).rejects.toThrow(/over 1 files/);
  await expect(scene(folder, { limits: { bytes: 5 } }).snap()).rejects.toThrow(/big is the largest/);
  const s = scene(folder, { home: join(folder, "state") });
  expect(await s.names(await s.snap())).toEqual(["a", "big"]);
});

test("a failing or missing git says why", async () => {
  const s = scene(scratchRepo({ a: "" }));
  put(s.workspace, { ".git/index": "torn" });
  await expect(s.snap()).rejects.toThrow(/git ls-files failed.*index/s);
  await expect(scene(scratchDir(), { env: { PATH: s.home } }).snap()).rejects.toThrow(/git .* is not installed/);
  await expect(s.store.patch("--output=x", "HEAD")).rejects.toThrow(/not a snapshot id/);
});

test("changes count lines, and a patch applies with git apply", async () => {
  const files = { edit: "a\nb\n", gone: "x\n", binary: Buffer.from([0, 1]) };
  const s = scene(scratchDir(files));
  const before = await s.snap();
  put(s.workspace, {
    edit: Buffer.from("a\n\xe9\r\nc", "latin1"),
    gone: null,
    binary: Buffer.from([0, 2]),
    "né w": "1\n",
  });
  const after = await s.snap();
  expect(await s.store.changes(before, after)).toEqual([
    { path: "binary", status: "modified", lines: null },
    { path: "edit", status: "modified", lines: { added: 2, removed: 1 } },
    { path: "gone", status: "deleted", lines: { added: 0, removed: 1 } },
    { path: "né w", status: "added", lines: { added: 1, removed: 0 } },
  ]);
  const cwd = scratchRepo(files);
  execFileSync("git", ["apply"], {
    cwd,
    env: s.settings.env,
    input: await s.store.patch(before, after),
    stdio: "pipe",
  });
  expect(contents(cwd)).toEqual(contents(s.workspace));
});

test.for(SIZES)("collecting frees a dropped owner's snapshots and nothing that is still needed (%o)", async (size) => {
  const s = scene(scratchDir(), size);
  const version = (content, owner) => {
    put(s.workspace, { a: content });
    return s.snap(s.workspace, { owner });
  };
  const [dropped, kept, copied] = [await version("1", "../x"), await version("2", "y"), await version("3", "../x")];
  await s.store.createCopy({ snapshot: copied, to: join(s.home, "copy") });
  await version("4", "../x");
  await s.store.drop("../x");
  for (const name of Object.keys(contents(s.home)).filter((name) => name.includes("/objects/"))) {
    fs.utimesSync(join(s.home, name), 1000, 1000);
  }
  await s.store.collect();
  await expect(s.store.read(dropped, "a")).rejects.toThrow(/git/);
  expect((await Promise.all([kept, copied].map((id) => s.store.read(id, "a")))).join()).toBe("2,3");
  expect(String(await s.store.read(await s.snap(s.workspace, { owner: "z" }), "a"))).toBe("4");
  await s.store.drop("z");
  await s.store.collect({ graceMs: -2000 });
  expect(String(await s.store.read(await s.snap(), "a"))).toBe("4");
});

test("the draft of a write is no part of a snapshot", async () => {
  const s = scene(scratchDir({ "src/a.txt": "a" }));
  await stageWrite(join(s.workspace, "src/a.txt"), "new");
  expect(await s.names(await s.snap())).toEqual(["src/a.txt"]);
});
