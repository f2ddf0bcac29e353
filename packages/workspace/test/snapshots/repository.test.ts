import { execSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { cleanEnv, git, scratchDir, scratchRepo } from "@troupe/testkit";
import { expect, test } from "vitest";
import { envForGit } from "../../src/index.ts";
import { contents, LINES, owner, put, scene, text } from "./scene.ts";

const IDENTITY = { GIT_AUTHOR_NAME: "A", GIT_COMMITTER_NAME: "A", EMAIL: "a@example.invalid" };

/** Runs a command as a task's would be run in that folder. */
function sh(cwd, command, more = {}) {
  const env = envForGit({ ...cleanEnv(cwd), ...IDENTITY, ...more }, cwd);
  return execSync(command, { cwd, env, encoding: "utf8", stdio: "pipe" });
}

const USERS = { edited: `user\n${LINES}`, draft: "draft\n", deleted: null };

/** What a child's command changes in a folder that has uncommitted work, once it is merged. */
async function merged(command) {
  const s = scene(scratchRepo({ ".gitignore": "*.log\n", edited: LINES, deleted: "old\n", clean: "clean\n" }));
  put(s.workspace, { ...USERS, "written.log": "by a file tool\n" });
  const base = await s.snap(s.workspace, { include: ["written.log"] });
  const copy = join(scratchDir(), "a copy");
  await s.store.createCopy({ from: s.workspace, snapshot: base, to: copy });
  sh(copy, command, { REAL: execSync("command -v git", { encoding: "utf8" }).trim(), OTHER: scratchDir() });
  const head = await s.snap(copy);
  await Promise.all([s.store.strandedRefs(copy), s.store.saveRepository(copy, { owner })]);
  const ownBase = await s.store.findOwnBase(copy, { owner, base, head, firstBase: base, since: 0 });
  const { snapshot, conflicts } = await s.store.merge({ owner, base: ownBase, parent: base, child: head });
  const changes = {};
  for (const path of await s.store.changedPaths(base, snapshot)) {
    changes[path] = (await s.store.read(snapshot, path))?.toString().replace(LINES, "…") ?? null;
  }
  return conflicts.length > 0 ? "conflict" : changes;
}

test.each([
  ["git stash -u; git stash drop; echo k > new", { new: "k\n" }],
  ["git checkout -- .; echo k >> edited", { edited: "user\n…k\n" }],
  ["echo k >> clean; git restore .; git clean -fdx", {}],
  ["mkdir sub; git -C sub -c alias.undo='reset --hard' undo", {}],
  ["git switch -c side; git add -A; git commit -m all; git switch main", {}],
  ["git add -A; git commit -m all; git revert --no-edit HEAD", {}],
  ["mv draft moved; git clean -fd", {}],
  ["mv draft moved; echo k >> moved; git clean -fd", {}],
  ["rm draft; echo other > scratch; git clean -fd", { draft: null }],
  ["git reset --hard; (echo k; cat edited) > .t; mv .t edited", "conflict"],
  ["git clean -f; rm clean edited", { clean: null, edited: null }],
  ["git stash -u; git stash pop; mv draft moved; echo k > edited", { draft: null, moved: "draft\n", edited: "k\n" }],
  ["echo k > edited; git commit -am k; echo oops > edited; git checkout .", { edited: "k\n" }],
  ["git checkout --orphan none; git clean -f; echo k > new", { new: "k\n" }],
  ["git stash -u; rm -r .git/objects; echo k > new", "conflict"],
  ["git rm -f edited; git checkout -b side", { edited: null }],
  ["$REAL reset --hard; $REAL clean -fdx; echo k >> edited; rm clean", { edited: "user\n…k\n", clean: null }],
  ["git init -q $OTHER; $REAL -C $OTHER clean -f; $REAL status; rm draft", { draft: null }],
])("git discards only the child's own work: %s", async (command, changes) => {
  expect(await merged(command)).toEqual(changes);
});

test.each(["", "sub"])(
  "a copy has the repository's filters, their keys, and its marks (folder: %j)",
  async (folder) => {
    const top = scratchRepo({
      ".gitattributes": "*.bin filter=my.crypt\n",
      "sub/skipped": "1\n",
      "sub/assumed": "1\n",
    });
    put(top, { ".git/git-crypt/key": "n-za-m", ".git/info/attributes": "/sub/crlf eol=crlf\n" });
    const rotate = 'tr a-z "$(cat "$(git rev-parse --git-dir)/git-crypt/key")"';
    for (const way of ["clean", "smudge"]) git(top, "config", `filter.my.crypt.${way}`, rotate);
    put(top, { "sub/secret.bin": "plain\n", "sub/crlf": "1\r\n" });
    sh(top, "git add -A; git commit -m more; cd sub; git update-index --skip-worktree skipped");
    sh(top, "cd sub; git update-index --assume-unchanged assumed; echo local | tee skipped assumed");
    expect(git(top, "show", "HEAD:sub/secret.bin")).toBe("cynva\n");

    const s = scene(join(top, folder));
    const copy = await s.copy(await s.copy());
    expect(sh(copy, "git status --short")).toBe("");
    sh(copy, "find . -name secret.bin -delete -o -name crlf -delete; git reset --hard");
    expect(contents(copy)).toEqual(contents(s.workspace));
  },
);

test("a copy with no history checks its files out as they were", async () => {
  const s = scene(scratchDir({ ".gitattributes": "* eol=crlf\n", a: "1\n" }));
  const copy = await s.copy();
  sh(copy, "rm a; git checkout .");
  expect(text(copy, "a")).toBe("1\n");
});

test("variables that name the user's repository do not reach a copy", async () => {
  const s = scene(scratchRepo({ a: "1\n" }));
  const gitDir = join(s.workspace, ".git");
  const [copy, before] = [await s.copy(), contents(gitDir)];
  const leaks = { GIT_DIR: gitDir, GIT_WORK_TREE: s.workspace, GIT_INDEX_FILE: join(gitDir, "index") };
  sh(copy, "echo 2 > a; git commit -am two", { ...leaks, GIT_OBJECT_DIRECTORY: join(gitDir, "objects") });
  expect([git(copy, "log", "--format=%s"), contents(gitDir)]).toEqual(["two\nStart\n", before]);
  expect(envForGit(leaks, s.workspace)).toEqual(leaks);
});

test("git clean is refused where it cannot be logged", async () => {
  const copy = await scene(scratchRepo()).copy();
  fs.rmdirSync(join(copy, ".git/troupe/log"));
  expect(() => sh(copy, "touch draft; git clean -f")).toThrow(/Remove the files that you made with rm/);
  expect(text(copy, "draft")).toBe("");
});

test.each([
  ["git switch -c side; git commit -am k; git switch main; git gc", /^refs\/heads\/side$/],
  ["git switch --detach; git commit -am k; git switch main", /^\w{40}$/],
  ["git switch -c side; git commit -am k; git switch main; git merge side", /^$/],
  ["git switch --detach; git switch -c side; git commit -am k; git commit --amend -m l", /^$/],
])("finds the commits that the files lack: %s", async (command, stranded) => {
  const s = scene(scratchRepo({ a: "1\n" }));
  const copy = await s.copy();
  sh(copy, `echo 2 > a; ${command}`);
  expect((await s.store.strandedRefs(copy)).join()).toMatch(stranded);
});

test.each([
  ["a repository", () => scratchRepo({ a: "1\n" })],
  ["a subfolder", () => join(scratchRepo({ "sub/a": "1\n" }), "sub")],
  ["a plain folder", () => scratchDir({ a: "1\n" })],
])("a saved repository has the commits, the stash and the index of a copy of %s", async (kind, make) => {
  const s = scene(make());
  const copy = await s.copy();
  expect(await s.store.saveRepository(copy, { owner })).toBeUndefined();
  // The store has this content too, so git need not write it in the copy.
  await s.snap(scratchDir({ a: "2\n" }));
  sh(copy, "git switch -c side; echo 2 > a; git commit -am Two; echo 3 > a; git stash; echo 4 > b; git add b");
  const saved = await s.store.saveRepository(copy, { owner });
  expect(saved).toMatchObject({ branch: "side", commits: [{ subject: "Two" }] });
  expect(String(await s.store.read(saved.snapshot, "commits.patch"))).toMatch(/Subject: \[PATCH\] Two.*\+2/s);

  const [head, again] = [await s.snap(copy), join(scratchDir(), "again")];
  await s.store.removeCopy(copy);
  const { store } = kind === "a plain folder" ? scene(scratchDir()) : s;
  for (const snapshot of [saved.snapshot, head]) {
    await store.unpack(await s.store.pack({ want: snapshot }), { owner, snapshot });
  }
  await store.createCopy({ from: s.workspace, snapshot: head, to: again });
  await store.restoreRepository(again, saved.snapshot);
  expect(await store.saveRepository(again, { owner })).toEqual(saved);
  expect(sh(again, "git fsck >&2 && git stash pop -q && git status -sb && cat a")).toBe("## side\n M a\nA  b\n3\n");
});

test.each([scratchRepo, scratchDir])("merge=union keeps the lines of both sides (%o)", async (make) => {
  const name = 'docs/a "[b]".md';
  const s = scene(make({ ".gitattributes": "*.md merge=union\n", [name]: "0\n", other: "0\n" }));
  const snapshots = [];
  for (const line of ["", "left\n", "right\n"]) {
    put(s.workspace, { [name]: `0\n${line}`, other: `0\n${line}` });
    snapshots.push(await s.snap());
  }
  const [base, parent, child] = snapshots;
  const { snapshot, conflicts } = await s.store.merge({ owner, base, parent, child, folder: s.workspace });
  expect(String(await s.store.read(snapshot, name))).toBe("0\nleft\nright\n");
  expect(conflicts.map(({ path }) => path)).toEqual(["other"]);
});
