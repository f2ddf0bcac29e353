import { byMark, call, finish, perTurn, until, use } from "@troupe/testkit";
import { expect, test } from "vitest";
import { JSON_OUTPUT, offered, stage } from "./harness.ts";

const write = (path: string, content: string) => use("write_to_file", { path, content });
const subtask = (message: string) => call("new_task", { mode: "code", message });

test("diff, checkpoints, fork and gc, in text and as JSON", async () => {
  const script = perTurn(use("execute_command", { command: "printf 'caf\\351\\n' > a.txt" }), write("b.txt", "b\n"));
  const { troupe, has } = await stage(script);
  await troupe("run", "go", "--id", "t", "--yes");
  const [stat, patch, list, nowhere] = await Promise.all([
    troupe("diff", "--last", "--stat"),
    troupe("diff", "t", "--at", "1", ...JSON_OUTPUT),
    troupe("checkpoints", "t"),
    troupe("fork", "t"),
  ]);
  expect(stat.stdout).toBe("added  a.txt  +1 -0\nadded  b.txt  +1 -0\n2 files +2 -0\n");
  expect(Buffer.from(patch.json.patch, patch.json.encoding).toString("latin1")).toMatch(/\+café\n$/);
  expect(list.stdout).toMatch(/^0 .* before the task\n1 .* printf .*\n2 .* 1 file \+1 -0 +write_to_file b\.txt\n/m);
  expect(nowhere).toMatchObject({ code: 2, stderr: expect.stringMatching(/^Say where to fork.*\n$/) });

  const fork = await troupe("fork", "t", "--at", "1", "--id", "f");
  expect([fork.code, has("a.txt"), has("b.txt")]).toEqual([3, true, false]);
  expect(fork.stderr).toMatch(/^● f · continuing\n↶ .*troupe restore f\n\? write b\.txt/);
  expect((await troupe("gc", "--older-than", "0d", "--dry-run")).stdout).toMatch(/^would remove +task +f .*\n.* t /);
});

test("a failed child's work is offered, and a restore that meets a conflict is exit 1 with a way on", async () => {
  const afterOne = () => until(() => s.read("a.txt") === "one\n").then(() => finish());
  const script = byMark({
    ONE: perTurn(write("a.txt", "one\n")),
    TWO: perTurn(write("a.txt", "two\n"), afterOne),
    ROOT: perTurn({ calls: [subtask("ONE"), subtask("TWO")] }),
  });
  const s = await stage(script, { "a.txt": "old\n" });
  const { stderr } = await s.troupe("run", "ROOT", "--id", "t", "--yes");
  expect(stderr).toMatch(/^\[1\] ⇡ merged into t$.*^\[2\] ↩ conflict in a\.txt.*The work of t\.2 was not merged/ms);

  const careful = await s.troupe(...offered(stderr, "take it"));
  expect([careful.code, s.read("a.txt")]).toEqual([1, "one\n"]);
  expect(careful.stderr).toMatch(/^ {2}a\.txt$/m);
  const forced = await s.troupe(...offered(careful.stderr, "Overwrite"));
  expect([forced.code, s.read("a.txt")]).toEqual([0, "two\n"]);
  await s.troupe(...offered(forced.stderr, "Undo"));
  expect(s.read("a.txt")).toBe("one\n");
});

test("restore and fork name what changed during a command, and one such file can be had back", async () => {
  const { troupe, has } = await stage(perTurn(use("execute_command", { command: "touch a.txt b.txt" })));
  await troupe("run", "go", "--id", "t", "--yes");
  const { stderr } = await troupe("restore", "t");
  expect(stderr).toMatch(/while a command ran.*\n {2}a\.txt\n {2}b\.txt\n/);
  await troupe(...offered(stderr, "Get one back").with(-1, "./b.txt"));
  expect([has("a.txt"), has("b.txt")]).toEqual([false, true]);

  const fork = await troupe("fork", "t", "--at", "0", "--id", "f");
  expect([fork.stderr, has("b.txt")]).toEqual([expect.stringMatching(/taken back: b\.txt.*restore f --file/s), false]);
  await troupe("restore", "f", "--file", "b.txt");
  expect(has("b.txt")).toBe(true);
});
