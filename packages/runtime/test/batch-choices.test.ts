import { finish, perTurn, until } from "@troupe/testkit";
import { expect, it } from "vitest";
import { batchScene, rowOf } from "./batch-scene.ts";
import { shell, write } from "./scene.ts";

const ownFile = (request) => write(`${rowOf(request)}.txt`, "x\n");
const row = (id, needs) => ({ id, prompt: `ROW-${id}`, needs });
const dropMarkers = shell("grep -v '^[<=>|]' a.txt | grep -v AAA | sort -u > sorted && mv sorted a.txt");

async function scene(script, options) {
  const s = await batchScene(script, options);
  const { batches } = s.runtime;
  return {
    ...s,
    run: async (action, choice) => (await batches[action]("b", choice)).result,
    merges: async () => (await s.rows()).map(({ merge }) => merge),
    patch: async (id) => Buffer.from(await batches.patch("b", id)).toString(),
  };
}

it("applies rows by choice, starts no others, and undoes them around the user's edits", async () => {
  const s = await scene(
    perTurn((request) => (rowOf(request) === "p" ? shell("echo p >> long.txt") : ownFile(request))),
    {
      files: { "long.txt": "1\n2\n3\n4\n" },
    },
  );
  await s.batch(["p", "q", "r", "bad"], { verify: "test ! -e bad.txt" });
  await expect(s.run("apply", { only: ["bad"] })).rejects.toThrow('The row "bad" has not succeeded.');
  await expect(s.run("apply", { except: ["x"] })).rejects.toThrow('has no row "x"');
  await expect(s.run("undo")).rejects.toThrow("nothing to undo");

  expect(await s.run("apply", { except: ["q"] })).toMatchObject({ status: "completed" });
  expect([await s.merges(), s.starts("bad")]).toEqual([["applied", null, "applied", null], 1]);

  s.write("long.txt", "mine\n2\n3\n4\np\n");
  s.write("r.txt", "mine\n");
  expect(await s.run("undo")).toMatchObject({ status: "failed", error: expect.stringContaining('"r" stays applied') });
  expect([s.read("long.txt"), s.read("r.txt")]).toEqual(["mine\n2\n3\n4\n", "mine\n"]);

  await s.run("apply", { only: ["p,q"] });
  expect([s.read("long.txt"), s.has("q.txt")]).toEqual(["mine\n2\n3\n4\np\n", true]);
});

it("leaves a change that the user had made too, when the row is undone", async () => {
  const s = await scene(perTurn(shell("echo same > a.txt; echo own > b.txt")));
  await s.batch(["p"]);
  s.write("a.txt", "same\n");
  await s.run("apply");
  expect(await s.run("undo")).toMatchObject({ status: "completed" });
  expect([s.read("a.txt"), s.read("b.txt")]).toEqual(["same\n", "BBB\n"]);
});

it("applies one try at a row, and no second", async () => {
  const s = await scene(perTurn((request) => write("a.txt", request.model)));
  await s.batch(["p"], { model: undefined, models: ["one", "two"] });
  await expect(s.run("apply")).rejects.toThrow("Pick one with --only");
  await s.run("apply", { only: ["p@two"] });
  await expect(s.run("apply", { only: ["p@one"] })).rejects.toThrow("Undo the one");
  expect(s.read("a.txt")).toBe("two");
});

it("sends rows that change the same file back one at a time, and checks what they resolve", async () => {
  const s = await scene(perTurn((request) => write("a.txt", `${rowOf(request)}\n`), finish(), dropMarkers));
  const summary = await s.batch(["p", "q", "r"], { apply: true, verify: `echo {{id}} >> ${s.folder}/checks` });
  expect(summary).toMatchObject({ status: "completed", counts: { applied: 3 }, usage: { requests: 10 } });
  expect([s.read("a.txt"), s.log("checks").sort().join("")]).toEqual(["p\nq\nr\n", "pqqrr"]);
  expect(await s.patch("r")).toMatch(/\n p\n q\n\+r\n$/);
  await s.run("undo");
  expect(s.read("a.txt")).toBe("AAA\n");
});

it("leaves out a row that does not resolve its conflict, with those that need it, until it is done anew", async () => {
  const s = await scene(
    perTurn((request) => (rowOf(request) === "r" ? ownFile(request) : write("a.txt", rowOf(request)))),
  );
  expect(await s.batch(["p", "q", row("r", "q")], { apply: true })).toMatchObject({ status: "failed" });
  expect([await s.merges(), s.read("a.txt"), s.has("r.txt")]).toEqual([["applied", "conflict", null], "p", false]);
  expect((await s.rows())[1]).toMatchObject({ status: "completed", error: expect.stringContaining("markers") });
  expect(await s.patch("q")).toContain("-AAA\n+q");

  const requests = s.model.requests.length;
  expect(await s.run("apply")).toMatchObject({ status: "failed", usage: { requests } });
  expect(await s.run("retry", { only: ["q", "r"], apply: true })).toMatchObject({ status: "completed" });
  expect([s.read("a.txt"), s.has("r.txt"), s.starts("r")]).toEqual(["q", true, 2]);
});

it("starts a row from the work and results of those it needs, and keeps them together", async () => {
  const s = await scene(
    perTurn(
      (request) => shell(`ls ?.txt > listed && mv listed ${rowOf(request)}.txt`),
      (request) => finish(`SAID-${rowOf(request)}`),
    ),
  );
  const rows = [row("z", ["x", "y"]), row("x", "w"), row("y", "w"), "w"];
  expect(await s.batch(rows, { verify: "test {{id}} != y", concurrency: 1 })).toMatchObject({ status: "failed" });
  expect((await s.rows())[0].status).toBe("pending");
  await expect(s.run("retry", { only: ["z"] })).rejects.toThrow('needs "y"');

  expect(await s.batch(rows, { verify: "true" })).toMatchObject({ status: "completed" });
  expect(s.model.requests.find((request) => rowOf(request) === "z").prompt).toMatch(/SAID-x.*SAID-y/s);
  expect((await s.patch("z")).match(/^\+.*/gm).join("")).toBe("+++ b/z.txt+a.txt+b.txt+w.txt+x.txt+y.txt");
  await expect(s.run("apply", { except: ["w"] })).rejects.toThrow('without "w"');
  await s.run("apply");
  await expect(s.run("undo", { only: ["x"] })).rejects.toThrow('without "z"');

  await s.batch([...rows.slice(0, 2), { ...row("y", "w"), prompt: "ROW-y anew" }, "w"]);
  expect(["w", "x", "y", "z"].map(s.starts)).toEqual([1, 1, 2, 2]);
});

it("fails a row whose needs conflict with each other, until they are applied", async () => {
  const first = (request) => (rowOf(request) === "z" ? shell("cp a.txt z.txt") : write("a.txt", `${rowOf(request)}\n`));
  const s = await scene(perTurn(first, finish(), dropMarkers));
  await s.batch(["p", "q", row("z", "q p")]);
  expect((await s.rows())[2]).toMatchObject({ status: "failed", error: expect.stringContaining("conflicts") });
  await s.run("apply");
  expect(await s.run("retry", { apply: true })).toMatchObject({ status: "completed" });
  expect(s.read("z.txt")).toBe("p\nq\n");
});

it.each([
  [[row("p", "nobody")], 'row 1, column "needs": No row has the id "nobody".'],
  [
    ["o", row("p", "o, q"), row("q", ["p"])],
    'row 2, column "needs": Rows need each other in a circle: "p" → "q" → "p".',
  ],
  [[row("p", "p")], '"p" → "p"'],
])("refuses the needs of %j", async (rows, fault) => {
  await expect((await scene(finish)).start(rows)).rejects.toThrow(fault);
});

it("cancels single rows while the others go on, and retries one", async () => {
  let isStuck = true;
  const s = await scene((request) => (isStuck && rowOf(request) === "p" ? new Promise(() => {}) : finish()));
  const run = await s.start(["p", "q", "r"], { concurrency: 1 });
  await until(() => s.model.requests.length === 1);
  await s.runtime.batches.cancel("b", { only: ["q", "p"] });
  await run.result;
  const statuses = async () => (await s.rows()).map(({ status }) => status);
  expect(await statuses()).toEqual(["interrupted", "pending", "completed"]);

  isStuck = false;
  expect(await s.run("retry", { only: ["p"] })).toMatchObject({ status: "completed" });
  expect(await statuses()).toEqual(["completed", "pending", "completed"]);
  expect(await s.runtime.list()).toMatchObject([{ partOf: "batch b" }, { partOf: "batch b" }]);
});
