import { join } from "node:path";
import { openJournal } from "@troupe/journal";
import { finish, perTurn, until } from "@troupe/testkit";
import { expect, it } from "vitest";
import { scene, when, write } from "./scene.ts";

const optionsOf = ({ workspace, model }) => ({ workspace, provider: "anthropic", baseUrl: model.url, model: "m" });
const ofType = (events, wanted) => events.filter(({ type }) => type === wanted);

/** Follows the session until nobody runs its tree. */
async function untilIdle(session) {
  const events = [];
  for await (const frame of session.follow()) {
    events.push(...frame.events);
    if (frame.held === false) return { events, ended: frame.ended };
  }
}

it("starts one task for two messages at once, and resumes it for a third", async () => {
  let hasBoth = false;
  const s = await scene(when(() => hasBoth, finish()));
  const session = s.runtime.createSession();
  await Promise.all(["ROOT", "two"].map((text) => session.say({ text }, optionsOf(s))));
  hasBoth = true;
  expect((await untilIdle(session)).ended.status).toBe("completed");
  await session.say({ text: "three" });
  const { events } = await untilIdle(session);
  expect(ofType(events, "message.queued").map(({ text }) => text)).toEqual(["ROOT", "two", "three"]);
  expect(ofType(events, "run.started")).toHaveLength(2);
  expect(events.filter(({ seq }) => seq)).toEqual(await s.runtime.history(session.id));
});

it("starts nothing for an unknown task, and adds nothing to a task whose id is taken", async () => {
  const s = await scene(() => finish());
  await s.run();
  await expect(s.runtime.openSession("typo").say({ text: "x" }, optionsOf(s))).rejects.toThrow("no task");
  await expect(s.runtime.createSession("t").say({ text: "x" }, optionsOf(s))).rejects.toThrow();
  expect(s.model.requests).toHaveLength(1);
});

it.each([
  ["after its task has ended", "task.ended"],
  ["after its last look at the inbox", "run.ended"],
])("acts once on a message that reaches another process's run %s", async (_, type) => {
  const s = await scene(() => finish());
  const reader = await s.open();
  const session = reader.openSession("t");
  const journal = openJournal(s.env.TROUPE_HOME);
  let said: Promise<void>;
  // The run cannot store that event, and so cannot end, until the message is in its inbox.
  const create = async (rootId) => {
    const lease = await journal.create(rootId);
    const append = async (events, options) => {
      if (events.some((event) => event.type === type)) {
        said = session.say({ text: "LATE" });
        await expect.poll(() => journal.commands("t", 0)).toHaveLength(1);
      }
      return lease.append(events, options);
    };
    return { append, inbox: (seq) => lease.inbox(seq), release: (summary) => lease.release(summary) };
  };
  const owner = await s.open({ journal: { create, close: () => journal.close() } });
  await (await owner.start({ ...optionsOf(s), id: "t", prompt: "ROOT" })).result;
  await said;
  const { events, ended } = await untilIdle(session);
  expect(ended.status).toBe("completed");
  expect(ofType(events, "message.queued").map(({ text }) => text)).toEqual(["ROOT", "LATE"]);
  expect(s.model.requests).toHaveLength(2);
});

it("goes on after a decision on a tree that nobody runs, and keeps one with which it cannot", async () => {
  const s = await scene(perTurn(write("c.txt", "C\n"), write("d.txt", "D\n"), finish()));
  const approve = ({ waiting: [{ callId }] }) => ({ taskId: "t", callId, decision: { type: "approve" } });
  const session = s.runtime.openSession("t");
  expect(await session.decide(approve(await s.run({ yes: false })))).toEqual({});
  const { ended } = await untilIdle(session);
  expect([ended.status, s.has("c.txt"), s.has("d.txt")]).toEqual(["blocked", true, false]);

  const { notResumed } = await session.decide(approve(ended), { workspace: join(s.workspace, "..") });
  expect(notResumed).toContain("another folder");
  await expect(session.decide(approve(ended))).rejects.toThrow("too late");
  await session.resume();
  expect([(await untilIdle(session)).ended.status, s.has("d.txt")]).toEqual(["completed", true]);
});

it("stops only its own run, and does not resume one that was stopped with a message unread", async () => {
  const s = await scene(() => new Promise(() => {}));
  const own = s.runtime.createSession("t");
  await own.say({ text: "ROOT" }, optionsOf(s));
  await until(() => s.model.requests.length === 1);
  const other = s.runtime.openSession("t");
  await other.say({ text: "more" });
  await s.runtime.openSession("t").stop();
  expect(await s.runtime.isRunning("t")).toBe(true);
  await own.stop();
  expect(ofType((await untilIdle(other)).events, "run.started")).toHaveLength(1);
});

it("journals a run's options without their secrets, and gives no later run its approvals", async () => {
  const s = await scene(perTurn(write("c.txt", "C\n"), finish()));
  const env = { TOKEN: "SECRET" };
  const mcpServers = [{ name: "own", type: "stdio", command: "false", args: ["SECRET"], env }];
  const given = { ...optionsOf(s), yes: true, trust: true, allowCommands: ["ls"], onAsk: "decline", maxDepth: 1 };
  await (await s.runtime.start({ ...given, id: "t", prompt: "ROOT", mcpServers, signal: AbortSignal.abort() })).result;
  expect((await (await s.runtime.resume("t")).result).status).toBe("blocked");
  const runs = ofType(await s.runtime.history("t"), "run.started");
  expect(runs.map(({ options }) => options)).toEqual([{ ...given, mcpServers: ["own"] }, { workspace: s.workspace }]);
  expect(JSON.stringify(runs)).not.toContain("SECRET");
});
