import { expect, test } from "vitest";
import { rig } from "./rig.ts";

/** The bytes of 你好 in GBK, one character a byte. */
const HELLO = "\xC4\xE3\xBA\xC3";
const bytes = (text: string) => Buffer.from(text, "latin1");
const project = (encoding: string | undefined, files = {}) => rig(files, { policy: { encoding } });
const patch = (...lines: string[]) => ({ patch: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") });

test.each([
  ["edit", { file_path: "f", old_string: "x", new_string: "你好" }],
  ["apply_diff", { path: "f", diff: "<<<<<<< SEARCH\nx\n=======\n你好\n>>>>>>> REPLACE" }],
  ["apply_patch", patch("*** Update File: f", "@@", " 你好", "-x", "+你好")],
  ["write_to_file", { path: "f", content: "你好\n你好\n" }],
])("%s keeps a file in its encoding, or leaves it alone if that is unknown", async (name, args) => {
  const files = { f: bytes(`${HELLO}\nx\n`) };
  const named = project("gbk", files);
  expect((await named.use(name, args)).diff).toContain(" 你好\n-x\n+你好");
  expect(named.read("f")).toBe(`${HELLO}\n${HELLO}\n`);

  const unnamed = project(undefined, files);
  expect([(await unnamed.use(name, args)).status, unnamed.read("f")]).toEqual(["error", `${HELLO}\nx\n`]);

  const utf8 = project("gbk", { f: "你好\nx\n" });
  await utf8.use(name, args);
  expect(bytes(utf8.read("f")).toString()).toBe("你好\n你好\n");
});

test.each([
  ["write_to_file", { path: "f", content: "你好\n" }],
  ["edit", { file_path: "f", old_string: "", new_string: "你好\n" }],
  ["apply_patch", patch("*** Add File: f", "+你好")],
])("%s creates a file in the project's encoding", async (name, args) => {
  const { use, read } = project("gbk");
  await use(name, args);
  expect(read("f")).toBe(`${HELLO}\n`);
});

test.each([
  ["windows-1252", "x caf\xE9", "😀", /has no "😀"/],
  ["shift_jis", "x", "¥", /has no "¥"/],
  ["shift_jis", "x \x87\x90", "y", /alter bytes/],
  ["gbk", "x", "状态", /also valid UTF-8/],
  ["gbk", "x \xD7\xB4\xCC\xAC", "你好", /valid both.*reads: 状态/],
  [undefined, "\x95x", "y", /only ASCII/],
  ["gbk", "x \xFF", "你好", /only ASCII/],
])("an edit that %s would not keep is refused (%#)", async (encoding, before, new_string, text) => {
  const { use, read } = project(encoding, { f: bytes(before) });
  expect((await use("edit", { file_path: "f", old_string: "x", new_string })).text).toMatch(text);
  expect(read("f")).toBe(before);
});

test("a search finds a word in each encoding, once", async () => {
  const files = { g: bytes(`${HELLO} x`), u: "你好 x", w: Buffer.from("\uFEFF你好 x", "utf16le") };
  const { use } = project("gbk", files);
  for (const regex of ["你好", "x"]) {
    expect((await use("search_files", { regex })).text).toBe("g\n1: 你好 x\n\nu\n1: 你好 x\n\nw\n1: 你好 x");
  }
});

test("the model is told of a file whose encoding is unknown", async () => {
  const { use } = project(undefined, { f: bytes(`${HELLO} x`) });
  expect((await use("read_file", { path: "f" })).text).toMatch(/^File: f \(not UTF-8.*"encoding" setting/);
  expect((await use("search_files", { regex: "x" })).text).toMatch(/^f \(not UTF-8\)\n1: \uFFFD+ x$/);
});

test.each(["AGENTS.md", ".roo/rules/style.md"])("%s is written as UTF-8 in any project", async (path) => {
  const { use, read } = rig({}, { policy: { encoding: "gbk", protect: "" } });
  await use("write_to_file", { path, content: "你好" });
  expect(bytes(read(path)).toString()).toBe("你好");
});
