import { join } from "node:path";
import { byMark, finish, perTurn, use } from "@troupe/testkit";
import { expect, it } from "vitest";
import { choose, editorOf } from "./editor.ts";
import { JSON_OUTPUT, stage } from "./harness.ts";

const write = (content) => use("write_to_file", { path: "a.txt", content });
const script = byMark({
  ONE: perTurn(write("first\n"), finish("Tried."), write("second\n"), finish(), write("third\n")),
  ROOT: perTurn(use("new_task", { mode: "code", message: "ONE" })),
});
const told = (s) => s.model.requests.flatMap(({ results }) => results).join();

/** An editor whose person makes these choices in turn. `cancel` cancels the prompt. */
async function reviewing(choices, fill?) {
  const s = await stage(script, { "pkg/a.txt": "old\n" });
  const permit = () => {
    const choice = choices.shift();
    if (choice !== "cancel") return choose(choice)();
    void editor.cancel();
    return { outcome: { outcome: "cancelled" } };
  };
  const editor = await editorOf(s, { args: ["--yes", "--review"], permit, fill });
  await editor.open("session/new", { cwd: join(s.workspace, "pkg") });
  return { s, editor };
}

it("keeps a review open through a cancel or an unknown choice, and takes the next prompt for the reason", async () => {
  const { s, editor } = await reviewing(["cancel", "nonsense", "sendBack", "accept"]);
  expect([await editor.prompt("ROOT"), await editor.prompt("go on")]).toEqual(["cancelled", "cancelled"]);
  const [{ toolCall, options }] = editor.permissions;
  expect(options.map(({ name }) => name)).toEqual(["Accept", "Send back", "Discard"]);
  expect(toolCall.content).toMatchObject([
    { content: { text: "Tried." } },
    { content: { text: "No check was run" } },
    { type: "diff", path: join(s.workspace, "pkg/a.txt"), oldText: "old\n", newText: "first\n" },
  ]);

  expect(await editor.prompt("go on")).toBe("end_turn");
  expect(editor.text()).toMatch(/What should \S+\.1 change\?/);
  await expect(editor.prompt(" ")).rejects.toThrow();
  expect(await editor.prompt("Say second.")).toBe("end_turn");
  expect([told(s), s.read("pkg/a.txt")]).toEqual([expect.stringContaining("Say second."), "second\n"]);
  expect(editor.calls().filter(({ toolCallId }) => toolCallId.includes("/review-"))).toMatchObject([
    { title: "[1] Sent back", status: "failed" },
    { title: "[1] Accepted", status: "completed" },
  ]);
});

it("asks for the reason in a form, where an empty one discards nothing", async () => {
  const answers = ["Say second.", " "];
  const fill = () => ({ action: "accept", content: { answer: answers.shift() } });
  const { s, editor } = await reviewing(["sendBack", "sendBack", "discard"], fill);
  expect([await editor.prompt("ROOT"), await editor.prompt("Say third.")]).toEqual(["end_turn", "end_turn"]);
  expect(told(s)).toMatch(/Say second\..*Say third\./s);
  const { json } = await s.troupe("show", editor.sessionId, ...JSON_OUTPUT);
  expect([json.children[0].status, s.read("pkg/a.txt")]).toEqual(["cancelled", "old\n"]);

  const [shown, exported] = await Promise.all([
    s.troupe("show", `${editor.sessionId}.1`),
    s.troupe("export", editor.sessionId, "--format", "markdown"),
  ]);
  expect(shown.stdout).toMatch(/Up for review\n +Tried\.\n.*\n +· a\.txt\n↩ sent back: Say second\./);
  expect(exported.stdout).toMatch(/\*\*Up for review\*\* a\.txt.*\*\*Sent back\*\*.*Say second\..*\*\*Discarded\*\*/s);
  expect(shown.stdout + exported.stdout).not.toContain("Deal with that");
});
