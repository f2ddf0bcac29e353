import { readFileSync } from "node:fs";
import { join } from "node:path";
import { git, perTurn, startOrigin, until, use } from "@troupe/testkit";
import { expect, it } from "vitest";
import { batchScene, rowOf } from "./batch-scene.ts";
import { shell, when, write } from "./scene.ts";

const ownFile = (request) => write(`${rowOf(request)}.txt`, "mine\n");
const question = use("ask_followup_question", { question: "Which?", follow_up: [{ text: "Red" }] });

async function answerScene(script, options) {
  const s = await batchScene(script, options);
  // Another process, as far as a batch can tell.
  const person = await s.open();
  const status = (filter) => person.batches.status("b", filter);
  async function decide(id, decision = { type: "approve" }) {
    const { taskId, callId } = await until(async () => (await status({ id })).rows[0]?.waiting[0]);
    return person.openSession(taskId).decide({ taskId, callId, decision });
  }
  return { ...s, status, decide, settled: () => until(() => status().then((now) => now.status !== "running" && now)) };
}

it("counts a row that needs a person apart, and goes on with it, and what needs it, once it is answered", async () => {
  const s = await answerScene(
    perTurn((request) => ({ asks: question, other: question })[rowOf(request)] ?? ownFile(request)),
  );
  const rows = [
    ...["asks", "other"],
    { id: "next", prompt: "ROW-next", needs: "asks" },
    { id: "bad", prompt: "ROW-bad", verify: "false" },
  ];
  expect(await s.batch(rows, { apply: true })).toMatchObject({ applies: true, counts: { blocked: 2, failed: 1 } });
  expect(readFileSync(join(s.folder, "out/junit.xml"), "utf8")).toContain('failures="1" errors="0" skipped="3"');
  expect((await s.status({ category: "blocked", limit: 1 })).rows).toMatchObject([
    { id: "asks", status: "blocked", waiting: [{ reason: "question", detail: "Which?" }] },
  ]);

  expect(await s.decide("asks", { type: "answer", text: "Red" })).toEqual({});
  expect((await s.settled()).counts).toMatchObject({ succeeded: 2, blocked: 1, failed: 1 });
  expect([s.read("next.txt"), s.starts("asks"), s.starts("bad")]).toEqual(["mine\n", 1, 1]);
});

it("pushes only the row that was answered, and no branch that has been merged and deleted since", async () => {
  const origin = startOrigin();
  const script = perTurn((request) => (rowOf(request) === "asks" ? question : shell("true")), ownFile);
  const s = await answerScene(script, { env: origin.env });
  origin.addTo(s.workspace);
  await s.batch(["done", "asks"], { branch: "{{id}}", push: true });
  for (const repository of [s.workspace, origin.path]) git(repository, "branch", "-D", "done");
  await s.decide("asks", { type: "answer", text: "Red" });
  await s.settled();
  expect(git(origin.path, "branch", "--format=%(refname:short)")).toBe("asks\nmain\n");
});

it("applies only the row that was answered and what that needs, if the others were left out", async () => {
  const script = perTurn((request) => (rowOf(request) === "asks" ? question : shell("true")), ownFile);
  const s = await answerScene(script, { settings: { verify: "test -e asks.txt" } });
  await s.batch(["other", "below", { id: "asks", prompt: "ROW-asks", needs: "below" }], { apply: true });
  await s.decide("asks", { type: "answer", text: "Red" });
  await s.settled();
  expect(["other.txt", "below.txt", "asks.txt"].filter(s.has)).toEqual(["below.txt", "asks.txt"]);
});

it("takes a message for a row's question as its answer, so that the row goes on in its batch", async () => {
  const s = await answerScene(perTurn(question, ownFile));
  await s.batch(["asks"], { apply: true });
  const [{ taskId }] = await s.rows();
  const commands = [{ command: "ls paints", exit: 0, output: "crimson" }];
  await s.runtime.openSession(taskId).say({ text: "Red", commands });
  expect(await s.settled()).toMatchObject({ status: "completed", rows: [{ taskId, merge: "applied", waiting: [] }] });
  expect(JSON.stringify(s.model.requests[1].messages.at(-1))).toMatch(/crimson.*Red|Red.*crimson/);
});

it("ends as blocked if that is all that is wrong, and as completed once the row is approved", async () => {
  const s = await answerScene(perTurn(ownFile));
  expect(await s.batch(["one"], { yes: false })).toMatchObject({ status: "blocked", state: "blocked" });
  await s.decide("one");
  expect(await s.settled()).toMatchObject({ status: "completed", rows: [{ changes: { files: 1 }, waiting: [] }] });
  expect(s.has("one.txt")).toBe(false);
});

it("takes an answered row up again in the run that is under way, ahead of those that have not started", async () => {
  let isAnswered = false;
  const slow = when(() => isAnswered, { calls: [{ name: "read_file", args: { path: "a.txt" } }] });
  const s = await answerScene(perTurn((request) => (rowOf(request) === "asks" ? ownFile(request) : slow())));
  const run = await s.start(["asks", "slow", "last"], { yes: false, concurrency: 1 });
  await until(() => s.starts("slow"));
  await s.decide("asks");
  expect((await s.status()).counts).toMatchObject({ blocked: 0, waiting: 2 });
  await until(async () => (await s.status()).counts.running === 1);
  isAnswered = true;
  expect((await run.result).status).toBe("completed");
  expect(
    s.model.requests
      .map(rowOf)
      .filter((id) => id !== "last")
      .at(-1),
  ).toBe("asks");
});

it("shows a row that waits in its place as blocked, also after a restart", async () => {
  const s = await answerScene(perTurn(ownFile));
  const isBlocked = async () => (await s.status()).counts.blocked === 1;
  const first = await s.start(["one"], { yes: false, onAsk: "wait" });
  await until(isBlocked);
  expect(await s.status()).toMatchObject({ counts: { running: 0 }, rows: [{ status: "running" }] });
  first.interrupt();
  await first.result;
  const second = await s.runtime.batches.retry("b");
  await until(isBlocked);
  await s.decide("one");
  expect(await second.result).toMatchObject({ status: "completed", counts: { blocked: 0, succeeded: 1 } });
});

it("goes on with a row that needed a person to resolve its conflict", async () => {
  const s = await answerScene(
    (request) =>
      [write("a.txt", "ROW\n"), undefined, question, shell("echo BOTH > a.txt")][request.turn] ??
      use("attempt_completion", { result: "Done." }),
  );
  await s.batch(["one"]);
  s.write("a.txt", "MINE\n");
  await (await s.runtime.batches.apply("b")).result;
  await s.decide("one", { type: "answer", text: "Both" });
  expect((await s.settled()).rows).toMatchObject([{ merge: "applied", waiting: [] }]);
  expect(s.read("a.txt")).toBe("BOTH\n");
});

it("searches the whole of each row's prompt and result, page by page", async () => {
  const s = await answerScene((request) => use("attempt_completion", { result: `Result of ${rowOf(request)}` }));
  await s.batch(
    ["a", "b", "c"].map((id) => ({ id, prompt: `ROW-${id} ${"x ".repeat(300)}${id !== "b" && "Needle"}` })),
  );
  const found = (filter) => s.status(filter).then(({ rows, next }) => [rows.map(({ id }) => id), next]);
  expect(await found({ search: "NEEDLE", limit: 1 })).toEqual([["a"], 1]);
  expect(await found({ search: "NEEDLE", limit: 1, offset: 1 })).toEqual([["c"], undefined]);
  expect(await found({ search: "result false" })).toEqual([["b"], undefined]);
});
