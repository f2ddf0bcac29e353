import { chmodSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { inProject } from "./in-project.ts";

const block = (search: string, replace: string, line?: number | string) =>
  [
    "<<<<<<< SEARCH",
    ...(line ? [`:start_line:${line}`, "-------"] : []),
    search,
    "=======",
    ...(replace ? [replace] : []),
    ">>>>>>> REPLACE",
  ].join("\n");

async function applied(before: string, ...blocks: string[]) {
  const project = await inProject({ f: before });
  const outcome = await project.call("apply_diff", { path: "f", diff: blocks.join("\n") });
  return { ...outcome, after: project.read("f") };
}

describe("apply_diff", () => {
  it.each([
    ["dollar signs", "k=OLD;\n", block("k=OLD;", "$$-$&-$'-$1"), "$$-$&-$'-$1\n"],
    ["entities", "R&amp;D\nit's\n", block("R&amp;D\nit's", "R&amp;D\nit&apos;s"), "R&amp;D\nit&apos;s\n"],
    ["CRLF", "a\r\nb\r\nc\r\n", block("b", "x\ny"), "a\r\nx\r\ny\r\nc\r\n"],
    ["mixed line ends", "a\r\nb\nc\r\nd\n", block("a\nb\nc\nd", "A\nb\nc\nD"), "A\r\nb\nc\r\nD\n"],
    ["a diff with CRLF", "a\nb\n", block("a", "x\ny").replaceAll("\n", "\r\n"), "x\ny\nb\n"],
    [
      "Cline's markers",
      "a\nb\n",
      "------- SEARCH\na\n=======\n\\+++++++ REPLACE\n+++++++ REPLACE",
      "+++++++ REPLACE\nb\n",
    ],
    ["a BOM", "\uFEFFv=1\n", block("v=1", "v=2"), "\uFEFFv=2\n"],
    ["no final line break", "p\nq", block("p", "P"), "P\nq"],
    ["a final blank line", "p\nq\n\n", block("p", "P"), "P\nq\n\n"],
    ["an appended line", "p\nq", block("q", "q\nr"), "p\nq\nr"],
    ["a deleted last line", "p\nq", block("q", ""), "p"],
    [
      "escaped markers",
      "<<<<<<< ours\n1\n=======\n2\n>>>>>>> theirs\n",
      block("\\<<<<<<< ours\n1\n\\=======\n2\n\\>>>>>>> theirs", "3"),
      "3\n",
    ],
    ["spaces for a tab", "t:\n\techo 1\n", block("    echo 1", "    echo 2\n    echo 3"), "t:\n\techo 2\n\techo 3\n"],
    [
      "a deeper level in tabs",
      "f {\n\ta\n}\n",
      block("f {\n  a\n}", "f {\n  if {\n    a\n  }\n}"),
      "f {\n\tif {\n\t\ta\n\t}\n}\n",
    ],
    [
      "lines without their indentation",
      "    if a:\n        b\n",
      block("if a:\n    b", "if a:\n    if c:\n        b"),
      "    if a:\n        if c:\n            b\n",
    ],
    ["a shallower new line", "      a\n", block("    a", "    a\n  b"), "      a\n    b\n"],
    [
      "trailing space and curly quotes in context",
      "say “hi”  \nx\n",
      block('say "hi"\nx', 'say "hi"\ny'),
      "say “hi”  \ny\n",
    ],
    ["pasted line numbers", "a\nb\na\n", block("3 | a", "3 | c"), "a\nb\nc\n"],
    ["lines that only look numbered", "1 | a\n", block("1 | a", "1 | b"), "1 | b\n"],
    ["a wrong line number", "a\nb\n", block("b", "c", 900), "a\nc\n"],
    ["a line number that picks one of two", "a\na\n", block("a", "b", 2), "a\nb\n"],
    ["a line number near one of two", `a\n${"-\n".repeat(99)}a\n`, block("a", "b", 95), `a\n${"-\n".repeat(99)}b\n`],
    ["an exact match beside a loose one", "  a\na\n", block("a", "b"), "  a\nb\n"],
    [
      "blocks in any order, in a fence",
      "a\nb\nc\n",
      `\`\`\`\n${block("c", "C", 3)}\n\n${block("a", "1\n2", 1)}\n\`\`\``,
      "1\n2\nb\nC\n",
    ],
    ["a stray > and an end line", "a\n", block("a", "b", "1\n:end_line:1").replace("SEARCH", "SEARCH>"), "b\n"],
  ])("handles %s", async (_, before, diff, after) => {
    expect(await applied(before, diff)).toMatchObject({ status: "ok", after });
  });

  it.each([
    ["two matches", "a\nb\na\n", [block("a", "x")], /ambiguous.*lines 1, 3/],
    ["two matches near the line", "a\nb\na\n", [block("a", "x", 2)], /ambiguous/],
    ["one bad block of two", "a\nb\n", [block("a", "x"), block("zzz", "y")], /Block 2 for f matches no lines/],
    ["part of a line", "one\nlet a = 1;\n", [block("a = 1", "a = 2")], /closest are from line 2:\nlet a = 1;/],
    ["overlapping blocks", "a\nb\nc\n", [block("a\nb", "x"), block("b\nc", "y")], /both change line 2/],
    ["the same insertion twice", "a\n", [block("a", "a\nb"), block("a", "a\nb")], /both change/],
    ["unescaped markers", "1\n=======\n2\n", [block("1\n=======\n2", "3")], /Line 5 .*backslash/],
    ["a malformed line hint", "a\n", [block("a", "b", "two")], /:start_line:two/],
    ["an empty search", "a\n", [block("", "b")], /searches for nothing/],
    ["an unfinished block", "a\n", ["<<<<<<< SEARCH\na\n=======\nb"], /does not end/],
    ["no block", "a\n", ["-a\n+b"], /no block/],
    ["flattened indentation", "if a:\n  b\n", [block("if a:\nb", "if a:\nc")], /whitespace/],
  ])("refuses %s and leaves the file alone", async (_, before, blocks, message) => {
    const { status, text, after } = await applied(before, ...blocks);
    expect(status).not.toBe("ok");
    expect(text).toMatch(message);
    expect(after).toBe(before);
  });

  it("keeps the file's mode", async () => {
    const { root, call } = await inProject({ "run.sh": "a\n" });
    chmodSync(join(root, "run.sh"), 0o750);
    expect(await call("apply_diff", { path: "run.sh", diff: block("a", "b") })).toMatchObject({ status: "ok" });
    expect(statSync(join(root, "run.sh")).mode & 0o777).toBe(0o750);
  });

  it("is offered in the place of edit as the settings or the model prefer", async () => {
    const editors = (names: string[]) => names.filter((name) => /^(edit|apply_)/.test(name));
    const plain = await inProject({});
    expect(editors(plain.offered())).toEqual(["edit"]);
    expect(editors(plain.offered("code", "gpt-5.4"))).toEqual(["apply_patch"]);
    const configured = await inProject({ ".troupe/config.json": '{"editTool":"apply_diff"}' });
    expect(editors(configured.offered("code", "gpt-5.4"))).toEqual(["apply_diff"]);
  });
});
