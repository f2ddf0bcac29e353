import { readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { byMark, call, finish, inOrder, perTurn, until, use } from "@troupe/testkit";
import { describe, expect, it } from "vitest";
import { choose, editorOf } from "./editor.ts";
import { JSON_OUTPUT, stage } from "./harness.ts";

const FILES = { "a.txt": "one\ntwo\n" };
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const INVALID_PARAMS = -32602;

const shell = (command: string) => use("execute_command", { command });
const ask = (question: string) => use("ask_followup_question", { question, follow_up: ["red", "blue"] });
const fanOut = (...messages: string[]) => ({
  calls: messages.map((message) => call("new_task", { mode: "code", message })),
});
const lastTold = ({ model }) => JSON.stringify(model.requests.at(-1).messages.at(-1));

async function opened(script, options = {}, files = {}) {
  const s = await stage(script, { ...FILES, ...files });
  const editor = await editorOf(s, options);
  return { s, editor, session: await editor.open("session/new", options.session) };
}

it("streams a turn, and replays it for another process, which goes on with it", async () => {
  const script = perTurn(
    {
      reasoning: "Hmm.",
      text: "Looking.",
      calls: [call("read_file", { path: "a.txt" }), call("update_todo_list", { todos: "[x] read\n[-] edit" })],
    },
    use("edit", { file_path: "a.txt", old_string: "two", new_string: "2" }),
    { calls: [call("update_todo_list", { todos: "[x] edit" }), ...finish("Edited.").calls] },
    finish("Nothing more."),
  );
  const { s, editor } = await opened(script);
  expect(await editor.prompt("change it")).toBe("end_turn");

  const path = join(s.workspace, "a.txt");
  const diff = { type: "diff", path, oldText: "one\ntwo\n", newText: "one\n2\n" };
  expect(s.read("a.txt")).toBe(diff.newText);
  expect([editor.text("agent_thought_chunk"), editor.text()]).toEqual(["Hmm.", "Looking.Edited."]);
  expect(editor.calls()).toMatchObject([
    { title: "read a.txt", kind: "read", status: "completed", locations: [{ path }] },
    { kind: "think" },
    { title: "edit a.txt", kind: "edit", status: "completed", content: [diff], locations: [{ path, line: 1 }] },
    { kind: "think" },
  ]);
  expect(editor.permissions.map(({ toolCall }) => toolCall.content[0])).toEqual([diff]);
  expect(editor.of("plan")).toMatchObject([
    { entries: [{ status: "completed" }, { content: "edit", status: "in_progress" }] },
    { entries: [{ content: "edit", status: "completed" }] },
  ]);
  expect(editor.of("usage_update")[0]).toMatchObject({ size: 128_000 });

  editor.child.stdin.end();
  const { code, stdout } = await editor.exited;
  expect(code).toBe(0);
  for (const line of stdout.trimEnd().split("\n")) expect(JSON.parse(line).jsonrpc).toBe("2.0");

  const { sessionId } = editor;
  const later = await editorOf(s);
  const { sessions } = await later.agent.request("session/list", { cwd: s.workspace });
  expect(sessions).toMatchObject([{ sessionId, title: "change it" }]);
  await expect(later.open("session/load", { sessionId, cwd: s.env.HOME })).rejects.toThrow(/another folder/);
  await later.open("session/load", { sessionId });
  expect([later.text("user_message_chunk"), later.text()]).toEqual(["change it", editor.text()]);
  expect(later.calls()).toEqual(editor.calls());
  expect(await later.prompt("and now?")).toBe("end_turn");
  expect(later.text()).toMatch(/Edited\.\n\nNothing more\.$/);
});

it("hands the turn back after plain text, and keeps the mode in step both ways", async () => {
  const script = inOrder(
    { text: "Hello." },
    use("switch_mode", { mode_slug: "debug" }),
    { text: "So." },
    { text: "42" },
  );
  const { s, editor, session } = await opened(script);
  expect(session.modes.currentModeId).toBe("code");
  expect(session.modes.availableModes.map(({ id }) => id)).toContain("ask");
  expect([await editor.prompt("hi"), await editor.prompt("debug it")]).toEqual(["end_turn", "end_turn"]);
  expect(editor.of("current_mode_update")).toMatchObject([{ currentModeId: "debug" }]);

  await editor.request("session/set_mode", { modeId: "ask" });
  expect(await editor.prompt("why?")).toBe("end_turn");
  expect(editor.text()).toBe("Hello.So.\n\n42");
  expect((await s.troupe("show", editor.sessionId, ...JSON_OUTPUT)).json).toMatchObject({ mode: "ask", result: "42" });
});

it("shows subtasks by their numbers, and asks for each of their calls", async () => {
  const script = byMark({
    ONE: perTurn({ ...shell("git tag one"), text: "Tagging." }, shell("git tag two"), finish("First done.")),
    TWO: perTurn(use("write_to_file", { path: "b.txt", content: "B" })),
    ROOT: perTurn(fanOut("ONE", "TWO")),
  });
  const permit = ({ params }) => choose(params.toolCall.kind === "edit" ? "reject_once" : "allow_always")();
  const { s, editor } = await opened(script, { permit });
  expect(await editor.prompt("ROOT")).toBe("end_turn");
  expect(editor.permissions.map(({ toolCall }) => toolCall.title).sort()).toEqual([
    "[1] run git tag one",
    "[2] write b.txt",
  ]);
  expect(editor.permissions.flatMap(({ options }) => options.map(({ name }) => name))).toContain(
    "Allow edits in this conversation",
  );
  expect(
    editor
      .calls()
      .map(({ title, status }) => `${title}: ${status}`)
      .sort(),
  ).toEqual([
    "[1] delegate ONE: completed",
    "[1] run git tag one: completed",
    "[1] run git tag two: completed",
    "[2] delegate TWO: completed",
    "[2] write b.txt: failed",
  ]);
  expect(JSON.stringify(editor.of("tool_call_update"))).toMatch(/Tagging\..*First done\./);
  expect([editor.text(), s.has("b.txt")]).toEqual(["Done.", false]);
});

it("shows a subtask's merge, and the user's setup and verify as calls", async () => {
  const script = byMark({
    ONE: perTurn(use("write_to_file", { path: "b.txt", content: "B" })),
    TWO: perTurn(),
    ROOT: perTurn(fanOut("ONE", "TWO")),
  });
  const s = await stage(script, { ...FILES, ".troupe/config.json": '{ "setup": "true", "verify": "ls b.txt" }' });
  const editor = await editorOf(s, { args: ["--trust", "--yes"] });
  await editor.open("session/new");
  await editor.prompt("ROOT");
  expect(editor.calls().map(({ title, status }) => `${title}: ${status}`)).toEqual(
    expect.arrayContaining(["[1] setup true: completed", "[1] verify ls b.txt: completed"]),
  );
  expect(JSON.stringify(editor.of("tool_call_update"))).toMatch(/Waiting for its turn to merge.*Verifying/);
});

describe("a question", () => {
  it("ends the turn once nothing else can go on, and the next prompt answers it", async () => {
    const echo = ({ results }) => finish(results[0]);
    const script = byMark({
      ONE: perTurn(ask("Roof?"), echo),
      TWO: perTurn(ask("Door?"), echo),
      ROOT: perTurn(fanOut("ONE", "TWO")),
    });
    const { s, editor } = await opened(script);
    await editor.prompt("ROOT");
    expect(editor.text()).toBe("[1] Roof?\n\n1. red\n2. blue");
    await editor.prompt("2");
    expect(editor.text()).toMatch(/\[2\] Door\?[^[]*$/);
    expect(await editor.prompt("green")).toBe("end_turn");
    expect(s.model.requests.at(-1).results).toEqual([
      expect.stringContaining("blue"),
      expect.stringContaining("green"),
    ]);
  });

  it("is a form where the editor has them", async () => {
    const fill = ({ requestedSchema }) => ({
      action: "accept",
      content: { suggestion: requestedSchema.properties.suggestion.enum[1] },
    });
    const { s, editor } = await opened(perTurn(ask("Roof?")), { fill });
    await editor.prompt("paint");
    expect([editor.text(), lastTold(s)]).toEqual(["Done.", expect.stringContaining("blue")]);
    expect(editor.calls()[0].content[0].content.text).toBe("```\nblue\n```");
  });
});

it("cancels a command and an approval, and does not come back to either", async () => {
  const script = perTurn(shell("echo begun; sleep 600"), use("write_to_file", { path: "b.txt", content: "B" }));
  const permit = async ({ params }) => {
    if (params.toolCall.kind === "execute") return choose("allow_once")();
    await editor.cancel();
    return { outcome: { outcome: "cancelled" } };
  };
  const { s, editor } = await opened(script, { permit });
  const turn = editor.prompt("wait");
  await until(() => editor.calls()[0]?.content?.[0].content.text === "```\nbegun\n```");
  await expect(editor.prompt("too soon")).rejects.toThrow(/still being worked on/);
  await editor.cancel();
  expect([await turn, editor.calls()[0].status]).toEqual(["cancelled", "failed"]);

  expect([await editor.prompt("write"), await editor.prompt("never mind")]).toEqual(["cancelled", "end_turn"]);
  expect([editor.permissions.length, s.has("b.txt")]).toEqual([2, false]);
  expect(lastTold(s)).toContain("never mind");
});

it("asks again for an approval that was open when the editor left", async () => {
  const script = perTurn(use("write_to_file", { path: "b.txt", content: "B" }));
  const { s, editor } = await opened(script, { permit: () => new Promise(() => editor.child.stdin.end()) });
  void editor.prompt("write").catch(() => {});
  expect((await editor.exited).code).toBe(0);
  const later = await editorOf(s);
  await later.open("session/load", { sessionId: editor.sessionId });
  expect([await later.prompt("go on"), later.permissions.length, s.read("b.txt")]).toEqual(["end_turn", 1, "B"]);
});

it("takes commands, images, links, embedded files and the editor's MCP servers", async () => {
  const server = fileURLToPath(new URL("../../../packages/tools/test/fixtures/odd-server.mjs", import.meta.url));
  const session = { mcpServers: [{ name: "mine", command: process.execPath, args: [server], env: [] }] };
  const files = { ".roo/commands/ship.md": "---\nargument-hint: version\n---\nSHIP IT", "c.txt": "UNMENTIONED" };
  const { s, editor } = await opened(perTurn(), { session }, files);
  const uriOf = (name: string) => pathToFileURL(join(s.workspace, name)).href;
  await editor.prompt(
    "/ship see",
    { type: "resource_link", name: "a.txt", uri: uriOf("a.txt") },
    { type: "resource", resource: { uri: `${uriOf("new file.md")}#L1:3`, text: "UNSAVED\n```\n@/c.txt" } },
    { type: "image", mimeType: "image/png", data: PIXEL },
  );
  const [{ prompt, messages, tools }] = s.model.requests;
  expect(prompt).toMatch(/new file\.md#L1:3:\n````\nUNSAVED.*SHIP IT.*1 \| one/s);
  expect(prompt).not.toContain("UNMENTIONED");
  expect(messages[0].images).toEqual([`data:image/png;base64,${PIXEL}`]);
  expect(tools.some(({ name }) => name.startsWith("mcp--mine--"))).toBe(true);
  expect(editor.of("available_commands_update")[0].availableCommands).toMatchObject([
    { name: "init" },
    { name: "ship", input: { hint: "version" } },
  ]);
});

it("sends nothing that the editor embeds from an ignored file", async () => {
  const { s, editor } = await opened(perTurn(), {}, { ".env": "KEY=1" });
  writeFileSync(join(s.workspace, ".rooignore"), ".env\n*.png\n");
  symlinkSync(".env", join(s.workspace, "link"));
  const uriOf = (name: string) => pathToFileURL(join(s.workspace, name)).href;
  await editor.prompt(
    ...[".env", "link"].map((name) => ({ type: "resource", resource: { uri: `${uriOf(name)}#L1`, text: "HIDDEN" } })),
    { type: "resource", resource: { uri: uriOf("a.txt"), text: "SHOWN" } },
    { type: "image", mimeType: "image/png", data: PIXEL, uri: uriOf("a.png") },
  );
  expect(s.model.requests[0].raw.match(/HIDDEN|SHOWN|image\/png|left out here/g)).toEqual([
    ...Array(3).fill("left out here"),
    "SHOWN",
  ]);
});

it("loads a conversation that has had no prompt, and tells a refusal from an error", async () => {
  const script = inOrder({ stop: "refusal" }, { error: { status: 400, message: "bad field" } });
  const { s, editor } = await opened(script);
  const later = await editorOf(s);
  await later.open("session/load", { sessionId: editor.sessionId });
  expect(await later.prompt("do harm")).toBe("refusal");
  await expect(later.prompt("do good")).rejects.toThrow(/bad field/);
  expect(await later.prompt("again")).toBe("end_turn");
  expect(readdirSync(join(s.env.TROUPE_HOME, "acp-sessions"))).toEqual([]);
});

it("with --on-ask decline works to the end unattended, and reports its tokens", async () => {
  const usage = { inputTokens: 10, cacheReadTokens: 5, outputTokens: 1 };
  const replies = [{ text: "I will start." }, ask("Which?"), shell("touch ran"), finish()];
  const script = inOrder(...replies.map((reply) => ({ ...reply, usage })));
  const { s, editor } = await opened(script, { args: ["--on-ask", "decline"] });
  expect(await editor.request("session/prompt", { prompt: [{ type: "text", text: "go" }] })).toMatchObject({
    stopReason: "end_turn",
    usage: { totalTokens: 64, inputTokens: 40, cachedReadTokens: 20, outputTokens: 4 },
  });
  expect([editor.permissions, s.has("ran")]).toEqual([[], false]);
});

describe("bad input", () => {
  it("gets an error that names the cause, and the conversation goes on", async () => {
    const script = inOrder({ error: { status: 401, message: "no such key" } }, use("list_files", { path: "." }));
    const options = { args: ["--max-requests", "2"], capabilities: { session: { notices: {} } } };
    const { editor } = await opened(script, options);
    const refused = (request: Promise<unknown>, message: RegExp) =>
      expect(request).rejects.toMatchObject({ code: INVALID_PARAMS, message: expect.stringMatching(message) });
    await refused(editor.open("session/new", { cwd: "here" }), /absolute/);
    await refused(editor.open("session/new", { cwd: "/no/such/folder" }), /no\/such\/folder/);
    await refused(editor.request("session/set_mode", { modeId: "nope" }), /no mode "nope"/);
    await refused(editor.request("session/prompt", { prompt: 7 }), /Invalid params/);
    await refused(editor.prompt(" "), /empty/);
    await refused(editor.prompt({ type: "audio", mimeType: "audio/wav", data: "" }), /not audio\/wav/);
    await expect(editor.request("nope")).rejects.toMatchObject({ code: -32601 });
    await expect(editor.open("session/load", { sessionId: "nope" })).rejects.toThrow(/nope/);
    await expect(editor.request("session/prompt", { sessionId: "nope", prompt: [] })).rejects.toThrow(/not found/i);

    await expect(editor.prompt("hi")).rejects.toThrow(/no such key/);
    expect(await editor.prompt("again")).toBe("max_turn_requests");
    expect(editor.of("notice")).toMatchObject([{ title: expect.stringContaining("requests") }]);
  });

  it("gets a protocol error for a malformed message, and only an oversized one ends the process", async () => {
    const lines = ["{oops", "7", "[]", '{"jsonrpc":"2.0","id":1,"method":7}'];
    const { child, output, exited } = (await stage()).start(["acp"]);
    const codes = () => [...output.stdout.matchAll(/"code":(-\d+)/g)].map(([, code]) => Number(code));
    child.stdin.on("error", () => {}).write(`${lines.join("\n")}\n`);
    await until(() => codes().length >= lines.length);
    expect(codes().sort()).toEqual([-32600, -32600, -32600, -32700]);
    child.stdin.write("x".repeat(33 * 2 ** 20));
    expect(await exited).toMatchObject({ code: 2, stderr: expect.stringContaining("limit") });
    expect(codes().at(-1)).toBe(-32600);
  });
});
