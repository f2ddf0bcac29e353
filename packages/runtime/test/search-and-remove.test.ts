import { byMark, finish, perTurn, until } from "@troupe/testkit";
import { expect, it } from "vitest";
import { scene, shell, subtask, write } from "./scene.ts";

it("finds words anywhere in a tree's prompts, messages and results, and shows where", async () => {
  const s = await scene(
    byMark({
      ROOT: perTurn({ calls: [subtask("ONE deep")] }),
      ONE: perTurn(finish("Found a 缓存 bug")),
      ELSE: perTurn(),
    }),
  );
  await s.run({ prompt: `ROOT ${"filler ".repeat(200)}Needle` });
  await s.run({ id: "other", prompt: "ELSE" });
  const ids = async (words) => (await s.runtime.search(words)).map(({ id }) => id);
  expect(await s.runtime.search("needle DEEP 缓存")).toMatchObject([
    { id: "t", excerpt: expect.stringMatching(/^….*Needle/) },
  ]);
  expect([await ids("needle else"), await ids("later"), await ids(" ")]).toEqual([[], [], ["other", "t"]]);
  await s.resume({ message: "A later word" }, "other");
  expect(await ids("later")).toEqual(["other"]);
});

it("removes a task, but one that runs never, and one with unmerged work only by force", async () => {
  const s = await scene(
    byMark({
      ROOT: perTurn({ calls: [subtask("ONE"), subtask("TWO")] }),
      ONE: perTurn(write("one.txt", "1\n"), shell("sleep 600")),
      TWO: perTurn(),
      ELSE: perTurn(write("kept.txt", "K\n")),
    }),
  );
  await s.run({ id: "other", prompt: "ELSE" });
  expect(await s.runtime.remove("other")).toEqual({ removed: true, unmerged: [], ignored: [] });
  expect(s.read("kept.txt")).toBe("K\n");

  const run = await s.start();
  await until(() => s.of("ONE").length === 2);
  await expect(s.runtime.remove("t", { force: true })).rejects.toThrow("is running");
  run.interrupt();
  await run.result;
  const refused = { removed: false, unmerged: ["t.1"], ignored: [] };
  expect([await s.runtime.remove("t"), await s.runtime.remove("t", { force: true, dryRun: true })]).toEqual([
    refused,
    refused,
  ]);
  expect((await s.runtime.remove("t", { force: true })).removed).toBe(true);
  expect([await s.runtime.list(), await s.runtime.gc()]).toEqual([[], []]);
});
