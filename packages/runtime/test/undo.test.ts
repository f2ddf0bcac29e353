import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openJournal } from "@troupe/journal";
import { byMark, perTurn, until } from "@troupe/testkit";
import { expect, it } from "vitest";
import { scene, shell, write } from "./scene.ts";

const pathsOf = ({ files }) => files.map(({ path }) => path);

it("leaves and names the files that a command moved out of an ignored folder", async () => {
  const files = { ".gitignore": "/api/uploads/\n", "api/index.js": "x\n" };
  const s = await scene(perTurn(shell("mv api server; cp -p a.txt new.txt")), { files });
  s.write("api/uploads/photo.jpg", "photo");
  await s.run();
  expect(await s.runtime.restore("t")).toMatchObject({ left: ["server/uploads/photo.jpg"], conflicts: [] });
  expect([s.read("server/uploads/photo.jpg"), s.read("api/index.js")]).toEqual(["photo", "x\n"]);
  expect([s.has("server/index.js"), s.has("new.txt")]).toEqual([false, false]);
});

it("gives each of two tasks in one folder its own changes, though one's command spans the other", async () => {
  const s = await scene(
    byMark({
      ROOT: perTurn(shell("touch own.txt; until [ -e .git/go ]; do sleep 0.02; done")),
      OTHER: perTurn(write("a.txt", "other\n"), shell("touch made.txt")),
    }),
  );
  const first = await s.start();
  await until(() => s.has("own.txt"));
  await s.run({ id: "u", prompt: "OTHER" });
  s.write(".git/go", "");
  await first.result;

  expect(pathsOf(await s.runtime.diff("t"))).toEqual(["own.txt"]);
  expect((await s.runtime.restore("t")).left).toEqual(["a.txt", "made.txt"]);
  expect([s.has("own.txt"), s.read("a.txt"), s.has("made.txt")]).toEqual([false, "other\n", true]);
  expect((await s.runtime.restore("u")).left).toBeUndefined();
  expect([s.read("a.txt"), s.has("made.txt")]).toEqual(["AAA\n", false]);
});

it("undoes what a command did before a crash, and nothing that changed after it", async () => {
  const s = await scene(perTurn(shell("echo task > own.txt; echo task > a.txt")), { files: { "old.txt": "old\n" } });
  await s.run();
  // The same folder and heartbeat, with a journal that ends as a killed run's would.
  const events = await s.runtime.history("t");
  const journal = openJournal(s.env.TROUPE_HOME);
  await journal.remove("t");
  const lease = await journal.create("t");
  await lease.append(events.slice(0, events.findIndex(({ type }) => type === "call.started") + 1), { sync: false });
  await lease.release();
  await journal.close();
  // Longer than a tick of the file system's clock.
  await sleep(20);
  s.write("mine.txt", "mine\n");
  s.write("b.txt", "my edit\n");
  rmSync(join(s.workspace, "old.txt"));

  expect(pathsOf(await s.runtime.diff("t"))).toEqual(["a.txt", "own.txt"]);
  expect((await s.runtime.restore("t")).left).toEqual(["b.txt", "mine.txt", "old.txt"]);
  expect([s.read("a.txt"), s.has("own.txt"), s.has("old.txt")]).toEqual(["AAA\n", false, false]);
  await s.runtime.restore("t", { force: true });
  expect(["b.txt", "mine.txt", "old.txt"].map(s.read)).toEqual(["my edit\n", "mine\n", "old\n"]);
});
