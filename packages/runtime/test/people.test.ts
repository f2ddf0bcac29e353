import { byMark, finish, perTurn, until, use } from "@troupe/testkit";
import { expect, it } from "vitest";
import { fanOut, KEY, read, scene, shell, when, write } from "./scene.ts";

const question = use("ask_followup_question", { question: "Which?", follow_up: [{ text: "Look", mode: "ask" }] });
const waitingCall = (s) => until(async () => (await s.runtime.show("t")).waiting[0]);

async function decide(s, decision) {
  const { taskId, callId } = await waitingCall(s);
  await (await s.open()).send({ type: "decide", taskId, callId, decision });
}

it("blocks on an approval, which a message never gives, and runs that very call once allowed", async () => {
  const s = await scene(perTurn(write("c.txt", "C")));
  expect(await s.run({ yes: false })).toMatchObject({
    status: "blocked",
    waiting: [{ taskId: "t", reason: "approval", tool: "write_to_file" }],
  });
  expect((await s.resume({ yes: false, message: "yes" })).status).toBe("blocked");
  expect(s.has("c.txt")).toBe(false);
  expect(await s.resume({ yes: false, allow: ["edit"] })).toMatchObject({
    status: "completed",
    waiting: [],
    usage: { requests: 2 },
  });
  expect(s.read("c.txt")).toBe("C");
});

it("blocks only when all that is left waits for a person", async () => {
  const late = when(() => s.sawEvent("call.asked"), read("a.txt"));
  const s = await scene(
    byMark({ ONE: perTurn(write("c.txt", "C")), TWO: perTurn(late), ROOT: perTurn(fanOut("ONE", "TWO")) }),
  );
  const summary = await s.run({ yes: false });
  expect(summary.children.map(({ status }) => status)).toEqual(["blocked", "completed"]);
  expect(summary.waiting).toMatchObject([{ taskId: "t.1" }]);
});

it("takes approvals and refusals from another process", async () => {
  const s = await scene(perTurn(shell("touch yes"), shell("touch no")));
  const run = await s.start({ yes: false, onAsk: "wait" });
  await decide(s, { type: "approve" });
  await until(() => s.model.requests.length === 2);
  await decide(s, { type: "deny", reason: "Not that one." });
  await run.result;
  expect([s.has("yes"), s.has("no")]).toEqual([true, false]);
  expect(s.results(1)[0]).toContain("Not that one.");
});

it("allows a prefix for the tree's whole life, and for the calls that already wait on it", async () => {
  const children = { ONE: perTurn(shell("touch one")), TWO: perTurn(shell("touch two")) };
  const s = await scene(byMark({ ...children, ROOT: perTurn(fanOut("ONE", "TWO"), finish(), shell("touch later")) }));
  const run = await s.start({ yes: false, onAsk: "wait" });
  await until(async () => (await s.runtime.show("t")).waiting.length === 2);
  await decide(s, { type: "approve", always: true });
  await run.result;
  expect((await s.resume({ yes: false, message: "Again." })).status).toBe("completed");
  expect(["one", "two", "later"].filter(s.has)).toHaveLength(3);
  expect((await s.run({ id: "other", prompt: "ONE", yes: false })).status).toBe("blocked");
});

it("allows nothing for good that no prefix covers", async () => {
  const s = await scene(perTurn(shell("echo a > b.txt")));
  await s.run({ yes: false });
  await expect(decide(s, { type: "approve", always: true })).rejects.toThrow("No prefix covers");
});

it("keeps a decision for the next run, unless what it approved has changed", async () => {
  const s = await scene(perTurn(write("a.txt", "NEW\n")));
  await s.run({ yes: false });
  await decide(s, { type: "approve" });
  s.write("a.txt", "typed meanwhile\n");
  expect((await s.resume({ yes: false })).status).toBe("blocked");
  await decide(s, { type: "approve" });
  expect((await s.resume({ yes: false })).status).toBe("completed");
  expect(s.read("a.txt")).toBe("NEW\n");
});

it("tells the model that nobody is there, and lists what was declined", async () => {
  const s = await scene(perTurn(write("c.txt", "C"), question));
  const summary = await s.run({ yes: false, onAsk: "decline" });
  expect(summary).toMatchObject({
    status: "completed",
    declined: [{ tool: "write_to_file" }, { tool: "ask_followup_question" }],
  });
  expect(s.has("c.txt")).toBe(false);
});

it("answers a child's question from resume, and switches to the mode of the chosen suggestion", async () => {
  const s = await scene(byMark({ ONE: perTurn(question), ROOT: perTurn(fanOut("ONE")) }));
  await s.run();
  await expect(decide(s, { type: "approve" })).rejects.toThrow(/needs an answer/);
  expect((await s.resume({ message: "Look" }, "t.1")).children[0]).toMatchObject({ status: "completed", mode: "ask" });
  expect(s.results(0, "ONE")[0]).toContain("Look");
});

it("keeps a message for the root it was written to, while a subtask has a question", async () => {
  const s = await scene(byMark({ ONE: perTurn(question), ROOT: perTurn(fanOut("ONE")) }));
  await s.run();
  expect((await s.resume({ message: "FOR-ROOT" })).waiting).toMatchObject([{ taskId: "t.1" }]);
  await s.resume({ message: "This." }, "t.1");
  expect(JSON.stringify(s.of("ONE"))).not.toContain("FOR-ROOT");
  expect(JSON.stringify(s.of("ROOT").at(-1))).toContain("FOR-ROOT");
  await expect(s.runtime.send({ type: "message", taskId: "t.1", text: "Late." })).rejects.toThrow("t.1 has ended");
});

it.each([
  ["edit", write("no", "")],
  ["command", shell("touch no")],
])("keeps to a refusal of one %s, whatever the resume allows", async (_, reply) => {
  const s = await scene(perTurn(reply, shell("touch later")));
  await s.run({ yes: false });
  await decide(s, { type: "deny", reason: "Not that." });
  expect((await s.resume({ yes: true })).status).toBe("completed");
  expect([s.has("no"), s.has("later")]).toEqual([false, true]);
  expect(s.results(0)[0]).toContain("Not that.");
});

it("takes the first of two decisions, and tells the second that it came too late", async () => {
  const s = await scene(perTurn(shell("touch no")));
  const [{ taskId, callId }] = (await s.run({ yes: false })).waiting;
  const send = (type) => s.runtime.send({ type: "decide", taskId, callId, decision: { type } });
  const [first, second] = await Promise.allSettled([send("deny"), send("approve")]);
  expect([first.status, second.reason.message]).toEqual(["fulfilled", expect.stringMatching(/too late.*refused/)]);
  await expect(send("approve")).rejects.toThrow(/too late.*refused/);
  await s.resume();
  await expect(send("approve")).rejects.toThrow("too late");
  expect(s.has("no")).toBe(false);
});

it("does not let a resume's message replace an answer that was already given", async () => {
  const s = await scene(perTurn(question));
  await s.run();
  await decide(s, { type: "answer", text: "FIRST" });
  await s.resume({ message: "SECOND" });
  expect(s.results(0)[0]).toContain("FIRST");
  expect(JSON.stringify(s.of("ROOT").at(-1))).toContain("SECOND");
});

it("gives a completed task's result again without a model, and follows up on a message", async () => {
  const s = await scene(perTurn(finish("First."), finish("Second.")));
  await s.run();
  expect(await s.resume()).toMatchObject({ result: "First.", usage: { requests: 1 } });
  await s.runtime.send({ type: "message", taskId: "t", text: "More." });
  expect(await s.resume()).toMatchObject({ result: "Second.", usage: { requests: 2 } });
});

it("resumes with the model that it had, unless another is named", async () => {
  const s = await scene(perTurn());
  await s.run();
  await s.resume({ message: "Again." });
  await s.resume({ message: "Again.", model: "other" });
  expect(s.model.requests.map(({ model }) => model)).toEqual(["scripted", "scripted", "other"]);
});

it("has one owner for a running task, which any process can interrupt", async () => {
  const s = await scene(perTurn(shell("echo $$ > pid; sleep 600")));
  const run = await s.start();
  await until(() => s.has("pid") && s.read("pid"));
  const other = await s.open();
  await expect(other.resume("t")).rejects.toThrow(/running/);
  expect((await other.list())[0].status).toBe("running");

  await other.send({ type: "cancel", taskId: "t" });
  expect((await run.result).status).toBe("interrupted");
  expect(() => process.kill(Number(s.read("pid")), 0)).toThrow();
  await expect(other.send({ type: "cancel", taskId: "t" })).rejects.toThrow(/not running/);
  expect((await s.resume()).status).toBe("completed");
  expect(s.results(0)[0]).toMatch(/interrupted/i);
});

it("keeps a deny rule when a resume forgets to name it", async () => {
  const s = await scene(perTurn(question, shell("touch no")));
  await s.run({ denyCommands: ["touch"] });
  expect((await s.resume({ message: "Go on." })).status).toBe("completed");
  expect(s.has("no")).toBe(false);
});

it("can be interrupted while an MCP server is slow to start", async () => {
  const mcpServers = { slow: { command: "sh", args: ["-c", "touch started; sleep 600"], timeout: 600 } };
  const s = await scene(perTurn(), { settings: { mcpServers } });
  const controller = new AbortController();
  const result = s.run({ signal: controller.signal });
  await until(() => s.has("started"));
  controller.abort();
  expect(await result).toMatchObject({ status: "interrupted", usage: { requests: 0 } });
  expect(s.sawEvent("task.configured")).toBe(false);
});

it.each(["a.txt", "new.txt"])("keeps what was typed into %s while a write to it waited for a resume", async (path) => {
  const s = await scene(perTurn(write(path, "model\n")));
  await s.run({ yes: false });
  s.write(path, "user\n");
  expect((await s.resume()).status).toBe("completed");
  expect(s.read(path)).toBe("user\n");
  expect(s.results(0)[0]).toContain(`${path} changed while this call waited`);
});

it("does not let the stand-in for a key replace the key in the user's file", async () => {
  const rewrite = ({ results }) => write(".env", `${/KEY=.*/.exec(results[0])[0]}\nPORT=2\n`);
  const edit = use("edit", { file_path: ".env", old_string: "PORT=1", new_string: "PORT=[TWO]" });
  const s = await scene(perTurn(read(".env"), rewrite, edit), { files: { ".env": `KEY=${KEY}\nPORT=1\n` } });
  await s.run();
  expect(s.results(1)[0]).toContain(".env holds a key, which you see as [ANTHROPIC_API_KEY]");
  expect(s.read(".env")).toBe(`KEY=${KEY}\nPORT=[TWO]\n`);
});
