import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openJournal } from "@troupe/journal";
import { byMark, perTurn, until } from "@troupe/testkit";
import { expect, it } from "vitest";
import { batchScene } from "./batch-scene.ts";
import { fanOut, scene, shell, write } from "./scene.ts";

const pathsOf = ({ files }) => files.map(({ path }) => path);

it("moves back the ignored files that a command moved, and leaves and names those that it had not stored", async () => {
  const files = { ".gitignore": "/api/uploads/\n/api/.cache/\n", "api/index.js": "x\n" };
  const s = await scene(perTurn(shell("mv api server; cp -p a.txt new.txt")), { files });
  s.write("api/uploads/photo.jpg", "photo");
  s.write("api/.cache/page", "page");
  // Longer than a tick of the file system's clock.
  await sleep(20);
  await s.run();
  expect(await s.runtime.restore("t")).toMatchObject({ left: ["server/.cache/page"], conflicts: [] });
  expect(["api/uploads/photo.jpg", "server/.cache/page", "api/index.js"].map(s.read)).toEqual(["photo", "page", "x\n"]);
  expect(["server/index.js", "server/uploads", "new.txt"].filter(s.has)).toEqual([]);
});

it("brings back the ignored files that a command replaced in the user's own folder", async () => {
  const command = "echo task > .env; rm -r data; echo task > dev.log; echo task > new.log; echo task > node_modules/x";
  const s = await scene(perTurn(shell(command), shell("echo more >> .env")), {
    files: { ".gitignore": ".env\ndata\n*.log\n" },
  });
  for (const path of [".env", "data/db", "dev.log", "same.log", "node_modules/x"]) s.write(path, "user\n");
  await s.run();
  const diff = await s.runtime.diff("t");
  expect([diff.ignored.toSorted(), diff.patch.length]).toEqual([[".env", "data/db", "dev.log"], 0]);

  s.write("dev.log", "later\n");
  const { undo, ...restored } = await s.runtime.restore("t");
  expect(restored).toMatchObject({ conflicts: [], left: ["dev.log"] });
  expect([".env", "data/db", "dev.log", "new.log"].map(s.read)).toEqual(["user\n", "user\n", "later\n", "task\n"]);
  await s.runtime.restore("t", { to: undo.to });
  expect([s.read(".env"), s.has("data")]).toEqual(["task\nmore\n", false]);
});

it("brings back small ignored files that lie beside or among more than it can store", async () => {
  const s = await scene(perTurn(shell("rm -r .env storage")), { files: { ".gitignore": ".env\nstorage\n*.log\n" } });
  for (let n = 0; n <= 1000; n++) for (const path of [`${n}.log`, `storage/a/${n}`]) s.write(path, "");
  const precious = [".env", "storage/app.db", "storage/keys/private.pem"];
  for (const path of precious) s.write(path, "user\n");
  await s.run();
  await s.runtime.restore("t");
  expect(precious.filter(s.has)).toEqual(precious);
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

it("keeps what the editor saved during a command, and names and gives back any other edit of that time", async () => {
  const saved = [];
  const script = perTurn(write("c.txt", "task\n"), shell("touch own.txt; until [ -e .git/go ]; do sleep 0.02; done"));
  const s = await scene(script, { options: { editor: () => ({ tabs: [], problems: [], saved }) } });
  const run = await s.start();
  await until(() => s.has("own.txt"));
  for (const path of ["a.txt", "b.txt"]) s.write(path, "mine\n");
  saved.push({ path: join(s.workspace, "a.txt"), mtimeMs: statSync(join(s.workspace, "a.txt")).mtimeMs });
  s.write(".git/go", "");
  await run.result;

  const { undo, ...restored } = await s.runtime.restore("t");
  expect(restored).toMatchObject({ left: ["a.txt"], duringCommands: ["b.txt", "own.txt"] });
  await s.runtime.restore("t", { to: undo.to, paths: ["b.txt"] });
  expect([s.read("a.txt"), s.read("b.txt"), s.has("own.txt"), s.has("c.txt")]).toEqual([
    "mine\n",
    "mine\n",
    false,
    false,
  ]);
});

it("leaves what a batch applied while a task's command ran", async () => {
  const waiting = shell("touch own.txt; until [ -e .git/go ]; do sleep 0.02; done");
  const s = await batchScene(byMark({ "ROW-x": perTurn(write("a.txt", "row\n")), ROOT: perTurn(waiting) }));
  const model = { provider: "anthropic", baseUrl: s.model.url, model: "scripted" };
  const task = await s.runtime.start({ id: "t", prompt: "ROOT", workspace: s.workspace, yes: true, ...model });
  await until(() => s.has("own.txt"));
  await s.batch(["x"], { apply: true });
  s.write(".git/go", "");
  await task.result;
  expect((await s.runtime.restore("t")).left).toEqual(["a.txt"]);
  expect([s.has("own.txt"), s.read("a.txt")]).toEqual([false, "row\n"]);
});

it("undoes what a command did before a crash, and nothing that changed after it", async () => {
  const files = { "old.txt": "old\n", ".gitignore": ".env\n" };
  const s = await scene(perTurn(shell("echo task | tee own.txt a.txt .env")), { files });
  s.write(".env", "user\n");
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

  expect(pathsOf(await s.runtime.diff("t"))).toEqual([".env", "a.txt", "own.txt"]);
  expect((await s.runtime.restore("t")).left).toEqual(["b.txt", "mine.txt", "old.txt"]);
  expect([s.read("a.txt"), s.has("own.txt"), s.has("old.txt")]).toEqual(["AAA\n", false, false]);
  expect(s.read(".env")).toBe("user\n");
  await s.runtime.restore("t", { force: true });
  expect(["b.txt", "mine.txt", "old.txt"].map(s.read)).toEqual(["my edit\n", "mine\n", "old\n"]);
});

it("leaves out of a subtask's standing changes whatever a restore has taken back", async () => {
  const s = await scene(
    byMark({
      ROOT: perTurn(fanOut("ONE"), fanOut("TWO")),
      ONE: perTurn(shell("echo one > shared.txt; echo one > one.txt")),
      TWO: perTurn(shell("echo two > shared.txt"), shell("echo three > shared.txt; echo two > two.txt")),
    }),
  );
  await s.run();
  const standing = async (id) =>
    new TextDecoder().decode((await s.runtime.diff(id, { standing: true })).patch).match(/^[-+]\w+/gm);
  await s.runtime.restore("t.2", { to: 1 });
  expect(await standing("t.2")).toEqual(["-one", "+two"]);
  const { undo } = await s.runtime.restore("t");
  expect([await standing("t.1"), await standing("t.2")]).toEqual([null, null]);
  expect(pathsOf(await s.runtime.diff("t.1"))).toEqual(["one.txt", "shared.txt"]);
  await s.runtime.restore("t", { to: undo.to });
  expect(await standing("t.2")).toEqual(["-one", "+two"]);
});
