import {
  byMark,
  cleanEnv,
  describeWithRedis,
  finish,
  git,
  perTurn,
  scratchDir,
  startRedis,
  until,
  use,
} from "@troupe/testkit";
import { describe, expect, it, onTestFinished } from "vitest";
import * as z from "zod";
import { toolCallJobs } from "../../workers/src/calls/worker/tool-calls.ts";
import { Broker } from "../../workers/src/redis/broker.ts";
import { startWorker } from "../../workers/src/worker/worker.ts";
import { refusal, scene, shell, when, write } from "./scene.ts";

const says = (text) => perTurn(finish(text));
const writes = (path, text) => perTurn(write(path, text), finish(text));
const gives = (result, more = {}) => perTurn(use("attempt_completion", { result, ...more }));

/** A scene whose `flow` starts the workflow `t`, or its next pass. */
async function workflowScene(cast, options) {
  const s = await scene(byMark(cast), options);
  const defaults = { id: "t", workspace: s.workspace, provider: "anthropic", baseUrl: s.model.url, model: "scripted" };
  const start = (run, more = {}) => s.runtime.workflows.start({ ...defaults, yes: true, run, ...more });
  const decide = ({ taskId, callId }, decision) => s.runtime.send({ type: "decide", taskId, callId, decision });
  return {
    ...{ ...s, start, decide },
    flow: async (...args) => (await start(...args)).result,
    starts: (...marks) => marks.map((mark) => s.of(mark).filter(({ turn }) => turn === 0).length),
    warnings: () => s.events.filter(({ type }) => type === "warning").map(({ message }) => message),
  };
}

describe("a workflow's agents", () => {
  it("work in the folder when alone and in copies when not, and give text, typed values or null", async () => {
    const s = await workflowScene({
      LIST: gives({ names: ["ONE", "TWO", "QUITS"] }),
      ONE: writes("one.txt", "1"),
      TWO: writes("two.txt", "2"),
      QUITS: gives("no", { success: false }),
    });
    const summary = await s.flow(
      async ({ agent, pipeline, sh, args }) => {
        const { names } = await agent("LIST", { schema: z.object({ names: z.array(z.string()) }) });
        const said = await pipeline(names, (name) => agent(name));
        return { said, args, shown: await sh("cat one.txt two.txt; echo; exit 3") };
      },
      { args: [1], mode: "code" },
    );
    expect(summary.output).toEqual({ said: ["1", "2", null], args: [1], shown: { code: 3, output: "12\n" } });
    const delegated = s.events.filter(({ type }) => type === "call.delegated");
    expect(delegated.map(({ childId, base }) => [childId, Boolean(base)]).sort()).toEqual([
      ["t.1", false],
      ["t.2", true],
      ["t.3", true],
      ["t.4", true],
    ]);
  });

  it("take their role from .claude/agents, and fall back with one warning for an unknown type or alias", async () => {
    const files = {
      ".claude/agents/critic.md": "---\nname: critic\ndescription: a: b\ntools: Read\n---\nYou find faults.",
    };
    const settings = { profiles: { cheap: { model: "small" } } };
    const s = await workflowScene({ JOB: says("done") }, { files, settings });
    const odd = { agentType: "plugin:nobody", model: "opus" };
    const { children } = await s.flow(async ({ agent }) => {
      for (const options of [{ agentType: "critic", model: "cheap" }, { agentType: "debug", model: "big" }, odd, odd]) {
        await agent("JOB", options);
      }
    });
    expect(children.map(({ mode, model }) => `${mode} ${model}`)).toEqual([
      "critic small",
      "debug big",
      "code scripted",
      "code scripted",
    ]);
    expect(s.model.requests.map(({ system }) => system.startsWith("You find faults."))).toEqual([
      true,
      false,
      false,
      false,
    ]);
    expect(s.warnings()).toEqual([expect.stringContaining("plugin:nobody"), expect.stringContaining('"opus"')]);
  });

  it("keep drafts and worktrees out of the workspace until they are accepted or shipped", async () => {
    const s = await workflowScene({
      BAD: writes("c.txt", "bad"),
      GOOD: writes("c.txt", "good"),
      APART: writes("d.txt", "d"),
    });
    git(s.workspace, "config", "user.name", "t");
    git(s.workspace, "config", "user.email", "t@example.com");
    const { output } = await s.flow(async ({ agent, draft, accept }) => {
      const [bad, good] = await Promise.all(["BAD", "GOOD"].map((way) => draft(way, { verify: "grep -q good c.txt" })));
      await agent("APART", { isolation: "worktree" });
      return [
        bad,
        good.verified,
        await accept(good),
        await accept(bad, { branch: "try" }),
        await accept(bad, { branch: "a b" }),
      ];
    });
    const bad = { id: "t.1", result: "bad", files: ["c.txt"], patch: expect.stringContaining("+bad"), verified: false };
    expect(output).toEqual([bad, true, true, true, false]);
    expect([s.read("c.txt"), s.has("d.txt"), s.of("BAD").length]).toEqual(["good", false, 2]);
    expect(["try:c.txt", "troupe/t.3:d.txt"].map((file) => git(s.workspace, "show", file))).toEqual(["bad", "d"]);
  });

  it("wait for the first reply to a prefix that they share", async () => {
    let whenFirstAnswered = 0;
    const first = async () => {
      await until(() => s.events.filter(({ state }) => state === "requesting.queued").length === 3);
      whenFirstAnswered ||= s.events.filter(({ type }) => type === "request.sent").length;
      return finish();
    };
    const s = await workflowScene({ JOB: first });
    await s.flow(({ agent }) => Promise.all([1, 2, 3].map(() => agent("JOB"))));
    expect([whenFirstAnswered, s.model.requests.length]).toEqual([1, 3]);
  });
});

describe("a workflow that is started again", () => {
  it("is given results in the order in which they came", async () => {
    const s = await workflowScene({ SLOW: when(() => s.sawEvent("step.ended"), finish("slow")), FAST: says("fast") });
    const run = async ({ agent, ask, log }) => {
      const order = [];
      await Promise.all(["SLOW", "FAST"].map(async (job) => order.push(await agent(job, { mode: "code" }))));
      log("asking");
      return [...order, await ask("Go on?")];
    };
    const { status, waiting } = await s.flow(run, { provider: "openai-compatible", baseUrl: `${s.model.url}/v1` });
    expect([status, waiting]).toMatchObject(["blocked", [{ reason: "question", detail: "Go on?" }]]);
    await expect(s.runtime.resume("t")).rejects.toThrow("Start it there again");
    await s.decide(waiting[0], { type: "answer", text: "yes" });
    expect(await s.flow(run)).toMatchObject({ output: ["fast", "slow", "yes"], workflow: { reused: 2, ran: 1 } });
    expect(s.starts("SLOW", "FAST")).toEqual([1, 1]);
  });

  it("runs what is new, failed or out of date, and reports the rest", async () => {
    let tries = 0;
    const s = await workflowScene({
      LOOK: says("seen"),
      FLAKY: () => use("attempt_completion", { result: "tried", success: ++tries > 1 }),
      OLD: writes("old.txt", "old"),
      NEW: writes("new.txt", "new"),
    });
    const over = (job) =>
      s.flow(async ({ agent, sh }) => [
        await agent("LOOK", { label: job }),
        await agent("FLAKY"),
        await agent(job),
        (await sh("ls *ld.txt *ew.txt 2>/dev/null")).output,
      ]);
    expect((await over("OLD")).output).toEqual(["seen", null, "old", "old.txt\n"]);
    expect(await over("NEW")).toMatchObject({
      output: ["seen", "tried", "new", "new.txt\nold.txt\n"],
      workflow: { pass: 2, reused: 1, ran: 3, saved: { requests: 1 }, gone: [{ taskId: "t.3", files: ["old.txt"] }] },
    });
    expect((await over("NEW")).workflow).toMatchObject({ reused: 4, ran: 0 });

    await s.runtime.restore("t");
    expect(await over("NEW")).toMatchObject({ output: { 3: "new.txt\n" }, workflow: { reused: 2, ran: 2, gone: [] } });
    expect(s.starts("LOOK", "FLAKY", "OLD", "NEW")).toEqual([1, 2, 1, 2]);
  });

  it("goes on mid-agent after its program threw", async () => {
    let isMended = false;
    const s = await workflowScene({
      JOB: perTurn(
        shell("echo x >> x.txt"),
        when(() => isMended, finish("done")),
      ),
    });
    const run = async ({ agent }) => {
      const said = agent("JOB");
      await until(() => s.of("JOB").length >= 2);
      if (!isMended) throw new Error("a slip");
      return said;
    };
    expect(await s.flow(run)).toMatchObject({ status: "failed", error: "a slip" });
    isMended = true;
    expect([(await s.flow(run)).result, s.read("x.txt"), s.starts("JOB")]).toEqual(["done", "x\n", [1]]);
  });
});

it("takes no refusal of a step that a later run has allowed and begun", async () => {
  const s = await workflowScene({ EDIT: writes("c.txt", "c") });
  const run = ({ agent }) => agent("EDIT", { verify: "true" });
  const [asked] = (await s.flow(run, { yes: false, onAsk: "block" })).waiting;
  expect(asked).toMatchObject({ taskId: "t", reason: "approval" });
  expect(await s.flow(run, { maxRequests: 1 })).toMatchObject({ status: "over_budget", waiting: [] });
  await expect(s.decide(asked, { type: "deny" })).rejects.toThrow(/wait/);
});

describe("a workflow is suspended, unseen by its program,", () => {
  it("by an approval, a review, a budget and an outage", async () => {
    let isDown = true;
    const s = await workflowScene({
      EDIT: writes("c.txt", "c"),
      LAST: () => (isDown ? refusal(401, "no") : finish("last")),
    });
    const seen = new Set();
    const run = async ({ agent, sh }) => {
      seen.add((await sh("touch refused")).code);
      seen.add(await agent("EDIT", { verify: "touch verified" }));
      seen.add(await agent("LAST"));
    };
    const again = (more) => s.flow(run, { yes: false, allow: ["edit"], review: true, ...more });
    await s.decide((await again()).waiting[0], { type: "deny" });
    const { waiting } = await again();
    expect([waiting[0].detail, s.starts("EDIT")]).toEqual([expect.stringContaining("touch verified"), [0]]);
    await s.decide(waiting[0], { type: "approve" });
    expect((await again({ maxRequests: 1 })).status).toBe("over_budget");
    await s.decide((await again({ maxRequests: 99 })).waiting[0], { type: "approve" });
    expect((await again()).status).toBe("failed");
    isDown = false;
    expect((await again({ yes: true })).status).toBe("completed");
    expect([[...seen], s.read("c.txt"), s.has("refused")]).toEqual([[null, "c", "last"], "c", false]);
  });
});

it("cancels a step that its program no longer waits for, and keeps the changes of overlapping commands apart", async () => {
  const s = await workflowScene({ STUCK: perTurn(shell("touch begun; sleep 60")), MERGED: writes("m.txt", "m") });
  const { status, children } = await s.flow(async ({ agent, sh }) => {
    const leaving = new AbortController();
    void agent("STUCK", { signal: leaving.signal });
    await sh("until [ -f begun ]; do sleep 0.05; done");
    void sh("sleep 60");
    await Promise.all([sh("touch x; until [ -f m.txt ]; do sleep 0.05; done; touch y"), agent("MERGED")]);
    leaving.abort();
  });
  expect([status, children.map((child) => child.status)]).toEqual(["completed", ["interrupted", "completed"]]);
  await s.runtime.restore("t");
  expect(["begun", "x", "y", "m.txt"].filter(s.has)).toEqual([]);
});

it("ships a workflow's work with a branch, and refuses what makes no sense for one", async () => {
  const s = await workflowScene({ EDIT: writes("c.txt", "c") });
  git(s.workspace, "config", "user.name", "t");
  git(s.workspace, "config", "user.email", "t@example.com");
  const run = async ({ agent, sh }) => {
    await sh("echo d > d.txt");
    await Promise.all([agent("EDIT"), sh("echo e > e.txt")]);
    return Promise.all(
      [agent(" "), agent("EDIT", { mode: "nope" })].map((step) => step.catch(({ message }) => message)),
    );
  };
  const { output } = await s.flow(run, { branch: "work" });
  expect(output).toEqual([expect.stringContaining("prompt"), expect.stringContaining("Unknown mode")]);
  expect([git(s.workspace, "diff", "--name-only", "HEAD", "work"), s.has("c.txt")]).toEqual([
    "c.txt\nd.txt\ne.txt\n",
    false,
  ]);
  await expect(s.runtime.resume("t", { message: "more" })).rejects.toThrow("reads no messages");
  await expect(s.runtime.fork("t", { at: 0 })).rejects.toThrow("is a workflow");
  await expect(s.start(run, { file: "a.js" })).rejects.toThrow("exactly one");
});

it("ends a workflow below a model's task when it throws or is cancelled, with its agents", async () => {
  const script = (ending) => `export const meta = { name: "w", description: "d" }
    const stuck = agent("STUCK"); await agent("EDIT"); ${ending}`;
  const start = (ending) => use("run_workflow", { script: script(ending) });
  const s = await scene(
    byMark({
      STUCK: perTurn(shell("sleep 60")),
      EDIT: says("done"),
      ROOT: perTurn(start('throw new Error("A SLIP")'), start("await stuck"), finish()),
    }),
    { provider: "openai-compatible" },
  );
  const result = s.run();
  await until(() => s.sawEvent("task.ended", "t.2.2"));
  await s.runtime.send({ type: "cancel", taskId: "t.2" });
  const { status, children } = await result;
  expect([status, ...children.map((child) => [child.status, child.children[0].status])]).toEqual([
    "completed",
    ["failed", "interrupted"],
    ["interrupted", "interrupted"],
  ]);
  expect(children[0].error).toContain("A SLIP");
});

describeWithRedis("a workflow on workers", () => {
  it("runs its commands there, and gets their output and their changes", async () => {
    const [{ url }, home] = [await startRedis(), scratchDir()];
    const broker = await Broker.connect(url, { warn: () => {} });
    const kinds = [await toolCallJobs({ env: { ...cleanEnv(home), WORKER: "w1" }, home })];
    const worker = await startWorker(broker, { concurrency: 2, kinds });
    const s = await workflowScene({ EDIT: writes("c.txt", "c") });
    onTestFinished(() => worker.abort().finally(() => broker.close()));
    const run = async ({ agent, sh }) => {
      await agent("EDIT");
      return Promise.all(["x", "y"].map((name) => sh(`echo $WORKER $(cat c.txt) | tee ${name}`)));
    };
    const shown = { code: 0, output: "w1 c\n" };
    expect([(await s.flow(run, { redis: url })).output, s.read("x"), s.read("y")]).toEqual([
      [shown, shown],
      "w1 c\n",
      "w1 c\n",
    ]);
  });
});
