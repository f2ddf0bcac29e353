import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { finish, inOrder, perTurn, until, use } from "@troupe/testkit";
import { expect, it } from "vitest";
import { cancelOnFailure, JSON_OUTPUT, stage } from "../harness.ts";
import { ctrl, KEYS, paste } from "./pty.ts";
import { seat } from "./seat.ts";

const write = (path, content) => use("write_to_file", { path, content });
const waitFor = (name) => `until test -e ${name}; do sleep 0.02; done`;
const touch = (s, name) => writeFileSync(join(s.workspace, name), "");

it("runs the person's command, folds a paste, allows edits, reverts a file and compacts", async () => {
  const steps = [write("a.txt", "new\n"), write("b 二.txt", "more\n"), finish("Edited."), { text: "THE GIST" }];
  const s = await stage(inOrder(...steps, finish("Went on.")), { "a.txt": "old\n" });
  const t = seat(s, [], { rows: 40 });
  await t.sees("What shall we do?");
  t.type("/nonsense now");
  await t.sees("  There is no command /nonsense\n");
  t.type(KEYS.enter);
  await t.sees("/help lists them");
  await t.sees("❯ What shall we do?");
  t.say("!echo begun; sleep 600");
  await t.sees("\n  begun");
  t.type(KEYS.escape);
  await t.sees("Interrupted");
  t.say("!cat a.txt; exit 3");
  await t.sees("! cat a.txt; exit 3\n  old\n  exit 3");
  expect(s.model.requests).toHaveLength(0);

  const log = Array.from({ length: 50 }, (_, n) => `line ${n}`).join("\n");
  t.type(" /var is full: ", paste(log));
  await t.sees("/var is full: [Paste 1: 50 lines]");
  t.type(KEYS.enter);
  await t.sees("2. Yes, and allow edits for this task");
  expect(s.model.requests[0].prompt).toMatch(/Exit code 3\.\nold/);
  expect(s.model.requests[0].prompt).toContain(`<user_message>\n/var is full: ${log}\n`);
  t.say("a");
  await t.hears("Edited.");
  expect(t.times("cat a.txt")).toBe(1);

  t.say("/diff");
  await t.sees("› All files");
  t.say("二");
  await t.sees("› Keep it");
  expect(t.screen()).toMatch(/diff --git "a\/b 二.txt"[\s\S]*\+more/);
  expect(t.screen()).not.toContain("diff --git a/a.txt");
  t.say("revert");
  await t.sees("Reverted b 二.txt");
  await t.sees("› a.txt");
  expect([s.read("a.txt"), s.has("b 二.txt")]).toEqual(["new\n", false]);
  t.type(KEYS.escape);
  await t.sees("Your reply");

  t.say("/compact the edits");
  await t.sees("Earlier turns were condensed");
  t.say("go on");
  await t.hears("Went on.");
  expect(s.model.requests[3].raw).toContain("this: the edits");
  expect(s.model.requests[4].raw).toContain("THE GIST");
});

it("keeps servers after the task, rings, stops one on request and the rest on quitting", async () => {
  const serve = (name) => use("execute_command", { command: `echo ${name} listens; ${waitFor(name)}`, timeout: 0.05 });
  const s = await stage(perTurn(serve("web"), serve("api"), serve("db"), finish("Server is up.")));
  const t = seat(s, ["start them", "--yes", "--id", "t"], { cols: 120, rows: 40 });
  await t.hears("Server is up.");
  await t.sees("3 servers");
  expect(t.all()).not.toMatch(/artifact_id|your task ends|To stop it/);
  await t.sees("keeps running. /servers");
  await until(() => t.raw().includes("\x1b]9;Troupe: t · Completed\x07\x07"));
  touch(s, "db");
  await t.sees("has ended.\n  db listens");
  t.say("/servers");
  await t.sees("› echo web");
  t.type(KEYS.enter);
  await t.sees("› Leave it running");
  t.say("stop");
  await t.sees("Stopped “echo web");
  await t.sees("1 server ");
  t.type(ctrl("d"));
  expect(await t.exited).toBe(0);
  expect(t.screen()).toContain("Stopped “echo api");
});

it("rings in a run that waits, unless that is turned off", async () => {
  const s = await stage(perTurn(write("c.txt", "C")));
  const start = (id, env) => seat(s, ["run", "write it", "--id", id, "--on-ask", "wait"], { env });
  const [loud, quiet] = [start("loud"), start("quiet", { TROUPE_NOTIFY: "off" })];
  await Promise.all([loud.sees("troupe approve"), quiet.sees("troupe approve")]);
  expect(loud.raw()).toContain("\x1b]9;Troupe: loud · Waiting for you\x07\x07");
  expect(quiet.raw()).not.toContain("\x07");
});

it("leaves a task running when its command has ended, and attaches to watch, decide and interrupt", async () => {
  const stalled = { text: "Half a thought", cut: { after: -2, how: "stall" } };
  const shell = (command) => use("execute_command", { command });
  const s = await stage(perTurn(shell(`echo building; ${waitFor("go")}; echo BUILT`), write("c.txt", "C"), stalled));
  cancelOnFailure(s, "t");
  const env = { TROUPE_NOTIFY: "off" };
  const first = seat(s, ["build it", "--id", "t", "--allow", "command"], { env });
  await first.sees("\n  building");
  first.type(ctrl("d"));
  await first.sees("once its command has ended");
  first.type(KEYS.enter);
  await first.sees("Leaving when");
  touch(s, "go");
  expect(await first.exited).toBe(0);
  expect(first.screen()).toContain("troupe attach t");

  // Its settings name no model, so it makes do with that of the task.
  const second = seat(s, ["attach", "t"], { env: { ...env, TROUPE_MODEL: undefined } });
  await second.sees("Allow “write c.txt”?");
  expect(s.model.requests.at(-1).results[0]).toMatch(/Exit code 0[\s\S]*BUILT/);
  second.say("y");
  await second.sees("Half a thought");
  second.type(ctrl("c"), ctrl("c"));
  expect(await second.exited).toBe(0);
  expect((await s.troupe("show", "t", ...JSON_OUTPUT)).json.status).toBe("running");

  const third = seat(s, ["attach", "--last"], { env });
  await third.sees("Half a thought");
  third.type(KEYS.escape);
  await third.sees("Interrupted");
  await third.sees("Enter to go on");
});
