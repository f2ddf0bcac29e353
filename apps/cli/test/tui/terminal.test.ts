import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { byMark, call, finish, inOrder, perTurn, until, use } from "@troupe/testkit";
import { expect, it } from "vitest";
import { JSON_OUTPUT, KEY, stage } from "../harness.ts";
import { ctrl, KEYS, paste } from "./pty.ts";
import { seat } from "./seat.ts";

const shell = (command) => use("execute_command", { command });
const write = (path, content) => use("write_to_file", { path, content });
const lastSaid = (s) => s.model.requests.at(-1).messages.at(-1).text;
const isRestored = ({ emulator, raw }) =>
  !emulator.modes.bracketedPasteMode && raw().lastIndexOf("\x1b[?25h") > raw().lastIndexOf("\x1b[?25l");

it("holds a conversation, with completion, history, Markdown and a switch of mode and model", async () => {
  const text = "# Title\n\nSome **bold** \x1b]0;owned\x07\x1b[2Jwords &#27;[2J\n\n- one\n- 二\n\nThe end.";
  const s = await stage(perTurn({ text, deltaSize: 3, usage: { inputTokens: 32_000 } }, { text: "Again, then." }), {
    "my docs/说明.md": "FILE CONTENT",
  });
  // A terminal is drawn on even where CI is set.
  const t = seat(s, [], { env: { CI: "true" } });
  await t.sees("What shall we do?");
  t.type("see @说");
  await t.sees("› my docs/说明.md");
  t.type(KEYS.tab, "\nand", paste(" this\rtoo"), KEYS.enter);
  await t.hears("The end.");
  expect(lastSaid(s)).toContain("see @/my\\ docs/说明.md \nand this\ntoo");
  expect(lastSaid(s)).toContain("FILE CONTENT");
  expect(t.screen()).toContain("  Title\n\n  Some bold words");
  expect(t.screen()).toContain("  • one\n  • 二");
  expect(t.screen()).toContain("25% of context");
  expect(["Title", "The end."].map(t.times)).toEqual([1, 1]);
  expect(["\x1b]0", "\x1b[2J"].filter((code) => t.raw().includes(code))).toEqual([]);

  t.say("/nonsense");
  await t.sees("There is no command /nonsense");
  await t.sees("❯ Your reply");
  t.type(KEYS.shiftTab, "/model other", KEYS.enter);
  await t.sees("architect · other");
  t.type(KEYS.up, KEYS.up, " again", KEYS.enter);
  await t.hears("Again, then.");
  expect(lastSaid(s)).toContain("too again");
  expect(s.model.requests.map(({ model }) => model)).toEqual(["scripted", "other"]);

  t.type(ctrl("d"));
  expect(await t.exited).toBe(0);
  expect(isRestored(t)).toBe(true);
  const [{ id, mode }] = (await s.troupe("list", ...JSON_OUTPUT)).json;
  expect([mode, t.screen()]).toEqual(["architect", expect.stringContaining(`troupe --resume ${id}`)]);
});

it("approves once, always or not at all, answers a question, and undoes", async () => {
  const question = use("ask_followup_question", { question: "Which?", follow_up: [{ text: "Red" }, { text: "Blue" }] });
  const steps = [write("a.txt", "new\n"), shell("touch one"), shell("touch two"), shell("rm a.txt"), question];
  const s = await stage(perTurn(...steps, finish("First done."), shell("touch 三"), finish("Second done.")), {
    "a.txt": "old\n",
  });
  const t = seat(s, ["do the work"]);
  await t.sees("Allow “write a.txt”?");
  await t.sees("  -old\n  +new");
  expect(t.raw()).toContain("\x1b[32m+new");
  t.say("y");
  await t.sees("always in this task for: touch");
  t.say("2");
  await t.sees("Allow “run rm a.txt”?");
  t.say("I need that file");
  await t.sees("2. Blue");
  t.say("2");
  await t.hears("First done.");
  expect([s.read("a.txt"), s.has("one"), s.has("two")]).toEqual(["new\n", true, true]);
  expect(s.model.requests[4].results[0]).toContain("I need that file");
  expect(s.model.requests[5].results[0]).toContain("Blue");

  t.say("one more");
  await t.hears("Second done.");
  t.say("/diff");
  await t.sees("› All files");
  t.type(KEYS.enter);
  await t.sees('diff --git "a/三" "b/三"');
  await t.sees("added     two    +0 -0\n  added     三     +0 -0");
  t.say("/undo");
  await t.sees("› one more");
  t.type(KEYS.enter);
  await t.sees("restored 1 file");
  expect([s.has("two"), s.has("三")]).toEqual([true, false]);
  await t.sees("─\n❯ one more");
  t.say(", differently");
  await until(() => s.has("三"));
  expect(s.model.requests.at(-1).raw).not.toContain("Second done.");
});

it("takes no decision from a message that was under way, and interrupts, goes on and survives a kill", async () => {
  let typed = false;
  const late = () => until(() => typed).then(() => shell("echo started; sleep 600"));
  const s = await stage(inOrder(late, { text: "Half a thought", cut: { after: -2, how: "stall" } }, finish("Whole.")));
  const t = seat(s, ["do the work"]);
  await t.sees("Type to add a message");
  await until(() => s.model.requests.length === 1);
  t.type("yes");
  await t.sees("❯ yes");
  typed = true;
  await t.sees("Send or clear your message");
  t.type(KEYS.enter);
  await t.sees("queued: yes");
  await t.sees("1. Yes, once");
  t.say("1");
  await t.sees("\n  started");
  t.type(KEYS.escape);
  await t.sees("Enter to go on");
  t.type(KEYS.enter);
  await t.sees("Half a thought");
  expect(lastSaid(s)).toContain("yes");
  t.child.kill("SIGKILL");
  await t.exited;

  const again = seat(s, ["--resume"]);
  await again.sees("› do the work");
  again.type(KEYS.enter);
  await again.sees("Its process ended before it did");
  again.type(KEYS.enter);
  await again.hears("Whole.");
});

it("lets a held Enter approve one call, and keeps text whose addressee has gone", async () => {
  const subtask = call("new_task", { mode: "code", message: "CHILD" });
  let typed = false;
  const child = () => until(() => typed).then(() => finish());
  const root = perTurn(write("one", "1"), write("two", "2"), { calls: [subtask] }, shell("sleep 600"));
  const s = await stage(byMark({ ROOT: root, CHILD: child }));
  const t = seat(s, ["ROOT task"]);
  await t.sees("Allow “write one”?");
  t.say("y");
  const held = setInterval(() => t.type(KEYS.enter), 30);
  await t
    .sees("Allow “write two”?")
    .then(() => setTimeout(1000))
    .finally(() => clearInterval(held));
  expect([s.has("one"), s.has("two")]).toEqual([true, false]);
  t.say("y");

  await until(() => s.model.requests.some(({ prompt }) => prompt.includes("CHILD")));
  t.type(ctrl("t"), KEYS.up, KEYS.enter);
  await t.sees("A message for this subtask");
  t.type("for the child");
  await t.sees("❯ for the child");
  typed = true;
  await t.sees("Send or clear your message");
  t.type(KEYS.enter);
  await t.sees("has ended");
  await t.sees("❯ for the child");

  // The end of the run takes the view back to the root.
  const [id] = JSON.parse((await s.troupe("list", ...JSON_OUTPUT)).stdout).map((task) => task.id);
  await s.troupe("cancel", id);
  await t.sees("Interrupted");
  t.type(ctrl("e"), KEYS.enter, KEYS.enter);
  await t.sees("Not sent: this was written for");
  await t.sees("❯ for the child");
  expect(t.all()).not.toContain("queued: for the child");
});

it("steps into a live subtask, in Chinese and without colour, and follows the window's size", async () => {
  const subtask = (message) => call("new_task", { mode: "code", message });
  const thinking = { text: "正在思考这个问题，而且这句话很长，一行放不下。\n\n然后", cut: { after: -2, how: "stall" } };
  const s = await stage(
    byMark({ 甲: finish(), 乙: thinking, ROOT: perTurn({ calls: [subtask("任务甲"), subtask("任务乙")] }) }),
  );
  const t = seat(s, ["ROOT task"], { env: { NO_COLOR: "1", LANG: "zh_CN.UTF-8" } });
  await t.sees("任务甲 · 子任务 1");
  await t.sees("2 任务乙 · 正在请求模型");
  t.type(ctrl("t"), KEYS.up, KEYS.enter);
  await t.sees("然后");
  t.type("宽x");
  await t.sees("❯ 宽x");
  await expect.poll(() => t.emulator.buffer.active.cursorX).toBe(5);
  t.resize(30, 14);
  await t.sees("  正在思考这个问题，而且这句\n  话很长，一行放不下。");
  expect(t.screen().match(/^─+$/gm)).toEqual(["─".repeat(29), "─".repeat(29)]);
  t.type(ctrl("u"), "/cancel", KEYS.enter);
  await until(() => s.model.requests.some(({ results }) => results.length === 2));
  await t.sees("输入回复");

  // biome-ignore lint/suspicious/noControlCharactersInRegex: it looks for colours, and for a wipe of the scrollback
  expect(t.raw()).not.toMatch(/\x1b\[([349][0-8]m|3J)/);
  t.child.kill("SIGTERM");
  expect(await t.exited).toBe(143);
  expect(isRestored(t)).toBe(true);
});

it("walks a first run through choosing a provider, and saves the key for its owner alone", async () => {
  const s = await stage(() => ({ text: "Hello there." }));
  const { TROUPE_PROVIDER, TROUPE_MODEL, TROUPE_BASE_URL, OPENAI_API_KEY, ...env } = s.env;
  const t = seat({ ...s, env }, ["say hello"]);
  await t.sees("Choose a provider");
  t.say("compatible");
  await t.sees("The server's URL");
  t.say("nonsense");
  await t.sees("A URL starts with");
  t.type(ctrl("u"), TROUPE_BASE_URL, KEYS.enter);
  await t.sees("OPENAI_API_KEY");
  t.type(paste(`${KEY}\r`));
  await t.sees("••••");
  t.type(KEYS.enter);
  await t.sees("The model's id");
  t.say("mine");
  await t.hears("Hello there.");

  expect(s.model.requests[0]).toMatchObject({ model: "mine", headers: { authorization: `Bearer ${KEY}` } });
  expect(statSync(join(env.TROUPE_HOME, ".env")).mode & 0o777).toBe(0o600);
  expect(JSON.parse(readFileSync(join(env.TROUPE_HOME, "config.json"), "utf8"))).toEqual({
    provider: "openai-compatible",
    model: "mine",
    baseUrl: TROUPE_BASE_URL,
  });
  expect(t.raw()).not.toContain(KEY);
});

it("takes another key when the first is refused, and keeps one provider's URL from another", async () => {
  const child = use("new_task", { mode: "code", message: "KID" });
  const script = byMark({ KID: perTurn(shell("touch one")), hello: perTurn(child, { text: "Hello there." }) });
  const s = await stage((request) =>
    Object.values(request.headers).join().includes(KEY) ? script(request) : { error: { status: 401 } },
  );
  const { TROUPE_PROVIDER, TROUPE_MODEL, TROUPE_BASE_URL, OPENAI_API_KEY, ...env } = s.env;
  const config = join(env.TROUPE_HOME, "config.json");
  mkdirSync(env.TROUPE_HOME);
  writeFileSync(config, JSON.stringify({ provider: "ollama", model: "old", baseUrl: TROUPE_BASE_URL }));
  const t = seat({ ...s, env: { ...env, ANTHROPIC_BASE_URL: s.model.url } }, ["say hello"]);
  await t.sees("/provider takes another");
  t.say("/provider");
  await t.sees("Choose a provider");
  t.say("anthropic");
  await t.sees("Paste your key");
  t.say(KEY);
  await t.sees("The model's id");
  t.type(ctrl("u"), "mine", KEYS.enter);
  await t.sees("code · mine");
  t.type(KEYS.enter);
  await t.sees("1. Yes, once");
  t.say("y");
  await t.hears("Hello there.");
  expect(t.screen()).toContain("→ run touch one · Subtask 1 · approved");
  expect(s.model.requests.at(-1)).toMatchObject({ protocol: "anthropic", model: "mine" });
  expect(JSON.parse(readFileSync(config, "utf8"))).toEqual({ provider: "anthropic", model: "mine" });
});

it("gives the terminal back after wrong usage, and runs unattended when told to print", async () => {
  const s = await stage();
  const [wrong, printing] = [seat(s, ["--resume", "nope"]), seat(s, ["-p", "do the work"])];
  expect(await Promise.all([wrong.exited, printing.exited])).toEqual([2, 0]);
  expect(wrong.screen()).toContain("\nThere is no task with the id nope.");
  expect(isRestored(wrong)).toBe(true);
  expect(printing.raw()).not.toContain("\x1b[?2004h");
});
