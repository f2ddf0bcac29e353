import { expect, test } from "vitest";
import { rig } from "./rig.ts";

const edited = (path: string, content: string, old_string: string, new_string: string) =>
  rig({ [path]: content }).use("edit", { file_path: path, old_string, new_string });

test.each([
  ["m.js", "function f() {\r\n  return 1;\r\n}\r\n", "return 1", "return (1", /line 2, missing "\)": return \(1;$/],
  ["m.js", "function f() {\n  return 1;\n}\n", "}\n", "", /- lines? \d/],
  ["m.py", "def g():\n    return 1\n", "g():", "g()", /- lines? 1/],
  ["package.json", '\uFEFF{ "a": 1 }', "1", "1,", /- .*JSON/],
])("an edit that breaks %s is saved, and says where", async (path, content, old, text, where) => {
  const outcome = await edited(path, content, old, text);
  expect(outcome).toMatchObject({ status: "ok", text: expect.stringContaining("syntax error") });
  expect(outcome.text).toMatch(where);
});

const BROKEN = "function a() {\n  return (1;\n}\n\nfunction b() {\n  return 2;\n}\n";

test.each([
  ["is sound", "m.js", "\uFEFFlet a = 1", "1", "2"],
  ["only moves an old problem", "m.js", BROKEN, "function a", "// one\n// two\nfunction a"],
  ["changes the line of an old problem", "m.js", BROKEN, "(1", "(3"],
  ["mends a problem", "m.js", BROKEN, "(1", "1"],
  ["is in a file with no grammar", "m.txt", "a", "a", "(("],
  ["adds a comment where JSON may have one", "tsconfig.json", "{}", "{", "{ // why\n"],
  [
    "adds C whose macros the grammar did not understand",
    "m.h",
    "API void f(void) NOTHROW;\n",
    ";",
    ";\nAPI void g(void) NOTHROW;",
  ],
  ["is in JSON that had comments", "x.json", "// why\n[1]", "1", "2"],
])("an edit that %s says nothing of syntax", async (_, path, content, old, text) => {
  expect((await edited(path, content, old, text)).text).toBe(`Changed ${path}.`);
});

test("only the new problem of a broken file is named", async () => {
  const { text } = await edited("m.js", BROKEN, "return 2", "return [2");
  expect(text.match(/^- line \d+/gm)).toEqual(["- line 6"]);
});

test("each tool that writes is checked, and a file that only moves keeps its problems to itself", async () => {
  const { use } = rig({ "old.js": BROKEN });
  expect((await use("write_to_file", { path: "n.js", content: "f(" })).text).toMatch(/^Created n.js.\nn.js .*syntax/);
  const patch = "*** Begin Patch\n*** Update File: old.js\n*** Move to: new.js\n*** Add File: x.js\n+}\n*** End Patch";
  expect((await use("apply_patch", { patch })).text.match(/^\S+(?= is saved)/gm)).toEqual(["x.js"]);
});
