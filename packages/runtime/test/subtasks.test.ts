import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { byMark, finish, perTurn, until, use } from "@troupe/testkit";
import { describe, expect, it } from "vitest";
import { fanOut, read, refusal, scene, shell, subtask, together, when, write } from "./scene.ts";

const statuses = ({ children }) => children.map(({ status }) => status);
const listCopies = (s) => {
  const folder = join(s.env.TROUPE_HOME, "tasks", "t", "copies");
  return existsSync(folder) ? readdirSync(folder) : [];
};

it("runs children at once, and answers in call order among the other calls", async () => {
  const afterTwo = when(() => s.sawEvent("task.ended", "t.2"), finish("R1"));
  const calls = [...read("a.txt").calls, subtask("ONE"), ...read("b.txt").calls, subtask("TWO")];
  const s = await scene(byMark({ ONE: afterTwo, TWO: finish("R2"), ROOT: perTurn({ calls }) }));
  const { usage, children } = await s.run();
  expect(s.results(0).map((text) => /AAA|BBB|R\d/.exec(text)[0])).toEqual(["AAA", "R1", "BBB", "R2"]);
  expect([usage.requests, ...children.map((child) => child.usage.requests)]).toEqual([4, 1, 1]);
  expect(new Set(s.model.requests.map(({ system }) => system)).size).toBe(1);
});

it("waits for its child before it completes", async () => {
  const s = await scene(byMark({ ONE: perTurn(write("c.txt", "C")), ROOT: together(finish(), fanOut("ONE")) }));
  expect(statuses(await s.run())).toEqual(["completed"]);
  expect(s.read("c.txt")).toBe("C");
});

describe("copies", () => {
  it("makes none for a lone child or for children that only read", async () => {
    const script = byMark({
      READER: perTurn(read("a.txt")),
      LONE: perTurn(shell("pwd; touch c.txt")),
      ROOT: perTurn(fanOut("READER 1", "READER 2"), fanOut("LONE")),
    });
    const s = await scene(script);
    await s.run();
    expect(s.sawEvent("copy.made")).toBe(false);
    expect(s.results(0, "LONE")[0]).toContain(s.workspace);
    expect(s.results(1)[0]).toMatch(/t\.3 completed[\s\S]*c\.txt/);
  });

  it("shows a reader the files that it started from, even after a sibling has landed", async () => {
    const late = when(() => s.sawEvent("task.ended", "t.1"), read("a.txt"));
    const s = await scene(
      byMark({ ONE: perTurn(write("a.txt", "NEW\n")), TWO: perTurn(late), ROOT: perTurn(fanOut("ONE", "TWO")) }),
    );
    await s.run();
    expect(s.results(0, "TWO")[0]).toContain("AAA");
    expect([s.read("a.txt"), listCopies(s)]).toEqual(["NEW\n", []]);
  });

  it("maps the parent's paths into a copy, and corrects a command that names them", async () => {
    const at = (path) => join(s.workspace, path);
    const one = perTurn(
      () => write(at("c.txt"), "C"),
      () => shell(`touch ${at("d.txt")}`),
      refusal(400, "stop"),
    );
    const s = await scene(
      byMark({
        ONE: one,
        TWO: finish(),
        ROOT: perTurn(() => fanOut(`ONE: see ${at("a.txt")}, not ${s.workspace}-old`, "TWO")),
      }),
    );
    await s.run();
    expect(s.of("ONE")[0].prompt).toContain(`${join("copies", "t.1", "a.txt")}, not ${s.workspace}-old`);
    expect(s.results(1, "ONE")[0]).toContain(join("copies", "t.1"));
    expect([s.has("c.txt"), s.has("d.txt")]).toEqual([false, false]);
  });

  it("brings a grandchild's work home through a child that changed nothing itself, one request at a time", async () => {
    const script = byMark({
      LEFT: perTurn(write("l.txt", "L")),
      RIGHT: perTurn(write("r.txt", "R")),
      MID: perTurn(fanOut("LEFT", "RIGHT")),
      IDLE: finish(),
      ROOT: perTurn(fanOut("MID", "IDLE")),
    });
    const s = await scene(script, { git: false });
    await s.run({ maxParallel: 1 });
    expect([s.read("l.txt"), s.read("r.txt"), listCopies(s)]).toEqual(["L", "R", []]);
    const traffic = s.events.map(({ type }) => type).filter((type) => /^(request.sent|reply.received)$/.test(type));
    expect(traffic.every((type, index) => (type === "request.sent") === (index % 2 === 0))).toBe(true);
  });

  it("refuses to run children together where it cannot keep them apart", async () => {
    const s = await scene(perTurn(fanOut("ONE", "TWO"), write("c.txt", "C")));
    const summary = await s.run({ workspace: s.env.HOME });
    expect(summary).toMatchObject({ status: "completed", children: [] });
    expect(s.results(0)[1]).toMatch(/home[\s\S]*only one/);
    expect(s.events.find(({ type }) => type === "warning").message).toContain("no checkpoints");
  });
});

describe("limits and rights", () => {
  it.each([
    ["an unknown mode", { mode: "poet" }, /poet/],
    ["an empty message", { message: " " }, /message/],
    ["an unknown task_id", { task_id: "t.9" }, /no subtask t\.9/],
  ])("answers %s with an error", async (_, args, expected) => {
    const s = await scene(perTurn({ calls: [subtask("ONE", args)] }));
    expect((await s.run()).children).toEqual([]);
    expect(s.results(0)[0]).toMatch(expected);
  });

  it("goes no deeper than allowed", async () => {
    const s = await scene(perTurn(fanOut("DEEPER")));
    expect((await s.run({ maxDepth: 2 })).children[0].children[0].children).toEqual([]);
    expect(s.model.requests[3].results[0]).toContain("2 levels");
  });

  it("stops a tree that spawns without end at its budget, which is the sum of all tasks", async () => {
    const s = await scene(() => ({ ...fanOut("A", "B"), usage: { inputTokens: 10, outputTokens: 0 } }));
    expect(await s.run({ maxRequests: 9 })).toMatchObject({
      status: "over_budget",
      usage: { requests: 9, inputTokens: 90 },
    });
    expect(s.model.requests).toHaveLength(9);
  });

  it("gives a child its own mode's tools, and the run's rules at every depth", async () => {
    const script = byMark({
      LEAF: perTurn(write("c.txt", "C"), shell("touch d.txt")),
      MID: perTurn(fanOut("LEAF")),
      ROOT: perTurn(fanOut("MID")),
    });
    const s = await scene(script);
    await s.run({ mode: "orchestrator", denyCommands: ["touch"] });
    expect([s.has("c.txt"), s.has("d.txt")]).toEqual([true, false]);
  });

  it("gives each mode its model, and keeps a switch to the task that made it", async () => {
    const switched = () => s.of("ONE").length > 1;
    const script = byMark({
      ONE: perTurn(use("switch_mode", { mode_slug: "ask", reason: "r" })),
      TWO: perTurn(when(switched, write("c.txt", "C"))),
      ROOT: perTurn(fanOut("ONE", "TWO")),
    });
    const s = await scene(script, { settings: { model: "usual", modeProfiles: { ask: { model: "small" } } } });
    await s.run({ model: undefined });
    expect(["ONE", "TWO"].map((mark) => s.of(mark).map(({ model }) => model))).toEqual([
      ["usual", "small"],
      ["usual", "usual"],
    ]);
    expect(s.has("c.txt")).toBe(true);
  });
});

describe("ending and continuing", () => {
  it("keeps a failed child's work apart, and merges it once the child is continued", async () => {
    const broken = (request) =>
      request.messages.at(-1).text.includes("Go on") ? shell("cat half.txt > whole.txt") : refusal(400, "BROKEN");
    const again = () => {
      expect(s.has("half.txt")).toBe(false);
      return { calls: [subtask("Go on", { task_id: "t.1" })] };
    };
    const s = await scene(
      byMark({
        ONE: perTurn(write("half.txt", "H"), broken),
        TWO: finish(),
        ROOT: perTurn(fanOut("ONE", "TWO"), again),
      }),
    );
    expect(statuses(await s.run())).toEqual(["completed", "completed"]);
    expect(s.results(0)[0]).toMatch(/t\.1 failed[\s\S]*BROKEN[\s\S]*half\.txt[\s\S]*task_id/);
    expect(s.read("whole.txt")).toBe("H");
  });

  it("shows a continued child its siblings' work", async () => {
    const script = byMark({
      ONE: perTurn(write("1.txt", "1"), finish(), read("2.txt")),
      TWO: perTurn(write("2.txt", "FROM-TWO")),
      ROOT: perTurn(fanOut("ONE", "TWO"), { calls: [subtask("More", { task_id: "t.1" })] }),
    });
    const s = await scene(script);
    await s.run();
    expect(s.results(2, "ONE")[0]).toContain("FROM-TWO");
  });

  it.each(["running", "halted"])("cancels a %s subtree, twice over, and tells its parent once", async (state) => {
    const leaf = perTurn(shell("touch begun; sleep 600"));
    const s = await scene(
      byMark({
        LEAF: leaf,
        MID: perTurn(fanOut("LEAF")),
        OTHER: perTurn(write("c.txt", "C")),
        ROOT: perTurn(fanOut("MID", "OTHER")),
      }),
    );
    const run = await s.start();
    await until(() => s.sawEvent("call.started", "t.1.1") && s.sawEvent("task.ended", "t.2"));
    if (state === "halted") {
      run.interrupt();
      await run.result;
    }
    await Promise.all([1, 2].map(() => s.runtime.send({ type: "cancel", taskId: "t.1" })));
    const summary = await (state === "halted" ? s.resume() : run.result);
    expect([summary.status, ...statuses(summary), ...statuses(summary.children[0])]).toEqual([
      "completed",
      "interrupted",
      "completed",
      "interrupted",
    ]);
    expect(s.results(0)[0]).toContain("cancelled");
    expect([s.has("begun"), s.has("c.txt"), listCopies(s)]).toEqual([false, true, []]);
  });
});

it("gives the parent its own paths where a child's result names the child's copy", async () => {
  const report = ({ results }) => finish(`See ${/^\/.*/m.exec(results[0])[0]}/a.txt.`);
  const s = await scene(byMark({ KID: perTurn(shell("pwd"), report), ROOT: perTurn(fanOut("KID 1", "KID 2")) }));
  await s.run();
  expect(s.results(0)[0]).toContain(`See ${s.workspace}/a.txt.`);
});
