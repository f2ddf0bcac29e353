import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Ledger, openSqliteStore } from "@troupe/batch";
import { openJournal } from "@troupe/journal";
import { finish, git, perTurn, scratchDir } from "@troupe/testkit";
import { expect, it } from "vitest";
import { batchScene, costing, PRICED, rowOf } from "./batch-scene.ts";
import { shell, write } from "./scene.ts";

const ownFile = perTurn((request) => write(`${rowOf(request)}.txt`, "x\n"));
const numbered = (...names) => names.map((name) => ({ prompt: `ROW-${name}` }));

it("runs and merges a numbered row once, however its number changes", async () => {
  const s = await batchScene(costing(ownFile), { settings: PRICED });
  await s.batch(numbered("p", "q"), { apply: true });
  s.write("p.txt", "edited since\n");
  for (const names of ["xpq", "qxp", "xp", "qxp"]) {
    const summary = await s.batch(numbered(...names), { apply: true });
    expect(summary).toMatchObject({ status: "completed", spentUsd: 6, counts: { applied: names.length } });
    const rows = (await s.rows()).map(({ id, prompt }) => id + prompt);
    expect(rows).toEqual([...names].map((name, n) => `${n + 1}ROW-${name}`));
  }
  expect([[..."pqx"].map(s.starts), s.read("p.txt")]).toEqual([[1, 1, 1], "edited since\n"]);
});

it("finishes a renumbering that a crash cut short", async () => {
  const s = await batchScene(() => finish());
  await s.batch(numbered("p", "q"));
  const store = openSqliteStore(s.env.TROUPE_HOME);
  const ledger = new Ledger(store, "b");
  const swapped = (await ledger.rows("order", 0))
    .reverse()
    .map((row, n) => ({ ...row, id: `${n + 1}`, listed: false }));
  await ledger.attach("renumbering", swapped);
  await ledger.update("1", () => swapped[0]);
  await store.close();
  expect(await s.batch(numbered("q", "p"))).toMatchObject({ counts: { succeeded: 2 } });
  expect([..."pq"].map(s.starts)).toEqual([1, 1]);
});

it("merges what a row's task did in a follow-up, on top of what it had merged", async () => {
  const s = await batchScene(perTurn(write("a.txt", "first\n"), finish(), write("a.txt", "second\n")));
  await s.batch(["one"], { apply: true });
  await s.resume({ message: "Once more" }, (await s.rows())[0].taskId);
  expect(await s.batch(["one"], { apply: true })).toMatchObject({ status: "completed", usage: { requests: 4 } });
  expect([s.read("a.txt"), s.starts("one")]).toEqual(["second\n", 1]);
});

it("does not merge a row that failed its check because the check was left out", async () => {
  const s = await batchScene(ownFile);
  await s.batch(["good", "bad"], { verify: "test {{id}} = good" });
  expect(await s.batch(["good", "bad"], { apply: true })).toMatchObject({ counts: { failed: 1, applied: 1 } });
  expect([s.has("good.txt"), s.has("bad.txt")]).toEqual([true, false]);
});

it("keeps to the files that a pattern first matched", async () => {
  const s = await batchScene(perTurn(shell("mv a.txt a2.txt")));
  const options = { file: undefined, glob: ["a*.txt"], prompt: "Move {{file}}", apply: true };
  await s.batch([], options);
  await s.batch([], options);
  expect([(await s.rows()).map(({ id }) => id), s.model.requests.length]).toEqual([["a.txt"], 2]);
});

it("refuses an id from another workspace, and a retry that would merge several tries", async () => {
  const s = await batchScene(() => finish());
  await s.batch(["one"], { repeat: 2 });
  await expect(s.start(["one"], { workspace: scratchDir() })).rejects.toThrow(`works in ${s.workspace}`);
  await expect(s.runtime.batches.retry("b", { apply: true })).rejects.toThrow("several tries");
});

it("gives a patch that git applies when the workspace is a folder of a repository", async () => {
  const s = await batchScene(perTurn(write("c.txt", "new\n")), { files: { "my app/c.txt": "old\n" } });
  const workspace = join(s.workspace, "my app");
  await s.batch(["one"], { workspace });
  writeFileSync(join(s.folder, "patch"), await s.runtime.batches.patch("b", "one"));
  git(workspace, "apply", join(s.folder, "patch"));
  expect(s.read("my app/c.txt")).toBe("new\n");
});

it("counts every try in the cost of a row, of its model and of the batch", async () => {
  const settings = { models: { ...PRICED.models, other: PRICED.models.scripted } };
  const s = await batchScene(
    costing(() => finish()),
    { settings },
  );
  const row = (model) => ({ id: "one", prompt: "ROW-one", model });
  await s.batch([row("scripted"), "gone"], { verify: "test {{id}} = gone" });
  await (await s.runtime.batches.retry("b")).result;
  const run = await s.start([row("other")]);
  const ended = [];
  run.events$.subscribe((event) => event.type === "row.ended" && ended.push(event.row));

  const usage = (n) => ({ usage: { requests: n, inputTokens: n, costUsd: n } });
  expect(await run.result).toMatchObject({ ...usage(4), spentUsd: 4, models: [{ model: "other", ...usage(1) }] });
  expect([...ended, ...(await s.rows()), JSON.parse(s.log("out/results.jsonl")[0])]).toMatchObject(
    [3, 3, 3].map(usage),
  );
  expect(s.log("out/report.html").join("")).toMatch(/\$4\.00.*\$3\.00/);
});

it("takes a mode in any letter case, and warns of an unused column before a run and in a preview", async () => {
  const s = await batchScene(() => finish());
  const warnings = [];
  const run = await s.start([{ prompt: "ROW-one", mode: "Ask", owner: "me" }]);
  run.events$.subscribe((event) => event.type === "warning" && warnings.push(event.message));
  await run.result;
  const file = join(s.folder, "rows.json");
  const rows = await s.runtime.batches.preview({ file, workspace: s.workspace }, (message) => warnings.push(message));
  expect([...rows, ...(await s.runtime.list())]).toMatchObject([{ mode: "ask" }, { mode: "ask" }]);
  expect(warnings).toEqual(Array(2).fill(`${file}: Nothing uses the column "owner".`));
});

it("waits for a row's task that another process takes just after it was seen to be free", async () => {
  let isRacing = false;
  let rival = null;
  let taskId = "";
  function ports(home) {
    const journal = openJournal(home);
    const racing = {
      async acquire(id) {
        if (isRacing) rival = await journal.acquire(id);
        isRacing = false;
        return journal.acquire(id);
      },
      // The rival lets go once it has been seen.
      async find(id) {
        const record = await journal.find(id);
        if (rival && record?.held && id === taskId) await rival.release();
        return record;
      },
    };
    return { journal: new Proxy(journal, { get: (_, name) => racing[name] ?? journal[name]?.bind(journal) }) };
  }
  const s = await batchScene(ownFile, { ports });
  expect((await s.batch(["one"], { yes: false })).status).toBe("blocked");
  [{ taskId }] = await s.rows();
  isRacing = true;
  expect(await (await s.runtime.batches.retry("b", { yes: true })).result).toMatchObject({ status: "completed" });
  expect([rival !== null, s.starts("one")]).toEqual([true, 1]);
});
