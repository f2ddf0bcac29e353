import * as fs from "node:fs";
import { join } from "node:path";
import { byMark, finish, perTurn, scratchDir, until } from "@troupe/testkit";
import { expect, it } from "vitest";
import { batchScene, rowOf } from "./batch-scene.ts";
import { fanOut, scene, shell, when, write } from "./scene.ts";

it("tells a child that it is in a copy, with an id and ports of its own, and tells a lone child no such thing", async () => {
  const both = when(() => s.of("ONE").length > 1 && s.of("TWO").length > 1, finish());
  const note = (name) => shell(`echo "$TROUPE_TASK_ID $PORT" > ${name}`);
  const s = await scene(
    byMark({
      ONE: perTurn(note("one"), both),
      TWO: perTurn(note("two"), both),
      SOLO: perTurn(note("lone")),
      ROOT: perTurn(fanOut("ONE", "TWO"), fanOut("SOLO")),
    }),
    { env: { PORT: "3000" } },
  );
  await s.run();
  const [one, two, lone] = ["one", "two", "lone"].map((name) => s.read(name).trimEnd().split(" "));
  expect([one[0], two[0], lone]).toEqual(["t.1", "t.2", ["", "3000"]]);
  expect(Math.abs(one[1] - two[1])).toBeGreaterThanOrEqual(10);
  const isTold = (mark) => s.of(mark)[0].prompt.includes("your own copy");
  expect(["ONE", "SOLO", "ROOT"].map(isTold)).toEqual([true, false, false]);
});

/** Two children that have changed their copies, in a run that was then interrupted. They go on with `later`. */
async function interrupted(later = []) {
  let resumed = false;
  const child = (command, ...rest) =>
    perTurn(
      shell(command),
      when(() => resumed, rest[0] ?? finish()),
    );
  const s = await scene(
    byMark({
      ONE: child("echo one > a.txt; rm b.txt", ...later),
      TWO: child("echo two > two.txt"),
      ROOT: perTurn(write("root.txt", "root\n"), fanOut("ONE", "TWO")),
    }),
    { files: { "c.txt": "CCC\n" } },
  );
  const stop = new AbortController();
  const run = await s.start({ signal: stop.signal });
  await until(() => s.of("ONE").length > 1 && s.of("TWO").length > 1);
  stop.abort();
  await run.result;
  resumed = true;
  return s;
}

it("delivers the intact copies after the store has lost every object, and keeps the user's edit", async () => {
  const s = await interrupted();
  s.write("c.txt", "the user's\n");
  const stores = join(s.env.TROUPE_HOME, "snapshots");
  for (const objects of fs.readdirSync(stores).map((name) => join(stores, name, "objects"))) {
    for (const name of fs.readdirSync(objects)) fs.rmSync(join(objects, name), { recursive: true });
  }
  expect((await s.resume()).children.map(({ status }) => status)).toEqual(["completed", "completed"]);
  expect([s.read("a.txt"), s.has("b.txt"), s.read("c.txt"), s.read("two.txt")]).toEqual([
    "one\n",
    false,
    "the user's\n",
    "two\n",
  ]);
});

it("resumes in a workspace that has moved, with its copies, their history and its checkpoints", async () => {
  const s = await interrupted([shell("git show HEAD:a.txt > old.txt")]);
  const workspace = join(scratchDir(), "moved");
  await expect(s.resume({ workspace: scratchDir() })).rejects.toThrow(/another folder/);
  fs.renameSync(s.workspace, workspace);
  await expect(s.resume()).rejects.toThrow(/name it with -w/);

  expect(await s.resume({ workspace })).toMatchObject({ status: "completed", workspace });
  const read = (name) => fs.readFileSync(join(workspace, name), "utf8");
  expect(["a.txt", "old.txt", "two.txt"].map(read)).toEqual(["one\n", "AAA\n", "two\n"]);
  await s.runtime.restore("t");
  expect(fs.readdirSync(workspace).sort()).toEqual([".git", "a.txt", "b.txt", "c.txt"]);
});

it("applies a batch's rows to a workspace that has moved, without running them again", async () => {
  const s = await batchScene((request) =>
    perTurn(shell(`echo "$PWD $PORT" > ${rowOf(request)}; chmod 600 a.txt`))(request),
  );
  await s.batch(["x"]);
  const workspace = join(scratchDir(), "moved");
  fs.renameSync(s.workspace, workspace);
  await s.batch(["x"], { workspace, apply: true });
  expect(fs.readFileSync(join(workspace, "x"), "utf8")).toMatch(new RegExp(`^${s.workspace} \\d{5}\n$`));
  expect([s.starts("x"), fs.statSync(join(workspace, "a.txt")).mode & 0o777]).toEqual([1, 0o600]);
});
