import { expect, it } from "vitest";
import { diffBody, linesOfFile, proposalOf } from "../src/index.ts";

const shown = (name, args, diff?) => proposalOf({ id: "c", name, args }, { diff });

it.each([
  ["execute_command", { command: "out", cwd: "out", timeout: null }, "out", ['cwd: "out"']],
  ["execute_command", { command: "ls\r\x1b[2K" }, "ls\\u{d}\\u{1b}[2K", []],
  ["write_to_file", { path: "/elsewhere", content: "x" }, "/elsewhere", ['content: "x"']],
  ["mcp--db--query", { sql: "drop", on: { prod: true } }, '{"sql":"drop","on":{"prod":true}}', []],
])("shows every argument of %s", (name, args, subject, details) => {
  expect(shown(name, args)).toMatchObject({ subject, details, files: [] });
});

it("names every file, with what happens to it and what the diff leaves out", () => {
  const diff = [
    ...["--- a/logo.png", "+++ /dev/null", "Binary files differ"],
    ...["--- /dev/null", "+++ b/long", "@@ -0,0 +1,9 @@", "+one", "[the diff is cut here]"],
    ...["--- a//etc/hosts", "+++ b//etc/hosts", "@@ -1,1 +1,1 @@", "-a", "+b", "\\ No newline at end of file", ""],
  ];
  const { files } = shown("apply_patch", {}, diff.join("\n"));
  expect(files.map((file) => [file.action, file.path, linesOfFile(file).at(-1)])).toEqual([
    ["delete", "logo.png", "Binary files differ"],
    ["create", "long", "[the diff is cut here]"],
    ["change", "/etc/hosts", "+b"],
  ]);
});

it("hides no line that looks like a file's header", () => {
  const hunks = ["@@ -1,1 +1,1 @@", "--- a/x", "+++ b/x", "@@ -9,1 +9,1 @@", "-a", "+b"];
  expect(diffBody(["--- a/q.sql", "+++ b/q.sql", ...hunks].join("\n"))).toEqual(hunks);
});
