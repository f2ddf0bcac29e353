import { expect, test } from "vitest";
import { rig } from "./rig.ts";

const OLD = "a()\nb()\nc()\nd()\n";

test.each([
  "1 | a()\n2 | b()\n3 |\n4 | d()\n",
  " 9 | a()\n10 | b()\nadded()\n",
  "1 | a()",
  "z()\n// ... rest of the file unchanged ...\n",
  "z()\n  # ... existing code ...\n",
  "z()\n{/* other handlers remain the same */}\n",
  "z()\n<!-- omitted for brevity -->\n",
  "z()\n// ...\n",
  "z()\n// 其余代码保持不变\n",
])("%j replaces a file only if the model insists", async (content) => {
  const { use, read, write } = rig({ f: OLD });
  const added = content.trimEnd().replace(/^/gm, "+");
  const patch = `*** Begin Patch\n*** Delete File: f\n*** Add File: f\n${added}\n*** End Patch`;
  expect((await use("apply_patch", { patch })).text).toContain("write_to_file and verbatim: true");
  const update = `*** Begin Patch\n*** Update File: f\n@@\n-a()\n-b()\n-c()\n-d()\n${added}\n*** End Patch`;
  expect((await use("apply_patch", { patch: update })).text).toContain("write_to_file and verbatim: true");

  for (const [name, args] of [
    ["edit", { file_path: "f", old_string: OLD, new_string: content }],
    ["write_to_file", { path: "f", content }],
  ] as const) {
    write("f", OLD);
    await use("read_file", { path: "f" });
    expect([(await use(name, args)).text, read("f")]).toEqual([expect.stringContaining("verbatim: true"), OLD]);
    await use(name, { ...args, verbatim: true });
    expect(Buffer.from(read("f"), "latin1").toString()).toBe(content);
  }
});

test.each([
  ["a table", OLD, "id | name\n-- | --\n7 | x\n3 | y\n"],
  ["a compiler's message among other text", OLD, "It says:\n\n```\n1 | let x\n2 | x + 1\n```\n"],
  ["a file that was numbered already", "1 | a\n2 | b\n", "1 | a\n2 | c\n"],
  ["a comment that drops nothing", OLD, `${OLD}// the rest is unchanged\n`],
  ["a comment that was there", `${OLD}// ... existing code ...\n`, "// ... existing code ...\n"],
  ["code that spreads the rest", OLD, "f({\n  ...rest,\n  ...other\n})\n"],
  ["a plain shorter file", OLD, "// Starts the other services.\nz()\n"],
])("%s is no slip", async (_, f, content) => {
  expect((await rig({ f }).use("write_to_file", { path: "f", content })).status).toBe("ok");
});

const SHOT = "cafe\u0301/at 9\u202FAM.txt";

test("a path that differs only in Unicode form or kind of space is found, under the same rules", async () => {
  const { use, read, verdict } = rig({ [SHOT]: "x" });
  const path = "caf\u00E9/at 9 AM.txt";
  await use("edit", { path, old_string: "x", new_string: "y" });
  await use("write_to_file", { path: "caf\u00E9/new", content: "z" });
  expect([read(SHOT), read("cafe\u0301/new")]).toEqual(["y", "z"]);
  expect((await use("read_file", { path })).text).toContain("1 | y");
  expect(await verdict("read_file", { path }, { policy: { ignore: "*\u202FAM.txt" } })).toBe("denied");
});

test("an exact path wins, and several lookalikes are offered", async () => {
  const { use } = rig({ "a\u00A0b": "one", "a\u202Fb": "two" });
  expect((await use("read_file", { path: "a\u202Fb" })).text).toContain("two");
  expect((await use("write_to_file", { path: "a b", content: "" })).text).toContain('"a\\u00a0b", "a\\u202fb"');
});
