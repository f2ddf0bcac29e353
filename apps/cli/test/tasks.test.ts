import { byMark, call, finish, perTurn, until, use } from "@troupe/testkit";
import { expect, test } from "vitest";
import { JSON_OUTPUT, stage } from "./harness.ts";

const subtask = (message: string) => call("new_task", { mode: "ask", message });

test("list and show tell what ran, and resume --last follows up", async () => {
  const script = byMark({
    KID: finish("kid's answer"),
    ROOT: perTurn({ text: "Splitting.", calls: [subtask("KID one"), subtask("KID two")] }, finish("first")),
  });
  const { troupe, model } = await stage(script);
  await troupe("run", "ROOT job", "--id", "t");
  const [list, show, child] = await Promise.all([troupe("list"), troupe("show", "t"), troupe("show", "t.2")]);
  expect(list.stdout).toMatch(/^t +✓ completed +.* unknown +ROOT job$/m);
  expect(show.stdout).toMatch(/› ROOT job\nSplitting\.\n.*\[2\] ✓ completed: kid's answer/s);
  expect(show.stdout).toMatch(/^├ t\.1 +✓ completed +ask +cost unknown +KID one\n└ t\.2 /m);
  expect(child.stdout).toContain("KID two");
  expect(child.stdout).not.toContain("KID one");

  expect((await troupe("resume", "--last", "one more thing")).stdout).toBe("Done.\n");
  expect(JSON.stringify(model.requests.at(-1)?.messages.at(-1))).toContain("one more thing");
});

test("another process can message, deny and answer a run that waits", async () => {
  const question = use("ask_followup_question", { question: "Which?", follow_up: [{ text: "one" }] });
  const { start, troupe, model, has } = await stage(
    perTurn(use("write_to_file", { path: "b", content: "b" }), question),
  );
  const run = start(["run", "go", "--id", "t", "--on-ask", "wait"]);
  await until(() => run.output.stderr.includes("? write b"));
  await troupe("send", "t", "yes, go ahead");
  await troupe("deny", "t", "--reason", "not that file");
  await until(() => run.output.stderr.includes("Which?"));
  expect(await troupe("approve", "t")).toMatchObject({
    code: 2,
    stderr: "Nothing in t waits for approval. If one did, this came too late.\n",
  });
  await troupe("answer", "t", "the second");

  expect([(await run.exited).code, has("b")]).toEqual([0, false]);
  expect(JSON.stringify(model.requests[1]?.messages.at(-1))).toMatch(/^(?=.*not that file)(?=.*yes, go ahead)/);
  expect(model.requests[2]?.results[0]).toContain("the second");
});

test("cancel interrupts a running tree, and refuses one that has stopped", async () => {
  const { start, troupe, model } = await stage(() => ({ text: "Hm", cut: { after: 1, how: "stall" } }));
  const run = start(["run", "go", "--id", "t", ...JSON_OUTPUT]);
  await until(() => model.requests.length > 0);
  await troupe("cancel", "t");
  const { code, json } = await run.exited;
  expect([code, json.status]).toEqual([130, "interrupted"]);
  expect((await troupe("cancel", "t")).code).toBe(2);
});
