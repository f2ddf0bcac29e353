import { readFileSync } from "node:fs";
import { join } from "node:path";
import { byMark, finish, perTurn, scratchDir, until, use } from "@troupe/testkit";
import { foldTranscript } from "@troupe/view";
import { describe, expect, it } from "vitest";
import { batchScene } from "./batch-scene.ts";
import { fanOut, read, scene, shell, subtask, together, write } from "./scene.ts";

const on = (command, matcher = "", more = {}) => [{ matcher, hooks: [{ type: "command", command, ...more }] }];
const answering = (answer) => `echo '${JSON.stringify(answer)}'`;
const deciding = (permissionDecision, more = {}) => answering({ hookSpecificOutput: { permissionDecision, ...more } });
const RECORD = 'cat /dev/stdin >> "$LOG"';

/** The hooks are the user's own, so they need no trust. `RECORD` keeps their input. */
async function hooked(script, hooks, { make = scene, ...options } = {}) {
  const LOG = join(scratchDir({ log: "" }), "log");
  const s = await make(script, { ...options, settings: { hooks }, env: { LOG } });
  const inputs = () =>
    readFileSync(LOG, "utf8")
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  return { ...s, inputs };
}

describe("PreToolUse", () => {
  it("sees each file of a patch in Claude Code's terms, and one objection blocks all of it", async () => {
    const patch = "*** Begin Patch\n*** Add File: c.txt\n+C\n*** Update File: a.txt\n-AAA\n+new\n*** End Patch";
    const guard = `tee -a "$LOG" | grep -q a.txt && { echo KEEP-OUT >&2; exit 2; }; true`;
    const s = await hooked(perTurn(use("apply_patch", { patch }), read("a.txt")), {
      PreToolUse: on(guard, "Edit|Write"),
    });
    await s.run();
    expect([s.results(0)[0], s.has("c.txt")]).toEqual([expect.stringContaining("KEEP-OUT"), false]);
    expect(s.inputs()).toMatchObject([
      {
        session_id: "t",
        cwd: s.workspace,
        tool_name: "Write",
        tool_input: { file_path: join(s.workspace, "c.txt"), content: "C\n" },
      },
      {
        tool_name: "Edit",
        tool_input: { file_path: join(s.workspace, "a.txt"), old_string: "AAA", new_string: "new" },
      },
    ]);
    const shown = foldTranscript(await s.runtime.history("t")).entries.filter(({ call }) => call?.name === "user.hook");
    expect(shown.map(({ outcome }) => outcome)).toEqual([
      { status: "ok", text: "" },
      { status: "denied", text: "KEEP-OUT" },
    ]);
  });

  it("lets the call go on after a silent exit 1, and runs only where its `if` holds", async () => {
    const PreToolUse = [...on("grep -q publish && exit 2"), ...on("exit 2", "", { if: "Bash(rm *)" })];
    const calls = ["touch c.txt", "cd . && rm a.txt", "sh -c 'rm a.txt'"].map(shell);
    const s = await hooked(perTurn(...calls), { PreToolUse });
    await s.run();
    expect([s.has("c.txt"), s.has("a.txt")]).toEqual([true, true]);
  });

  it.each([
    ["crashes", on("echo Traceback >&2; exit 1"), "Traceback"],
    ["is missing", on("./guard.sh"), "code 127"],
    ["times out", on("sleep 60", "", { timeout: 0.05 }), "timeout"],
    ["prints a broken denial", on(`echo '{"decision": "block", "reason": "a "b""}'`), "no valid JSON"],
  ])("has a person judge the call if it %s", async (_, PreToolUse, why) => {
    const s = await hooked(perTurn(shell("touch c.txt")), { PreToolUse });
    const [{ taskId, callId }] = (await s.run()).waiting;
    expect([s.has("c.txt"), s.events.find(({ ask }) => ask).ask.why]).toEqual([false, expect.stringContaining(why)]);
    await s.runtime.send({ type: "decide", taskId, callId, decision: { type: "approve" } });
    expect([(await s.resume()).status, s.has("c.txt")]).toEqual(["completed", true]);
  });

  it("asks about the command that a workflow's agent is verified with", async () => {
    const s = await hooked(perTurn(), { PreToolUse: on(deciding("ask"), "Bash") });
    const run = await s.runtime.workflows.start({
      ...{ workspace: s.workspace, provider: "anthropic", baseUrl: s.model.url, model: "scripted", yes: true },
      run: ({ agent }) => agent("JOB", { verify: "touch c.txt" }),
    });
    expect([(await run.result).status, s.has("c.txt")]).toEqual(["blocked", false]);
  });

  it("allows a call, but not against a rule", async () => {
    const calls = together(shell("touch c.txt"), shell("rm a.txt"), write("AGENTS.md", "X"));
    const s = await hooked(perTurn(calls), { PreToolUse: on(deciding("allow")) });
    const { waiting } = await s.run({ yes: false, denyCommands: ["rm"] });
    expect([waiting, s.has("c.txt"), s.has("a.txt")]).toMatchObject([[{ tool: "write_to_file" }], true, true]);
  });

  it("asks even under --yes, is not run again on resume, and cannot undo the refusal", async () => {
    const ask = `${RECORD}; ${deciding("ask", { permissionDecisionReason: "SURE?" })}`;
    const s = await hooked(perTurn(write("c.txt", "C")), { PreToolUse: [...on(ask), ...on(deciding("allow"))] });
    await s.run();
    const [{ taskId, callId }] = (await s.resume()).waiting;
    expect(s.events.filter(({ type }) => type === "call.asked")).toMatchObject([
      { ask: { why: expect.stringContaining("SURE?"), diff: expect.stringContaining("+C") } },
    ]);
    await s.runtime.send({ type: "decide", taskId, callId, decision: { type: "deny" } });
    expect([(await s.resume()).status, s.has("c.txt"), s.inputs().length]).toEqual(["completed", false, 1]);
  });

  it("changes the input, which is what a person is shown and what the rules judge", async () => {
    const swap = (command) => ({
      PreToolUse: on(answering({ hookSpecificOutput: { updatedInput: { command } } }), "Bash"),
    });
    const s = await hooked(perTurn(shell("touch old")), swap("touch new"));
    await s.run({ yes: false });
    const entry = foldTranscript(await s.runtime.history("t")).entries.find(({ ask }) => ask);
    expect(entry.call.args).toEqual({ command: "touch new" });
    await s.resume();
    expect([s.has("old"), s.has("new"), s.model.requests[1].raw.includes("touch old")]).toEqual([false, true, true]);

    const ruled = await hooked(perTurn(shell("true")), swap("rm a.txt"));
    await ruled.run({ denyCommands: ["rm"] });
    expect(ruled.results(0)[0]).toContain('the rule "rm" denies');
  });

  it("stops the task with continue: false, and a resume goes on without the call", async () => {
    const s = await hooked(perTurn(shell("touch c.txt")), {
      PreToolUse: on(answering({ continue: false, stopReason: "ENOUGH" })),
    });
    expect(await s.run()).toMatchObject({ status: "failed", error: expect.stringContaining("ENOUGH") });
    expect([(await s.resume()).status, s.has("c.txt")]).toEqual(["completed", false]);
  });

  it("runs again if it was interrupted, and the call waits for it", async () => {
    const s = await hooked(perTurn(shell("touch c.txt")), {
      PreToolUse: on(`test -s "$LOG" && exit 2; ${RECORD}; sleep 60`),
    });
    const stop = new AbortController();
    const run = await s.start({ signal: stop.signal });
    await until(() => s.inputs().length > 0);
    stop.abort();
    expect([(await run.result).status, (await s.resume()).status, s.has("c.txt")]).toEqual([
      "interrupted",
      "completed",
      false,
    ]);
  });
});

it("runs a formatter in each child's own copy, and its changes are the child's work", async () => {
  const cast = {
    ONE: perTurn(write("one", "1\n")),
    TWO: perTurn(write("two", "2\n")),
    ROOT: perTurn(fanOut("ONE", "TWO")),
  };
  const format = `${RECORD}; for f in "$CLAUDE_PROJECT_DIR"/{one,two}; do test -e $f && echo tidy >> $f; done; echo LOOK >&2; exit 2`;
  const s = await hooked(byMark(cast), {
    PostToolUse: on(format, "Write"),
    SubagentStart: on(answering({ hookSpecificOutput: { additionalContext: "HELLO" } }), "code"),
  });
  await s.run();
  expect([s.read("one"), s.read("two")]).toEqual(["1\ntidy\n", "2\ntidy\n"]);
  expect([s.of("ONE")[0].prompt, s.results(0, "ONE")[0]]).toEqual([
    expect.stringContaining("HELLO"),
    expect.stringContaining("LOOK"),
  ]);
  expect(
    s
      .inputs()
      .map(({ agent_id }) => agent_id)
      .sort(),
  ).toEqual(["t.1", "t.2"]);
  await s.runtime.restore("t");
  expect(s.has("one")).toBe(false);
});

it("runs the hooks in a subagent's or a skill's front matter, with trust, and only while that is in use", async () => {
  const guard = (word) =>
    `---\ndescription: D\nhooks:\n  PreToolUse:\n    - matcher: Read\n      hooks:\n        - command: echo ${word} >&2; exit 2\n---\nText`;
  const files = { ".claude/agents/critic.md": guard("AGENT"), ".claude/skills/careful/SKILL.md": guard("SKILL") };
  const ROOT = perTurn(
    ...[read("a.txt"), { calls: [subtask("JOB", { mode: "critic" })] }],
    ...[use("skill", { skill: "careful" }), read("b.txt")],
  );
  for (const trust of [false, true]) {
    const s = await scene(byMark({ JOB: perTurn(read("a.txt")), ROOT }), { files });
    await s.run({ trust });
    const seen = [s.results(0), s.results(0, "JOB"), s.results(3)].map(([text]) => /AAA|BBB|AGENT|SKILL/.exec(text)[0]);
    expect(seen).toEqual(trust ? ["AAA", "AGENT", "SKILL"] : ["AAA", "AAA", "BBB"]);
  }
});

it("finds a guard's script in a copy, though git ignores it", async () => {
  const cast = { JOB: perTurn(read("a.txt")), ROOT: perTurn(fanOut("JOB", "JOB")) };
  const files = { ".gitignore": ".claude\n", ".claude/guard.sh": "echo GUARDED >&2; exit 2" };
  const s = await hooked(byMark(cast), { PreToolUse: on("sh .claude/guard.sh", "Read") }, { files });
  await s.run();
  expect(s.results(0, "JOB")[0]).toContain("GUARDED");
});

it("tells PostToolUseFailure of a command that failed", async () => {
  const s = await hooked(perTurn(shell("echo OOPS; false")), {
    PostToolUse: on(RECORD),
    PostToolUseFailure: on(RECORD),
  });
  await s.run();
  expect(s.inputs()).toMatchObject([{ hook_event_name: "PostToolUseFailure", error: expect.stringContaining("OOPS") }]);
});

describe("Stop", () => {
  it("keeps a task going eight times in a row at most", async () => {
    const s = await hooked(() => finish("DONE"), {
      Stop: on(`${RECORD}; ${answering({ decision: "block", reason: "MORE" })}`),
    });
    expect(await s.run()).toMatchObject({ status: "completed", usage: { requests: 9 } });
    expect(s.results(0)[0]).toContain("MORE");
    expect(s.inputs().slice(0, 2)).toMatchObject([
      { stop_hook_active: false, last_assistant_message: "DONE" },
      { stop_hook_active: true },
    ]);
  });

  it.each([{ mode: "ask" }, { interactive: true }])("also judges a reply in plain text, with %j", async (options) => {
    const s = await hooked(perTurn({ text: "Hi" }), {
      Stop: on(`test -s "$LOG" && exit; ${RECORD}; echo MORE >&2; exit 2`),
    });
    expect((await s.run(options)).status).toBe("completed");
    expect(s.model.requests[1].messages.at(-1).text).toContain("MORE");
  });
});

it("keeps a blocked prompt from the model for good, and adds what hooks print", async () => {
  const s = await hooked(perTurn(), {
    SessionStart: on("echo ON-MAIN"),
    UserPromptSubmit: on("grep -q ROOT && { echo NO-SECRETS >&2; exit 2; }; echo IT-IS-LATE"),
    SessionEnd: on(RECORD),
  });
  expect(await s.run()).toMatchObject({ status: "failed", error: expect.stringContaining("NO-SECRETS") });
  expect([(await s.resume()).status, s.model.requests.length]).toEqual(["failed", 0]);
  await s.resume({ message: "Other words" });
  await s.resume({ message: "And more" });
  expect(s.model.requests.at(-1).raw.match(/ROOT|ON-MAIN|IT-IS-LATE/g)).toEqual([
    "ON-MAIN",
    "IT-IS-LATE",
    "IT-IS-LATE",
  ]);
  expect(s.inputs()).toHaveLength(4);
});

it("notifies when a call waits", async () => {
  const s = await hooked(perTurn(shell("true")), { Notification: on(RECORD, "permission_prompt") });
  await s.run({ yes: false });
  expect(s.inputs()).toMatchObject([{ message: expect.stringContaining("execute_command") }]);
});

it("can put off condensing, and has its say afterwards", async () => {
  const files = Object.fromEntries([0, 1, 2, 3].map((n) => [`f${n}`, `words of file ${n}\n`.repeat(900)]));
  const replies = Object.keys(files).map(read);
  const script = ({ messages }) =>
    messages.at(-1).text.includes("<condense_request>") ? { text: "SUM" } : (replies.shift() ?? finish());
  const hooks = {
    PreCompact: on(`test -s "$LOG" && exit; ${RECORD}; exit 2`, "auto"),
    SessionStart: on("echo RECALL", "compact"),
  };
  const s = await hooked(script, hooks, { files });
  await s.run({ contextWindow: 16_000 });
  const order = s.events.flatMap(({ type, exit, hook }) =>
    hook?.event === "PreCompact" && exit !== undefined ? exit : type === "history.condensed" ? type : [],
  );
  expect(order.slice(0, 3)).toEqual([2, 0, "history.condensed"]);
  expect(s.model.requests.at(-1).raw.match(/RECALL/g)).toHaveLength(1);
});

it("guards a workflow's commands and a batch's rows", async () => {
  const hooks = { PreToolUse: on(`${RECORD}; exit 2`, "Bash"), SessionEnd: on("true") };
  const s = await hooked(perTurn(shell("touch c.txt")), hooks, { make: batchScene });
  await s.batch(["one"]);
  const run = async ({ sh }) => (await sh("touch c.txt")).code;
  const model = { provider: "anthropic", baseUrl: s.model.url, model: "scripted" };
  await (await s.runtime.workflows.start({ id: "w", workspace: s.workspace, ...model, yes: true, run })).result;
  expect([s.has("c.txt"), s.inputs().map(({ cwd }) => cwd === s.workspace)]).toEqual([false, [false, true]]);
});
