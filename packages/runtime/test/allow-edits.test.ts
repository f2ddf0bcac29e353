import { byMark, finish, perTurn, until } from "@troupe/testkit";
import { expect, it } from "vitest";
import { fanOut, scene, shell, write } from "./scene.ts";

const ALWAYS = { type: "approve", always: true };
const decide = (s, { taskId, callId }, decision) => s.runtime.send({ type: "decide", taskId, callId, decision });

it("allows edits for good, but neither a protected file nor a command", async () => {
  const s = await scene(
    perTurn(write("one", "1"), write("two", "2"), write("AGENTS.md", "x"), shell("true"), finish()),
  );
  await decide(s, (await s.run({ yes: false })).waiting[0], ALWAYS);
  const [protectedEdit] = (await s.resume({ yes: false })).waiting;
  expect([s.has("one"), s.has("two"), protectedEdit.detail]).toEqual([
    true,
    true,
    expect.stringContaining("protected"),
  ]);
  await expect(decide(s, protectedEdit, ALWAYS)).rejects.toThrow("approve it once");
  await decide(s, protectedEdit, { type: "deny" });
  expect((await s.resume({ yes: false })).waiting).toMatchObject([{ tool: "execute_command" }]);
  expect((await s.run({ id: "other", yes: false })).waiting).toMatchObject([{ tool: "write_to_file" }]);
});

it("does not offer that for an edit that a hook asks about", async () => {
  const ask = JSON.stringify({ hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "ask" } });
  const hooks = { PreToolUse: [{ matcher: "Write", hooks: [{ type: "command", command: `echo '${ask}'` }] }] };
  const s = await scene(perTurn(write("one", "1"), finish()), { settings: { hooks } });
  await expect(decide(s, (await s.run()).waiting[0], ALWAYS)).rejects.toThrow("approve it once");
});

it("settles the edits that other subtasks are waiting with", async () => {
  const child = (name) => perTurn(write(name, "x"), finish());
  const s = await scene(
    byMark({ ONE: child("one"), TWO: child("two"), ROOT: perTurn(fanOut("ONE", "TWO"), finish()) }),
  );
  const run = await s.start({ yes: false, onAsk: "wait" });
  await until(() => s.sawEvent("call.asked", "t.1") && s.sawEvent("call.asked", "t.2"));
  await decide(s, (await s.runtime.show("t")).waiting[0], ALWAYS);
  expect([(await run.result).status, s.has("one"), s.has("two")]).toEqual(["completed", true, true]);
});
