import { execFileSync, spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { expect, test, vi } from "vitest";
import { Excerpt, runCommand } from "../src/index.ts";
import { folderWith } from "./folder.ts";

const env = { PATH: process.env.PATH };
const run = (command, options = {}) => runCommand(command, { cwd: folderWith({ "a.txt": "AAA" }), env, ...options });
const until = (condition) => vi.waitUntil(condition, { timeout: 30_000, interval: 10 });
const pidIn = (cwd) => until(() => existsSync(join(cwd, "pid")) && Number(readFileSync(join(cwd, "pid"), "utf8")));

function isRunning(pid) {
  if (process.platform === "linux") {
    try {
      return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
    } catch {
      return false;
    }
  }
  return execFileSync("ps", ["-Ao", "pid="], { encoding: "utf8" }).split(/\s+/).includes(String(pid));
}

test.each([
  ["reads stdin", "cat; read v; echo end", 0, "end\n"],
  ["is silent and fails", "grep zzz a.txt", 1, ""],
  ["writes to both streams", "echo 1; echo 2 >&2; echo 3 > /dev/stderr; printf 4; exit 7", 7, "1\n2\n3\n4"],
  ["leaves a child on the pipe", "sleep 600 & echo up", 0, "up\n"],
  ["draws in colour", String.raw`printf '10%%\r\033[32m100%%\033[0m\r\n'`, 0, "100%\n"],
  ["ends on a NUL", String.raw`printf 'a\0'`, 0, "a␀"],
  ["separates names with NULs", String.raw`printf 'a\0b\0'`, 0, "a␀b␀"],
  ["prints Latin-1", String.raw`printf 'caf\351 au lait\n'`, 0, "caf\ufffd au lait\n"],
  ["ends in the middle of a character", String.raw`printf 'a\347\212'`, 0, "a"],
  ["looks for a process by a word of its own", `exec pgrep -f only-in-this-command-${process.pid}`, 1, ""],
  ["looks for the variable that it came in", "printenv TROUPE_COMMAND", 1, ""],
  ["kills its own group", "kill -KILL 0", 137, ""],
])("a command that %s returns", async (_, command, exit, output) => {
  expect(await run(command)).toEqual({ exit, output });
});

test("a pager is never started", async () => {
  expect((await run("git -c core.pager='sleep 600' var GIT_PAGER")).output).toBe("cat\n");
});

test("git never waits for an editor, and takes the message that it proposes", async () => {
  const script = `git init -q -b main . && git config user.name t && git config user.email t@example.com
    git add . && git commit -qm base && git checkout -qb topic && echo topic > a.txt && git commit -qam topic
    git checkout -q main && echo main > a.txt && git commit -qam main
    { git rebase -i main topic; echo both > a.txt; git add .; git rebase --continue; git commit --allow-empty; } &> /dev/null
    git log --format=%s`;
  const editors = { EDITOR: "false", GIT_EDITOR: "false", GIT_SEQUENCE_EDITOR: "false" };
  expect((await run(script, { env: { ...env, ...editors } })).output).toBe("topic\nmain\nbase\n");
});

test.each(["head -c 3000 /dev/zero", "seq 1 3000 | gzip -n", "head -c 3000 /bin/sh"])(
  "the output of %s is left out, and the text around it stays",
  async (command) => {
    const { output } = await run(`echo before; ${command}; echo; echo after`);
    expect(output).toMatch(/^before\n\[binary output left out.*\nafter\n$/s);
    expect(output).not.toMatch(/[\0\ufffd]/);
    expect(output.length).toBeLessThan(500);
  },
);

test("an excerpt is cut between characters, and counts what it leaves out", () => {
  const bytes = Buffer.from("aé状😀".repeat(10));
  for (let size = 8; size < 40; size++) {
    const excerpt = new Excerpt(size);
    for (const byte of bytes) excerpt.add(Buffer.of(byte));
    const [head, gap, tail] = excerpt.text().split("\n");
    const [omitted, from] = gap.match(/\d+/g).map(Number);
    expect(head + tail).not.toContain("\ufffd");
    expect(head + bytes.toString("utf8", from, from + omitted) + tail).toBe(bytes.toString());
  }
});

test("long output keeps its start and its end", async () => {
  const { output } = await run("seq 1 300000; echo LAST", { maxOutputBytes: 1000 });
  expect(output).toMatch(/^1\n2\n.*truncated.*300000\nLAST\n$/s);
  expect(output.length).toBeLessThan(1100);
});

test("the time limit stops a command", async () => {
  expect((await run("sleep 600", { timeoutMs: 50 })).exit).toBe("timeout");
});

test("stopping waits until even a child that ignores SIGTERM is gone", async () => {
  const cwd = folderWith();
  const abort = new AbortController();
  const result = runCommand(`sh -c 'trap "" TERM; echo $$ > pid; sleep 600' & wait`, {
    cwd,
    env,
    signal: abort.signal,
  });
  const pid = await pidIn(cwd);
  abort.abort();
  expect((await result).exit).toBe("aborted");
  expect(isRunning(pid)).toBe(false);
});

test("a folder that is missing is an error", async () => {
  await expect(run("true", { cwd: join(folderWith(), "none") })).rejects.toThrow(/ENOENT/);
});

// With job control each job has a process group of its own. Only Linux shows which session that belongs to.
const SLEEPERS = ["echo $$ > pid; sleep 600"];
if (process.platform === "linux") {
  const daemon = "sh -c 'echo $$ > pid; exec sleep 600' > /dev/null 2>&1 &); sleep 600";
  SLEEPERS.push("set -m; sleep 600 & echo $! > pid; wait", `(setsid ${daemon}`, `(setsid env -i ${daemon}`);
}

test.each(SLEEPERS)("stopping ends %s", async (command) => {
  const cwd = folderWith();
  const abort = new AbortController();
  const result = runCommand(command, { cwd, env, signal: abort.signal });
  const pid = await pidIn(cwd);
  abort.abort();
  await result;
  expect(isRunning(pid)).toBe(false);
});

test.each(SLEEPERS)("%s dies with the process that started it", async (command) => {
  const cwd = folderWith();
  const contents = `import { runCommand } from "../src/shell/run.ts";
    runCommand(${JSON.stringify(command)}, { cwd: ".", env: process.env });`;
  const resolveDir = fileURLToPath(new URL(".", import.meta.url));
  buildSync({ stdin: { contents, resolveDir }, bundle: true, platform: "node", outfile: join(cwd, "owner.cjs") });
  const owner = spawn(process.execPath, ["owner.cjs"], { cwd, env, stdio: "ignore" });
  const pid = await pidIn(cwd);
  expect(isRunning(pid)).toBe(true);
  owner.kill("SIGKILL");
  await until(() => !isRunning(pid));
});
