import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { byMark, cleanEnv, finish, inOrder, perTurn, scratchDir, until, use } from "@troupe/testkit";
import { expect, test } from "vitest";
import { BIN, JSON_OUTPUT, offered, stage } from "./harness.ts";

const shell = (command: string) => use("execute_command", { command });
const write = (path: string) => use("write_to_file", { path, content: "new\n" });
const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==",
  "base64",
);

test("text puts the result on stdout and plain progress on stderr, and leaves an open stdin alone", async () => {
  const script = inOrder(
    { error: { status: 503, message: "try later", headers: { "retry-after-ms": "1" } } },
    { reasoning: "Look first.", text: "On \x1b[31mit\x07.", ...shell("printf '\\033[2Jhello\\n'") },
    use("edit", { file_path: "a.txt", old_string: "old", new_string: "new" }),
    finish("All \x1b]0;title\x07done."),
  );
  const { troupe } = await stage(script, { "a.txt": "old\n" });
  const { code, stdout, stderr } = await troupe("mend a.txt", "--yes");
  expect([code, stdout]).toEqual([0, "All done.\n"]);
  expect(stderr).toMatch(/retrying in .*try later\nLook first\.\nOn it\.\n✓ run printf/);
  expect(stderr).toMatch(/^ {2}hello$/m);
  expect(stderr).toMatch(/✓ edit a\.txt · \+1 -1\n.*\n {2}-old\n {2}\+new\n/);
  expect(stderr).toMatch(
    /✓ completed · [\d.]+s · 4 requests · .* out · cost unknown\n\nReview: +troupe diff \w+\nUndo: /,
  );
  expect(stderr.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
});

test("stream-json is the journal's events in order, then the result; the prompt may come from stdin", async () => {
  const { start, model } = await stage(() => ({ text: "Hm.", ...finish("x".repeat(300_000)), deltaSize: 50_000 }), {
    "a.png": PNG,
  });
  const args = ["-p", "-", "--image", "a.png", "--image", "a.png", "--output-format", "stream-json"];
  const { stdout } = await start(args, { stdin: "from a pipe\n" }).exited;
  const events = stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  const numbers = events.flatMap(({ seq }) => seq ?? []);
  expect(numbers).toEqual(numbers.map((_, index) => index + 1));
  expect(events).toContainEqual(expect.objectContaining({ type: "text.delta", text: "Hm." }));
  expect(events.at(-1)).toMatchObject({ type: "result", status: "completed", result: "x".repeat(300_000) });
  expect(model.requests[0]?.prompt).toContain("from a pipe");
  expect(model.requests[0]?.messages[0]?.images).toHaveLength(2);
});

test("--stdin attaches the input as plain text, and the prompt is not in Troupe's command line", async () => {
  const script = inOrder(shell("pgrep -f '[r]estart-this-server' || echo no match"), finish());
  const { start, model } = await stage(script, { "a.txt": "not asked for" });
  const args = ["run", "restart-this-server", "--stdin", "--yes"];
  const { code, stderr } = await start(args, { stdin: "+ see @/a.txt\n```\n" }).exited;
  expect(code).toBe(0);
  expect(stderr).toMatch(/^ {2}no match$/m);
  expect(stderr).not.toContain("stdin");
  expect(model.requests[0]?.prompt).toContain("restart-this-server\n\nStandard input:\n````\n+ see @/a.txt\n```\n````");
  expect(JSON.stringify(model.requests[0]?.messages)).not.toContain("not asked for");
});

test.each([
  ["a pipe with data", "echo left | { %; cat; }", "left\n", 1],
  ["a file", "{ %; cat; } < a.txt", "left\n", 1],
  ["a closed, empty pipe", ": | %", "", 0],
  ["/dev/null", "% < /dev/null", "", 0],
])("without --stdin, %s loses no byte, and only data gets a warning", async (_, line, left, warnings) => {
  const cwd = scratchDir({ "a.txt": "left\n" });
  // With no prompt, the command ends as soon as it has looked at stdin.
  const script = line.replace("%", '"$0" "$1" run');
  const child = spawn("sh", ["-c", script, process.execPath, BIN], { cwd, env: cleanEnv(cwd) });
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr)]);
  expect([stdout, stderr.split("Add --stdin").length - 1]).toEqual([left, warnings]);
});

test("input that arrives while the task runs gets the warning at the end", async () => {
  const { start, model, workspace } = await stage(inOrder(shell("until [ -f go ]; do sleep 0.02; done"), finish()));
  const { child, exited } = start(["run", "look", "--yes"]);
  await until(() => model.requests.length > 0);
  child.stdin.end("late\n", () => writeFileSync(join(workspace, "go"), ""));
  expect(await exited).toMatchObject({ code: 0, stderr: expect.stringContaining("Add --stdin") });
});

test("commands that read stdin, page, stay silent or leave a child behind all return", async () => {
  const commands = ["cat; read v; echo end", "git -c core.pager='sleep 600' log", "grep zzz a", "sleep 600 & echo up"];
  const { troupe, model } = await stage(perTurn(...commands.map(shell)), { a: "a\n" });
  expect((await troupe("run", "go", "--allow", "command", "--yes")).code).toBe(0);
  const expected = [/end/, /Start/, /\b1\b/, /up/].map((pattern) => expect.stringMatching(pattern));
  expect(model.requests.flatMap(({ results }) => results)).toEqual(expected);
});

test("a child's write blocks with exit 3 and names the wait; the offered commands take it on", async () => {
  const delegate = use("new_task", { mode: "code", message: "CHILD" });
  const { troupe, has } = await stage(byMark({ CHILD: perTurn(write("b.txt")), ROOT: perTurn(delegate) }));
  const { code, stderr } = await troupe("run", "ROOT", "--id", "t", "--deny-command", "rm");
  expect([code, has("b.txt")]).toEqual([3, false]);
  expect(stderr).toMatch(/^\[1\] \? write b\.txt$/m);
  expect(offered(stderr, "Then go on")).toEqual(["resume", "t", "--deny-command", "rm"]);
  const { json } = await troupe("show", "t", ...JSON_OUTPUT);
  expect(json.waiting).toMatchObject([{ taskId: "t.1", reason: "approval", tool: "write_to_file" }]);

  expect((await troupe(...offered(stderr, "  approve"))).code).toBe(0);
  const resumed = await troupe(...offered(stderr, "Then go on"));
  expect([resumed.code, has("b.txt")]).toEqual([0, true]);
  expect(resumed.stderr).toMatch(/^\[1\] ✓ write b\.txt/m);
});

test("a spent budget is exit 4, and the offered command has a larger one", async () => {
  const { troupe } = await stage(perTurn(use("list_files", { path: "." })));
  const { code, stderr } = await troupe("run", "go", "--id", "t", "--max-requests", "1");
  expect([code, ...offered(stderr, "larger budget")]).toEqual([4, "resume", "t", "--max-requests", "2"]);
  expect((await troupe(...offered(stderr, "larger budget"))).code).toBe(0);
});

test("a refusal is exit 1, in the provider's words", async () => {
  const { troupe } = await stage(() => ({ error: { status: 401, message: "key revoked" } }));
  const { code, stdout, stderr } = await troupe("run", "go");
  expect([code, stdout]).toEqual([1, ""]);
  expect(stderr).toMatch(/✗ failed.*key revoked/s);
});

test.each([
  ["SIGINT", 130],
  ["SIGTERM", 143],
] as const)("%s stops the running command and exits %i with a result", async (signal, exitCode) => {
  const { start, has, read } = await stage(perTurn(shell("echo $$ > pid; exec sleep 600")));
  const { child, exited } = start(["run", "go", "--yes", ...JSON_OUTPUT]);
  const pid = await until(() => has("pid") && Number(read("pid")));
  child.kill(signal);
  const { code, json } = await exited;
  expect([code, json.status]).toEqual([exitCode, "interrupted"]);
  expect(() => process.kill(pid, 0)).toThrow();
});

test("a reader that leaves does not stop the task", async () => {
  const { start, read } = await stage(perTurn(write("b.txt")));
  const { child, exited } = start(["run", "go", "--yes", "--output-format", "stream-json"]);
  child.stdout.destroy();
  const { code, stderr } = await exited;
  expect([code, stderr, read("b.txt")]).toEqual([0, "", "new\n"]);
});
