import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Ledger, openSqliteStore } from "@troupe/batch";
import { finish, perTurn, scratchDir, until } from "@troupe/testkit";
import { openStore } from "@troupe/workspace";
import { expect, it } from "vitest";
import { batchScene, costing, PRICED, rowOf } from "./batch-scene.ts";
import { fanOut, read, refusal, shell, write } from "./scene.ts";

const ownFile = (request) => write(`${rowOf(request)}.txt`, "x\n");
const patchOf = async (s, id) => Buffer.from(await s.runtime.batches.patch("b", id)).toString();
const never = () => new Promise(() => {});

it("runs each row in its own copy of one snapshot, with the project's setup, and leaves no copy", async () => {
  const script = perTurn(
    (request) => write(join(s.workspace, "a.txt"), `${rowOf(request)}\n`),
    shell("cat draft.txt built/mark a.txt"),
  );
  const files = { ".gitignore": "built\n", ".troupe/config.json": '{"setup": "mkdir built; echo ready > built/mark"}' };
  const s = await batchScene(script, { files });
  s.write("draft.txt", "uncommitted\n");
  const run = await s.start(["one", "two"], { trust: true, concurrency: 1 });
  s.write("draft.txt", "typed later\n");

  expect(await run.result).toMatchObject({ status: "completed", state: "completed", usage: { requests: 6 } });
  expect(s.results(1, "ROW-two")[0]).toContain("uncommitted\nready\ntwo");
  expect([s.read("a.txt"), s.has("built")]).toEqual(["AAA\n", false]);
  expect(await patchOf(s, "one")).toContain("-AAA\n+one\n");
  const { rows, moves } = await (await s.open()).batches.status("b", { offset: 1 });
  expect(rows).toMatchObject([{ id: "two", verified: null, changes: { files: 1, added: 1, removed: 1 } }]);
  expect(moves.map(({ state }) => state).join(" ")).toBe(
    "preparing dispatching running.working reporting ending completed",
  );
  expect(await s.runtime.show(rows[0].taskId)).toMatchObject({ status: "completed", workspace: s.workspace });
  expect(readdirSync(join(s.env.TROUPE_HOME, "tasks", rows[0].taskId, "copies"))).toEqual([]);
});

it("merges a row's subtasks into the row", async () => {
  const s = await batchScene((request) =>
    perTurn(rowOf(request) === "root" ? fanOut("ROW-left", "ROW-right") : ownFile)(request),
  );
  await s.batch(["root"]);
  expect((await patchOf(s, "root")).match(/^\+\+\+ .*/gm)).toEqual(["+++ b/left.txt", "+++ b/right.txt"]);
  expect(s.has("left.txt")).toBe(false);
});

it("sends a failed check back to the same task, and keeps what the check wrote out of the patch", async () => {
  const s = await batchScene(perTurn(finish(), write("good.txt", "x\n")));
  const verify = "touch litter; test -e {{id}}.txt || { echo no {{id}} here; exit 3; }";
  expect(await s.batch(["good", "bad"], { verify, attempts: 2 })).toMatchObject({ status: "failed" });
  expect(s.results(0, "ROW-good")[0]).toContain("exited with code 3:\nno good here");
  expect(await s.rows()).toMatchObject([
    { status: "completed", verified: true, attempts: 2, changes: { files: 1 } },
    { status: "completed", verified: false, attempts: 2, verifyOutput: expect.stringContaining("no bad here") },
  ]);
  expect([s.starts("good"), s.starts("bad")]).toEqual([1, 1]);
  expect((await s.runtime.list()).sort((a, b) => a.id.localeCompare(b.id))).toMatchObject([
    { status: "completed", error: null },
    { status: "failed", error: "The check exited with code 3:\nno bad here" },
  ]);
});

it("runs again only what failed or changed, and only checks again when the check has changed", async () => {
  const s = await batchScene(() => finish());
  const verify = "test {{id}} != failing";
  await s.batch(["same", "edited", "failing", "gone"], { verify });
  const edited = { id: "edited", prompt: "ROW-edited again" };
  await s.batch(["added", "failing", edited, "same"], { verify });
  const ids = ["added", "failing", "edited", "same"];
  expect([(await s.rows()).map(({ id }) => id), ids.map(s.starts)]).toEqual([ids, [1, 2, 2, 1]]);

  const requests = s.model.requests.length;
  const summary = await s.batch(["added", "failing", edited, "same"], { verify: "true" });
  const { taskId, result } = (await s.rows())[1];
  expect(await s.runtime.show(taskId)).toMatchObject({ status: "completed", result, error: null });
  expect(s.model.requests).toHaveLength(requests);
  expect(summary).toMatchObject({ status: "completed", counts: { total: 4, succeeded: 4 } });
  expect(ids.map(s.starts)).toEqual([1, 2, 2, 1]);
});

it("can be watched and cancelled from elsewhere, and a retry resumes its rows mid-task", async () => {
  let held = true;
  const s = await batchScene(perTurn(shell("echo x >> log.txt"), () => (held ? never() : finish())));
  const run = await s.start(["one", "two"], { concurrency: 1, apply: true });
  await until(() => s.model.requests.length === 2);
  const { batches } = await s.open();
  expect(await batches.status("b")).toMatchObject({
    status: "running",
    rows: [{ status: "running" }, { status: "pending" }],
  });
  await expect(batches.retry("b")).rejects.toThrow("The batch b is running.");
  await batches.cancel("b");
  expect(await run.result).toMatchObject({ status: "interrupted", counts: { waiting: 2 } });
  await expect(batches.cancel("b")).rejects.toThrow("nothing to cancel");

  held = false;
  expect(await (await batches.retry("b")).result).toMatchObject({ status: "completed", counts: { applied: 2 } });
  expect([s.read("log.txt"), s.starts("one")]).toEqual(["x\n", 1]);
});

it("pauses in an outage, and then leaves the row that met it until last", async () => {
  let broken = ["one", "two"];
  const s = await batchScene((request) => (broken.includes(rowOf(request)) ? refusal(401, "bad key") : finish()));
  const paused = await s.batch(["one", "two"], { concurrency: 1 });
  expect(paused).toMatchObject({ status: "paused", error: expect.stringContaining("bad key"), counts: { failed: 0 } });
  expect(s.model.requests).toHaveLength(1);
  broken = ["one"];
  expect(await (await s.runtime.batches.retry("b")).result).toMatchObject({
    status: "paused",
    counts: { succeeded: 1 },
  });
});

it("keeps to a budget for each row and one for the batch", async () => {
  const s = await batchScene(costing(perTurn(read("a.txt"), read("b.txt"))), { settings: PRICED });
  const options = { concurrency: 1, maxRequests: 2, batchMaxCostUsd: 3 };
  expect(await s.batch(["one", "two", "three"], options)).toMatchObject({ status: "over_budget", spentUsd: 3 });
  expect((await s.rows()).map(({ status }) => status)).toEqual(["over_budget", "interrupted", "pending"]);
  const run = await s.runtime.batches.retry("b", { maxRequests: 3, batchMaxCostUsd: 10 });
  expect(await run.result).toMatchObject({ status: "completed", usage: { requests: 9, costUsd: 9 } });
  await expect(s.start(["one"], { model: "unpriced", batchMaxCostUsd: 1 })).rejects.toThrow("needs a price");
});

it("applies each successful row once, and reports those that conflict or changed nothing", async () => {
  const steps = { first: write("a.txt", "first\n"), clash: write("a.txt", "clash\n"), idle: finish() };
  const s = await batchScene(perTurn((request) => steps[rowOf(request)] ?? ownFile(request)));
  const rows = ["first", "clash", "idle", "other", "bad"];
  const options = { verify: "test ! -e bad.txt" };
  await s.batch(rows, options);
  s.write("b.txt", "typed meanwhile\n");
  await s.batch(rows, { ...options, apply: true });
  expect((await s.rows()).map(({ merge }) => merge)).toEqual(["applied", "conflict", "unchanged", "applied", null]);
  expect((await s.rows())[1].conflicts).toEqual(["a.txt"]);
  expect([s.read("a.txt"), s.read("b.txt"), s.has("bad.txt")]).toEqual(["first\n", "typed meanwhile\n", false]);

  s.write("other.txt", "edited since\n");
  expect(await s.batch(rows, { ...options, apply: true })).toMatchObject({ counts: { applied: 2, conflict: 1 } });
  expect(s.read("other.txt")).toBe("edited since\n");
});

it("lands nothing if the rows fail the project's check together", async () => {
  const settings = { verify: "test ! -e one.txt -o ! -e two.txt" };
  const s = await batchScene(perTurn(ownFile), { settings });
  const refused = await s.batch(["one", "two"], { apply: true });
  expect(refused).toMatchObject({ status: "failed", error: expect.stringContaining("Nothing was merged") });
  expect([s.has("one.txt"), s.has("two.txt")]).toEqual([false, false]);
  expect(await s.batch(["one"], { apply: true })).toMatchObject({ status: "completed", counts: { applied: 1 } });
});

it("finishes a landing that a crash cut short", async () => {
  const s = await batchScene(perTurn(shell("echo 1 >> a.txt; echo 2 >> b.txt")));
  await s.batch(["one"]);
  const ledger = new Ledger(openSqliteStore(s.env.TROUPE_HOME), "b");
  const { base: from, head: to } = await ledger.row("one");
  await ledger.note({ landing: { workspace: s.workspace, from, to, rowIds: ["one"], landed: false } });
  await ledger.store.close();
  s.write("a.txt", "AAA\n1\n");

  expect(await s.batch(["one"])).toMatchObject({ counts: { applied: 1 } });
  expect([s.read("a.txt"), s.read("b.txt")]).toEqual(["AAA\n1\n", "BBB\n2\n"]);
});

it("compares models on rows with workspaces of their own", async () => {
  const s = await batchScene(perTurn((request) => write("answer", request.model === "strong" ? "42" : "41")));
  const workspace = scratchDir({ expected: "42" });
  const rows = [{ prompt: "ROW-sum", workspace, verify: "cmp answer expected" }];
  const options = { model: undefined, models: ["strong", "weak"], repeat: 2 };
  expect((await s.batch(rows, options)).models).toMatchObject([
    { model: "strong", counts: { succeeded: 2, failed: 0 }, usage: { requests: 4 } },
    { model: "weak", counts: { succeeded: 0, failed: 2 } },
  ]);
  expect(existsSync(join(workspace, "answer"))).toBe(false);
  await expect(s.start(rows, { ...options, apply: true })).rejects.toThrow("--apply cannot");
});

it("keeps a row's patch when its task is collected, and lets everything go when the batch is removed", async () => {
  const s = await batchScene(perTurn(ownFile));
  await s.batch(["one", "two"]);
  await s.runtime.gc({ taskIds: [(await s.rows())[0].taskId], force: true });
  await openStore({ home: s.env.TROUPE_HOME, workspace: s.workspace, env: s.env }).collect({ graceMs: -2000 });
  expect(await patchOf(s, "one")).toContain("+++ b/one.txt");
  expect(await s.runtime.batches.remove("b")).toEqual({ removed: false, unmerged: ["one", "two"], ignored: [] });
  await s.runtime.batches.remove("b", { force: true });
  expect([await s.runtime.batches.list(), await s.runtime.list()]).toEqual([[], []]);
});
