import { chmodSync, lstatSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { seeded } from "@troupe/testkit";
import { stageWrite } from "@troupe/workspace";
import fc from "fast-check";
import { expect, test } from "vitest";
import { TextFile } from "../src/files/text-file.ts";
import { rig } from "./rig.ts";

const BOM = "\xEF\xBB\xBF";
const bytes = (text: string) => Buffer.from(text, "latin1");
const utf16 = (text: string) => Buffer.from(`\uFEFF${text}`, "utf16le");
const replace = (old_string: string, new_string: string, rest = {}) => ({
  file_path: "f",
  old_string,
  new_string,
  ...rest,
});

test.each([
  ["dollar signs", "k=OLD;\n", "OLD", "$$-$&-$'-$1", "k=$$-$&-$'-$1;\n"],
  ["HTML entities", "it's\n", "it's", "it&apos;s", "it&apos;s\n"],
  ["CRLF", "a\r\nb\r\nc\r\n", "b", "x\ny", "a\r\nx\r\ny\r\nc\r\n"],
  ["CRLF in the arguments", "a\nb\n", "a\r\nb", "a\r\nx\r\nb", "a\nx\nb\n"],
  ["mixed line ends", "a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nb\nx\nd", "a\r\nb\nx\r\nd\n"],
  ["CR alone", "a\rb\r", "a\nb", "a\nx\nb", "a\rx\rb\r"],
  ["a BOM", `${BOM}v=1\n`, "v=1", "w=1", `${BOM}w=1\n`],
  ["no final newline", "p\nq", "p", "r", "r\nq"],
  ["blank last lines", "p\nq\n\n", "p", "r", "r\nq\n\n"],
  ["a line added at the end", "p\nq", "q", "q\nr", "p\nq\nr"],
  ["conflict markers", "<<<<<<< a\n1\n=======\n2\n>>>>>>> b\n", "<<<<<<< a\n1\n=======\n2\n>>>>>>> b", "3", "3\n"],
  ["tabs", "t:\n\techo 1\n", "\techo 1", "\techo 2", "t:\n\techo 2\n"],
  ["an unknown encoding", "caf\xE9 \xC4\xA3\xBF\xE9 5\n", "5", "6", "caf\xE9 \xC4\xA3\xBF\xE9 6\n"],
  ["UTF-8 with a stray byte", "\xC3\xA9 a \xFF\n", "é a", "b é", "b \xC3\xA9 \xFF\n"],
  ["UTF-16", utf16("é\r\nb\r\n").toString("latin1"), "é", "x\ny", utf16("x\r\ny\r\nb\r\n").toString("latin1")],
  ["big-endian UTF-16", "\xFE\xFF\0a\0\n", "a", "b", "\xFE\xFF\0b\0\n"],
])("an edit changes only what was asked: %s", async (_, before, from, to, after) => {
  const { use, read } = rig({ f: bytes(before) });
  expect((await use("edit", replace(from, to))).status).toBe("ok");
  expect(read("f")).toBe(after);
});

test("whatever the bytes, text that is not touched keeps them", () => {
  const piece = fc.constantFrom(
    "a",
    "\n",
    "\r\n",
    "\r",
    BOM,
    "\xC3\xA9",
    "\xE9",
    "\x80",
    "\xED\xB2\x80",
    "\xF0\x9F\x92\x80",
  );
  const property = fc.property(fc.array(piece), fc.array(piece), (head, tail) => {
    const file = TextFile.from(bytes(`${head.join("")}#${tail.join("")}`));
    const start = file?.text.indexOf("#") ?? 0;
    const after = file?.splice([{ start, end: start + 1, text: "12" }]);
    expect(after?.toString("latin1")).toBe(`${head.join("")}12${tail.join("")}`);
  });
  fc.assert(property, seeded(1, 1000));
});

test.each([
  ["spaces for a tab, in part of a line", "t:\n\techo 1\n", replace("  echo", "x"), /whitespace.*line 2.*\n\techo 1/s],
  ["wrong whitespace, which is all that it changes", "\ta\n", replace("  a", "    a"), /whitespace/],
  ["wrong whitespace and a line break too few", "\ta\nb\n", replace("  a\n", "  x"), /whitespace/],
  ["two loose matches", "\ta\nb\n\t\ta\n", replace("  a", "  x"), /found 2, at lines 1, 3/],
  ["line numbers", "one\n", replace("1 | one", "x"), /N \| /],
  ["a wrong later line", "a\nb\nc\n", replace("b\nz", "x"), /line 2.*b\nc/s],
  ["two matches", "a\nb\na\n", replace("a", "x"), /found 2, at lines 1, 3/],
  ["matches that overlap", "aaa", replace("aa", "x"), /found 2/],
  ["the wrong count", "a a", replace("a", "x", { expected_replacements: 3 }), /Expected 3/],
  ["no change", "a", replace("a", "a"), /same/],
  ["nothing to find", "a", replace("", "x"), /exists/],
  ["a binary file", "a\0b", replace("a", "x"), /binary/],
  ["more than ASCII for an unknown encoding", "x caf\xE9", replace("x", "é"), /only ASCII/],
])("an edit with %s says so, and leaves the file alone", async (_, before, args, text) => {
  const { use, read } = rig({ f: bytes(before) });
  expect(await use("edit", args)).toEqual({ status: "error", text: expect.stringMatching(text) });
  expect(read("f")).toBe(before);
});

test.each([
  ["spaces for a tab", "t:\n\techo 1\n", replace("    echo 1", "    echo 2\n    echo 3"), "t:\n\techo 2\n\techo 3\n"],
  ["spaces for a tab in the old text only", "\ta\n", replace("    a", "\tb"), "\tb\n"],
  ["too little indentation", "  if a:\n    b\n", replace("if a:\n  b\n", "if a:\n  c\n"), "  if a:\n    c\n"],
  ["missing trailing space", "a  \r\nb\r\nc", replace("a\nb", "a\nx"), "a  \r\nx\r\nc"],
  ["a deleted line", "a\n\tb\nc\n", replace("  b\n", ""), "a\nc\n"],
  ["a leading line break", "a\n\tb\n", replace("\n  b", "\n  x"), "a\n\tx\n"],
  ["replace_all", "\ta\nb\n\t\ta\n", replace("  a", "  x", { replace_all: true }), "\tx\nb\n\t\tx\n"],
  ["an exact match beside a loose one", "\ta\n  a\n", replace("  a", "  x"), "\ta\n  x\n"],
])("an edit forgives whitespace as a diff does: %s", async (_, f, args, after) => {
  const { use, read } = rig({ f });
  expect([(await use("edit", args)).text, read("f")]).toEqual(["Changed f.", after]);
});

test("the other spellings of edit run, with their own options", async () => {
  const { use, read } = rig();
  await use("edit_file", replace("", "a a\n"));
  await use("edit_file", replace("a", "b", { expected_replacements: 2 }));
  await use("edit", replace("b", "$&", { replace_all: true }));
  await use("search_replace", replace("& $", "-"));
  expect(read("f")).toBe("$-&\n");
});

test.each([
  ["a BOM and CRLF", `${BOM}v=1\r\n`, "w=2\nx\n", `${BOM}w=2\r\nx\r\n`],
  ["no BOM", "v=1\n", "\uFEFFw=2", "w=2"],
  ["line ends that are asked for", "a\n", "a\r\n", "a\r\n"],
  ["entities and fences", "a", "```\n<i>R&amp;D &lt;3</i>\n```\n", "```\n<i>R&amp;D &lt;3</i>\n```\n"],
])("an overwrite keeps %s", async (_, before, content, after) => {
  const { use, read } = rig({ f: bytes(before) });
  await use("write_to_file", { path: "f", content });
  expect(read("f")).toBe(after);
});

test("a write makes folders, keeps the mode, and goes through a link", async () => {
  const { use, read, root } = rig();
  chmodSync(join(root, "a.txt"), 0o751);
  symlinkSync("a.txt", join(root, "link"));
  await use("write_to_file", { path: "link", content: "x" });
  expect((await use("write_file", { path: "d/e/f", content: "y\n" })).diff).toBe(
    "--- /dev/null\n+++ b/d/e/f\n@@ -0,0 +1,1 @@\n+y\n",
  );
  expect([read("a.txt"), read("d/e/f"), statSync(join(root, "a.txt")).mode & 0o777]).toEqual(["x", "y\n", 0o751]);
  expect(lstatSync(join(root, "link")).isSymbolicLink()).toBe(true);
});

test("a read-only file or a folder is not replaced, and nothing is left behind", async () => {
  const { use, root } = rig({ "d/x": "" });
  chmodSync(join(root, "a.txt"), 0o444);
  expect((await use("write_to_file", { path: "a.txt", content: "x" })).text).toMatch(/read-only/);
  expect((await use("write_to_file", { path: "d", content: "x" })).text).toMatch(/is a folder/);
  expect(readdirSync(root).sort()).toEqual(["a.txt", "d"]);
});

test("a file that changed since it was read is not overwritten until it is read again", async () => {
  const { use, read, write } = rig({ f: "one\n" });
  const overwrite = () => use("write_to_file", { path: "./f", content: "new\n" });
  await use("read_file", { path: "f" });
  write("f", "one\nmine\n");
  expect(await overwrite()).toEqual({ status: "error", text: expect.stringMatching(/^f has changed/) });

  await use("edit", replace("one", "two"));
  expect((await overwrite()).status).toBe("error");
  expect(read("f")).toBe("two\nmine\n");

  await use("read_file", { path: "f" });
  await use("edit", replace("two", "three"));
  expect((await overwrite()).status).toBe("ok");
});

test("recovery removes the draft of a write that was killed, and no other file's", async () => {
  const { host, root, call, cleared } = rig();
  const intent = await cleared(call("write_to_file", { path: "a.txt", content: "new" }));
  const other = await stageWrite(join(root, "b.txt"), "other");
  await stageWrite(join(root, "a.txt"), "new");
  expect(await host.recover(intent)).toBeUndefined();
  await other.commit();
  expect(readdirSync(root).sort()).toEqual(["a.txt", "b.txt"]);
});
