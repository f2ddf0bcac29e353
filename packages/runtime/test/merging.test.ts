import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { byMark, finish, perTurn, until } from "@troupe/testkit";
import { expect, it } from "vitest";
import { fanOut, GIT, read, scene, shell, subtask, when, write } from "./scene.ts";

const LINES = Array.from({ length: 20 }, (_, n) => `line ${n}\n`).join("");

/** Two children, of which TWO first completes only when ONE has landed. */
async function race({ one, two, later = [], ...options }) {
  const second = when(() => s.sawEvent("task.ended", "t.1"), finish());
  const s = await scene(
    byMark({ ONE: perTurn(one), TWO: perTurn(two, second, ...later), ROOT: perTurn(fanOut("ONE", "TWO")) }),
    options,
  );
  const summary = await s.run();
  return { ...s, statuses: summary.children.map(({ status }) => status) };
}

it("merges edits to different parts of one file, and keeps what the user typed meanwhile", async () => {
  const typing = () => {
    s.write("f.txt", LINES.replace("line 10", "user"));
    return write("f.txt", LINES.replace("line 1\n", "one\n"));
  };
  const script = byMark({
    ONE: perTurn(typing),
    TWO: perTurn(when(() => s.of("ONE").length > 0, write("f.txt", LINES.replace("line 18", "two")))),
    ROOT: perTurn(fanOut("ONE", "TWO")),
  });
  const s = await scene(script, { files: { "f.txt": LINES } });
  await s.run();
  expect(s.read("f.txt")).toBe(LINES.replace("line 1\n", "one\n").replace("line 10", "user").replace("line 18", "two"));
  expect(s.results(0)[1]).toMatch(/t\.2[\s\S]*f\.txt/);
});

it("gives a conflict to the later child, and lands its resolution", async () => {
  const s = await race({
    one: write("a.txt", "one\n"),
    two: write("a.txt", "two\n"),
    later: [read("a.txt"), write("a.txt", "both\n")],
  });
  expect(s.results(1, "TWO")[0]).toMatch(/conflict[\s\S]*a\.txt/);
  expect(s.results(2, "TWO")[0]).toMatch(/<{7}[\s\S]*one[\s\S]*two[\s\S]*>{7}/);
  expect([s.read("a.txt"), s.statuses]).toEqual(["both\n", ["completed", "completed"]]);
});

it("says to regenerate a lockfile that conflicts, from the parent's version", async () => {
  const s = await race({
    files: { "web/yarn.lock": "base\n" },
    one: write("web/yarn.lock", "one\n"),
    two: write("web/yarn.lock", "two\n"),
    later: [
      ({ results }) => shell(`cp ${/\S+\/parent/.exec(results[0])[0]}/web/yarn.lock web/ && echo new >> web/yarn.lock`),
    ],
  });
  expect(s.results(1, "TWO")[0]).toMatch(/regenerate it .*\n- web\/yarn\.lock/);
  expect(s.results(1, "TWO")[0]).not.toContain("Keep what both sides meant");
  expect(s.read("web/yarn.lock")).toBe("one\nnew\n");
});

it("fails a child that leaves markers for two rounds, and lets none reach the parent", async () => {
  const s = await race({ one: write("a.txt", "one\n"), two: write("a.txt", "two\n") });
  expect(s.results(2, "TWO")[0]).toContain("markers are left");
  expect([s.read("a.txt"), s.statuses, s.of("TWO").length]).toEqual(["one\n", ["completed", "failed"], 4]);
  expect(s.results(0)[1]).toMatch(/not merged[\s\S]*a\.txt/);
  const last = s.events.findLast(({ type, taskId }) => type === "call.settled" && taskId === "t.2");
  expect(last.outcome.status).toBe("error");
});

it.each([
  ["binary", "printf 'one\\0' > a.txt", "printf 'two\\0' > a.txt"],
  ["modify/delete", "rm a.txt", "printf 'two\\0' > a.txt"],
])("names a %s conflict with both versions, so that completing again is a decision", async (kind, one, two) => {
  const choose = ({ results }) => shell(`cp ${/ and (\S+\/yours)/.exec(results[0])[1]}/a.txt a.txt`);
  const s = await race({ one: shell(one), two: shell(two), later: [choose] });
  expect(s.results(1, "TWO")[0]).toContain(`a.txt (${kind})`);
  expect(s.read("a.txt")).toBe("two\0");
});

it("merges what a file tool wrote and what a command built, even if git ignores them", async () => {
  const s = await race({
    one: write("out/kept.txt", "K"),
    two: shell("mkdir out; touch out/built.txt"),
    files: { ".gitignore": "out/\n" },
  });
  expect([s.read("out/kept.txt"), s.has("out/built.txt")]).toEqual(["K", true]);
});

it("verifies the merged result before it lands, and sends a failure back to the child", async () => {
  const verify = "if [ -e 1.txt ] && [ -e 2.txt ]; then echo CLASH; exit 1; fi";
  const mend = () => {
    expect(s.has("2.txt")).toBe(false);
    return shell("mv 2.txt 3.txt");
  };
  const second = when(() => s.sawEvent("task.ended", "t.1"), finish());
  const script = byMark({
    ONE: perTurn(write("1.txt", "1")),
    TWO: perTurn(write("2.txt", "2"), second, mend),
    ROOT: perTurn(fanOut("ONE", "TWO")),
  });
  const s = await scene(script, { settings: { verify } });
  await s.run();
  expect(s.results(1, "TWO")[0]).toMatch(/code 1:\nCLASH/);
  expect(["1.txt", "2.txt", "3.txt"].map(s.has)).toEqual([true, false, true]);
});

it("verifies again after an interruption, and lands once", async () => {
  const verify = 'if [ ! -e "$HOME/seen" ]; then touch "$HOME/seen"; sleep 600; fi';
  const s = await scene(
    byMark({ ONE: perTurn(shell("echo x >> a.txt")), TWO: finish(), ROOT: perTurn(fanOut("ONE", "TWO")) }),
    { settings: { verify } },
  );
  const run = await s.start();
  await until(() => existsSync(join(s.env.HOME, "seen")));
  run.interrupt();
  expect([(await run.result).status, s.read("a.txt")]).toEqual(["interrupted", "AAA\n"]);
  expect([(await s.resume()).status, s.read("a.txt")]).toEqual(["completed", "AAA\nx\n"]);
});

it("runs setup before a copy's first command, and again where a merge changes a lockfile", async () => {
  const s = await race({
    one: write("package-lock.json", "{}"),
    two: shell("touch c.txt"),
    settings: { setup: 'basename "$PWD" >> "$HOME/setups"' },
  });
  const folders = readFileSync(join(s.env.HOME, "setups"), "utf8").trim().split("\n");
  expect(folders.sort()).toEqual(["t.2", s.workspace.split("/").at(-1)]);
});

it.each([
  ["refs/stash", `${GIT} stash`, "git stash pop"],
  ["refs/heads/side", `git switch -c side && ${GIT} commit -am work && git switch -`, "git merge side"],
])("does not let work that is only in %s go with the copy", async (ref, putAside, bringBack) => {
  const s = await race({
    one: write("a.txt", "one\n"),
    two: shell(`echo two > b.txt && ${putAside}`),
    later: [shell(bringBack)],
  });
  expect(s.results(1, "TWO")[0]).toContain(`\n- ${ref}: `);
  expect([s.read("b.txt"), s.statuses]).toEqual(["two\n", ["completed", "completed"]]);
});

const HUGE = "dd if=/dev/null of=huge bs=1048576 seek=2048";

it("goes on with a warning when a command makes the folder too large for a checkpoint", async () => {
  const s = await scene(perTurn(shell(HUGE), write("a.txt", "new\n")));
  expect([(await s.run()).status, s.read("a.txt")]).toEqual(["completed", "new\n"]);
  expect(JSON.stringify(s.events.find(({ type }) => type === "warning"))).toMatch(/huge.*no checkpoint/);
});

it("gives a copy that is too large to merge back to its child", async () => {
  const s = await race({
    one: write("a.txt", "one\n"),
    two: shell(`echo two > b.txt; ${HUGE}`),
    later: [shell("rm huge")],
  });
  expect(s.results(1, "TWO")[0]).toMatch(/not merged.*huge is the largest/);
  expect([s.read("b.txt"), s.statuses]).toEqual(["two\n", ["completed", "completed"]]);
});

it("keeps the copy of a failed child if no snapshot can hold its work", async () => {
  const s = await race({ one: write("a.txt", "one\n"), two: shell(`echo two > b.txt; ${HUGE}`) });
  expect(s.statuses).toEqual(["completed", "failed"]);
  const [copy] = await s.runtime.gc({ taskIds: ["t"], force: true });
  expect([copy.outcome, readFileSync(join(copy.name, "b.txt"), "utf8")]).toEqual(["kept", "two\n"]);
});

it("continues such a child in the copy that it left", async () => {
  const s = await scene(
    byMark({
      ONE: perTurn(write("a.txt", "one\n")),
      TWO: perTurn(shell(`echo two > b.txt; ${HUGE}`), finish(), finish(), finish(), shell("rm huge")),
      ROOT: perTurn(fanOut("ONE", "TWO"), { calls: [subtask("Go on.", { task_id: "t.2" })] }),
    }),
  );
  await s.run();
  expect([s.read("a.txt"), s.read("b.txt")]).toEqual(["one\n", "two\n"]);
});
