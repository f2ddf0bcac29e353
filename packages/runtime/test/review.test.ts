import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { copyFolder } from "@troupe/engine";
import { byMark, call, finish, perTurn, until } from "@troupe/testkit";
import { describe, expect, it } from "vitest";
import { fanOut, scene, shell, subtask, write } from "./scene.ts";

const APPROVE = { type: "approve" };
const waiting = (summary) => summary.waiting.map(({ taskId, reason }) => `${taskId} ${reason}`);
const patchOf = async (s, id) => String((await s.runtime.diff(id)).patch);

async function decide(s, taskId, decision) {
  const { callId } = await until(async () => (await s.runtime.show(taskId).catch(() => undefined))?.waiting[0]);
  await s.runtime.send({ type: "decide", taskId, callId, decision });
  return callId;
}

describe("a person's review", () => {
  it("accepts, sends back and discards, whatever a resume allows, and outlasts gc", async () => {
    const s = await scene(
      byMark({
        ONE: perTurn(write("1.txt", "one\n")),
        TWO: perTurn(write("2.txt", "first\n"), finish(), write("2.txt", "second\n")),
        THREE: perTurn(write("3.txt", "UNWANTED\n")),
        IDLE: finish(),
        ROOT: perTurn(fanOut("ONE", "TWO", "THREE", "IDLE")),
      }),
    );
    await s.run({ review: true });
    await s.runtime.gc();
    expect(waiting(await s.resume())).toEqual(["t.1 review", "t.2 review", "t.3 review"]);
    expect(["1.txt", "2.txt", "3.txt"].filter(s.has)).toEqual([]);

    await decide(s, "t.1", APPROVE);
    const shown = await decide(s, "t.2", { type: "deny", reason: "TRY-AGAIN" });
    await decide(s, "t.3", { type: "deny" });
    expect(waiting(await s.resume())).toEqual(["t.2 review"]);
    expect(s.results(1, "TWO")[0]).toContain("TRY-AGAIN");
    const late = s.runtime.send({ type: "decide", taskId: "t.2", callId: shown, decision: APPROVE });
    await expect(late).rejects.toThrow("no longer offers the work that was shown");

    await decide(s, "t.2", APPROVE);
    const { children } = await s.resume();
    expect(children.map(({ status }) => status)).toEqual(["completed", "completed", "cancelled", "completed"]);
    expect([s.read("1.txt"), s.read("2.txt"), s.has("3.txt")]).toEqual(["one\n", "second\n", false]);
    expect(s.results(0)[2]).toContain("discarded");
    expect(await patchOf(s, "t.3")).toContain("+UNWANTED");
  });

  it("shows a lone child's check, merges with the files as they are by then, and asks again about other work", async () => {
    const s = await scene(byMark({ ONE: perTurn(write("a.txt", "one\n")), ROOT: perTurn(fanOut("ONE")) }), {
      settings: { verify: "echo ALL-GREEN" },
    });
    const run = await s.start({ review: true, onAsk: "wait" });
    const asked = () => s.events.filter(({ type }) => type === "review.asked");
    expect(await until(() => asked()[0])).toMatchObject({ files: ["a.txt"], check: { output: "ALL-GREEN\n" } });
    s.write("b.txt", "typed meanwhile\n");
    writeFileSync(join(copyFolder(s.env.TROUPE_HOME, "t.1"), "unseen.txt"), "");
    await decide(s, "t.1", APPROVE);
    expect((await until(() => asked()[1])).files).toEqual(["a.txt", "unseen.txt"]);
    expect(s.read("a.txt")).toBe("AAA\n");
    await decide(s, "t.1", APPROVE);
    await run.result;
    expect([s.read("a.txt"), s.read("b.txt"), asked().length]).toEqual(["one\n", "typed meanwhile\n", 2]);
  });

  it("gives way to a message for the child", async () => {
    const child = perTurn(write("a.txt", "one\n"), finish(), write("a.txt", "more\n"));
    const s = await scene(byMark({ ONE: child, ROOT: perTurn(fanOut("ONE")) }));
    await s.run({ review: true });
    expect(waiting(await s.resume({ message: "Do more." }, "t.1"))).toEqual(["t.1 review"]);
    expect(await patchOf(s, "t.1")).toContain("+more");
  });
});

describe("a parent's review", () => {
  const held = (...messages) => ({ calls: messages.map((message) => subtask(message, { hold: true })) });
  const review = (...pairs) => ({
    calls: pairs.map(([decision, task_id]) => call("review_task", { task_id, decision })),
  });
  const ways = { ONE: perTurn(write("a.txt", "WAY-ONE\n")), TWO: perTurn(write("a.txt", "WAY-TWO\n")) };

  it("compares held work, cannot complete before it decides, and decides in a later process", async () => {
    const root = perTurn(held("ONE", "TWO"), finish(), review(["discard", "t.1"], ["accept", "t.2"]));
    const s = await scene(byMark({ ...ways, ROOT: root }));
    const paused = await s.run({ maxRequests: 6 });
    expect([paused.children.map((child) => child.held), s.read("a.txt")]).toEqual([[true, true], "AAA\n"]);
    expect(s.results(0).join()).toMatch(/\+WAY-ONE[\s\S]*\+WAY-TWO/);
    await s.runtime.gc({ taskIds: ["t"] });

    const summary = await (await (await s.open()).resume("t", { maxRequests: 100 })).result;
    expect(s.results(1)[0]).toMatch(/still hold[\s\S]*t\.1\n- t\.2/);
    expect([summary.children.map(({ status }) => status), s.read("a.txt")]).toEqual([
      ["cancelled", "completed"],
      "WAY-TWO\n",
    ]);
    expect([s.of("TWO").length, await patchOf(s, "t.1")]).toEqual([2, expect.stringContaining("+WAY-ONE")]);
  });

  it("keeps work held that it sends back, and gives an accepted child its conflict", async () => {
    const two = perTurn(
      write("a.txt", "two\n"),
      finish(),
      write("a.txt", "again\n"),
      finish(),
      shell("echo both > a.txt"),
    );
    const back = { calls: [subtask("Again.", { task_id: "t.2" })] };
    const root = perTurn(
      held("ONE", "TWO"),
      back,
      review(["accept", "t.1"]),
      review(["accept", "t.2"]),
      review(["accept", "t.2"]),
    );
    const s = await scene(byMark({ ONE: ways.ONE, TWO: two, ROOT: root }));
    await s.run();
    expect(s.results(1)[0]).toMatch(/held[\s\S]*\+again/);
    expect(s.of("TWO")[4].messages.at(-1).text).toContain("conflict markers");
    expect([s.read("a.txt"), s.results(4)[0]]).toEqual(["both\n", expect.stringContaining("You hold no work of t.2")]);
  });

  it("still waits for the person under review", async () => {
    const s = await scene(byMark({ ...ways, ROOT: perTurn(held("ONE"), review(["accept", "t.1"])) }));
    expect([waiting(await s.run({ review: true })), s.read("a.txt")]).toEqual([["t.1 review"], "AAA\n"]);
    await decide(s, "t.1", APPROVE);
    expect([(await s.resume()).status, s.read("a.txt")]).toEqual(["completed", "WAY-ONE\n"]);
  });

  it("lets a read-only reviewer see a diff, without hidden files", async () => {
    const s = await scene(
      byMark({
        ONE: perTurn(shell("echo WAY-ONE > a.txt; sh -c 'echo PRIVATE | tee k.$0 >/dev/null' pem")),
        JUDGE: perTurn(review(["diff", "t.1"])),
        ROOT: perTurn(held("ONE"), { calls: [subtask("JUDGE", { mode: "ask" })] }, review(["discard", "t.1"])),
      }),
      { files: { ".rooignore": "*.pem\n" } },
    );
    await s.run();
    expect(await patchOf(s, "t.1")).toContain("+PRIVATE");
    expect(s.results(0, "JUDGE")[0]).toContain("+WAY-ONE");
    expect(s.results(0, "JUDGE")[0] + s.results(0)[0]).not.toContain("PRIVATE");
  });
});
