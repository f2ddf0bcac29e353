import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { byMark, finish, git, perTurn } from "@troupe/testkit";
import { expect, it } from "vitest";
import { batchScene } from "./batch-scene.ts";
import { fanOut, GIT, refusal, scene, shell, subtask, when, write } from "./scene.ts";

const REAL_GIT = execSync("command -v git", { encoding: "utf8" }).trim();

function addUsersWork(s) {
  s.write("a.txt", "edit\n");
  s.write("draft.txt", "draft\n");
  return () => expect([s.read("a.txt"), s.read("draft.txt")]).toEqual(["edit\n", "draft\n"]);
}

/** KID works beside a sibling that writes b.txt. */
const family = (kid, root = [], options = {}) =>
  scene(
    byMark({
      KID: perTurn(...kid),
      OTHER: perTurn(write("b.txt", "other\n"), shell("touch sibling.txt")),
      ROOT: perTurn(fanOut("KID", "OTHER"), ...root),
    }),
    options,
  );

it("keeps the user's work though a child drops a stash of it, which it is not asked to", async () => {
  const s = await family([shell(`${GIT} stash -u; echo k > k.txt`), finish(), shell("git stash drop")]);
  const expectUsersWork = addUsersWork(s);
  await s.run();
  expect(s.results(1, "KID")[0]).toContain("git stash pop");
  expect(s.results(1, "KID")[0]).not.toContain("drop");
  expectUsersWork();
  expect(s.read("k.txt")).toBe("k\n");
});

it("keeps the user's work from a git that is called by its absolute path", async () => {
  const s = await family([shell(`${REAL_GIT} checkout a.txt; ${REAL_GIT} clean -fd; echo k > k.txt; rm c.txt`)], [], {
    files: { "c.txt": "C\n" },
  });
  const expectUsersWork = addUsersWork(s);
  await s.run();
  expectUsersWork();
  expect([s.read("k.txt"), s.has("c.txt")]).toEqual(["k\n", false]);
});

it("leaves the user's edit out of the diff of a child whose git, called by its path, did not touch that", async () => {
  const lines = "1\n2\n3\n4\n5\n6\n7\n8\n";
  const s = await family([shell(`${REAL_GIT} checkout a.txt; echo kid >> long.txt`)], [], {
    files: { "long.txt": lines },
  });
  s.write("long.txt", `mine\n${lines}`);
  await s.run({ review: true });
  expect(
    Buffer.from((await s.runtime.diff("t.1")).patch)
      .toString()
      .match(/^[+-]\w+/gm),
  ).toEqual(["+kid"]);
});

it("keeps a sibling's merged work from a child that cleans up after a conflict", async () => {
  const late = when(() => s.sawEvent("task.ended", "t.2"), finish());
  const cleanUp = shell("echo both > b.txt; git clean -fd; git checkout a.txt");
  const s = await family([shell("echo kid > b.txt; git checkout a.txt"), late, cleanUp]);
  const expectUsersWork = addUsersWork(s);
  await s.run();
  expectUsersWork();
  expect([s.read("b.txt"), s.has("sibling.txt")]).toEqual(["both\n", true]);
});

it("shows only a failed child's own work, and gives it its stash again when it is continued", async () => {
  let diff: string;
  const again = async () => {
    diff = JSON.stringify(await s.runtime.diff("t.1"));
    return { calls: [subtask("Go on.", { task_id: "t.1" })] };
  };
  let hasFailed = false;
  const failOnce = () => {
    const reply = hasFailed ? shell("git stash pop") : refusal(400, "Broken.");
    hasFailed = true;
    return reply;
  };
  const s = await family([shell(`echo k > k.txt; ${GIT} stash -u; touch late.txt`), failOnce], [again]);
  const expectUsersWork = addUsersWork(s);
  await s.run();
  expect(diff).toContain("late.txt");
  expect(diff).not.toContain("draft.txt");
  expectUsersWork();
  expect(s.read("k.txt")).toBe("k\n");
});

it("keeps a child's commits, and tells its parent where", async () => {
  const s = await family([shell(`git switch -c feat; echo k > k.txt; git add k.txt; ${GIT} commit -m "Add k"`)]);
  await s.run();
  const [, file] = /on feat .* kept in (.+):\n- Add k/.exec(s.results(0)[0]);
  expect(readFileSync(file, "utf8")).toMatch(/Subject: \[PATCH\] Add k.*\+k/s);
  expect(git(s.workspace, "log", "--all", "--format=%s")).toBe("Start\n");
});

it.each(["while it works", "during verify"])("holds a child's work if the branch is switched %s", async (moment) => {
  const switching = () => git(s.workspace, "switch", "-c", "other") || finish();
  const inVerify = moment === "during verify";
  const settings = inVerify
    ? { verify: 'cd "$(dirname "$(dirname "$(cat .git/objects/info/alternates)")")"; git switch -C other' }
    : {};
  const s = await family([write("k.txt", "k\n"), inVerify ? finish() : switching], [], { settings });
  await s.run();
  expect(s.results(0)[0]).toMatch(/not merged.*k\.txt.*from main to other.*troupe restore t\.1 --to 1/s);
  expect(s.has("k.txt")).toBe(false);
  await s.runtime.restore("t.1", { to: 1 });
  expect(s.read("k.txt")).toBe("k\n");
});

it("applies only what rows did themselves, and fails one whose work is elsewhere", async () => {
  const s = await batchScene(
    byMark({
      "ROW-reset": perTurn(shell("git reset --hard; git clean -fd; touch reset.txt")),
      "ROW-stash": perTurn(shell(`${GIT} stash -u; touch stash.txt`)),
      "ROW-away": perTurn(shell(`git switch -c side; ${GIT} commit --allow-empty -m w; git switch main`)),
    }),
  );
  const expectUsersWork = addUsersWork(s);
  await s.batch(["reset", "stash", "away"], { apply: true });
  expectUsersWork();
  expect(await s.rows()).toMatchObject([
    { merge: "applied", changes: { files: 1 } },
    { status: "failed", changes: { files: 1 } },
    { status: "failed" },
  ]);
});

it("applies no row after a switch of branch, until it is asked to again", async () => {
  const s = await batchScene(
    perTurn(write("k.txt", "k\n"), () => git(s.workspace, "switch", "-c", "other") || finish()),
  );
  expect((await s.batch(["one"], { apply: true })).error).toMatch(/from main to other.*batch apply b/);
  await (await s.runtime.batches.retry("b")).result;
  expect(s.has("k.txt")).toBe(false);
  await (await s.runtime.batches.retry("b", { apply: true })).result;
  expect(s.read("k.txt")).toBe("k\n");
});
