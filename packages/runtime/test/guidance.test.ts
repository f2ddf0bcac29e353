// What a model is told, so that it finishes its task.
import { byMark, finish, inOrder, perTurn, use } from "@troupe/testkit";
import { describe, expect, it } from "vitest";
import { read, scene, shell, subtask, together, write } from "./scene.ts";

const edit = (old_string, new_string) => use("edit", { file_path: "a.txt", old_string, new_string });
const todos = (list) => use("update_todo_list", { todos: list });

describe("a command after an edit of the same reply", () => {
  it.each([
    ["found nothing", edit("absent", "x")],
    ["was invalid", use("write_to_file", { path: "a.txt" })],
  ])("does not run if the edit %s, and is told why", async (_, failing) => {
    const reply = together(shell("touch before"), failing, shell("touch after"), write("c.txt", "C"), read("b.txt"));
    const s = await scene(perTurn(reply, shell("touch next")));
    await s.run();
    expect(["before", "after", "c.txt", "next"].filter(s.has)).toEqual(["before", "c.txt", "next"]);
    expect(s.results(0)[2]).toMatch(`Not run, because ${failing.calls[0].name} failed`);
    expect(s.results(0)[4]).toContain("BBB");
  });

  it("runs if only a read or another command failed", async () => {
    const s = await scene(perTurn(together(read("none"), edit("AAA", "Z"), shell("false"), shell("cat a.txt"))));
    await s.run();
    expect(s.results(0)[3]).toContain("Z");
  });
});

describe("completing with open todos", () => {
  it("gets one reminder, which a resume remembers, and another only for a later list", async () => {
    const first = [todos("[x] look\n[-] mend\n[ ] test"), finish("Early."), todos("[ ] test"), finish("Enough.")];
    const s = await scene(inOrder(...first, finish("Hello."), todos("[ ] more"), finish("Early."), finish("Late.")));
    expect((await s.run({ maxRequests: 2 })).status).toBe("over_budget");
    expect((await s.resume({ maxRequests: 99 })).result).toBe("Enough.");
    expect(s.results(1)[0]).toMatch(/open items:\n- mend\n- test\n/);
    expect((await s.resume({ message: "Hello?" })).result).toBe("Hello.");
    expect((await s.resume({ message: "Do more." })).result).toBe("Late.");
  });

  it("holds for a list that a child was given, and not for giving up or a list that is done in the same reply", async () => {
    const s = await scene(
      byMark({
        CHILD: perTurn(finish("Early."), finish("Late.")),
        QUITTER: perTurn(use("attempt_completion", { result: "Cannot.", success: false })),
        ROOT: perTurn(
          together(todos("[ ] ask"), { calls: ["CHILD", "QUITTER"].map((name) => subtask(name, { todos: "[ ] do" })) }),
          together(finish("Done."), todos("[x] ask")),
        ),
      }),
    );
    const { result, children } = await s.run();
    expect([result, children[0].result, children[1].error]).toEqual(["Done.", "Late.", "Cannot."]);
  });
});

it("offers a model with a small window only the tools that do a job, unless its mode must hand work on", async () => {
  const s = await scene(() => finish("Done."));
  await s.run({ contextWindow: 8192 });
  await s.run({ id: "plan", mode: "orchestrator", contextWindow: 8192 });
  const [lean, whole] = s.model.requests;
  expect(lean.tools.map(({ name }) => name)).toEqual([
    ...["read_file", "list_files", "search_files", "edit", "write_to_file"],
    ...["execute_command", "read_command_output", "ask_followup_question", "attempt_completion"],
  ]);
  expect(lean.system).not.toMatch(/new_task|switch_mode|todo/);
  expect(whole.tools.map(({ name }) => name)).toContain("new_task");
});
