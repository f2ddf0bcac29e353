import { seeded } from "@troupe/testkit";
import fc from "fast-check";
import { expect, it } from "vitest";
import { diffOf } from "../../../packages/tools/src/files/diff.ts";
import { sidesOf } from "../src/host/sides.ts";

const bytes = (text) => (text === null ? null : Buffer.from(text));
const change = (path, before, after) => ({ place: { path }, before: bytes(before), after: bytes(after) });
const sides = async (changes, disk) => sidesOf(await diffOf(changes), async (path) => disk[path]);

it("gives back both sides of any edit, but for the last line break", async () => {
  const line = fc.constantFrom("a", "b", "c", "", "-- a/x", "++ b/x", "@@ -1,1 +1,1 @@", "\\ x", "字");
  const text = fc.array(line, { maxLength: 30, size: "max" }).map((lines) => lines.join("\n"));
  const property = fc.asyncProperty(text, text, async (before, after) => {
    const [file, ...rest] = await sides([change("a b.txt", before, after)], { "a b.txt": before });
    expect({ ...file, after: file.after.trimEnd() }).toEqual({
      path: "a b.txt",
      action: "change",
      before,
      after: after.trimEnd(),
      whole: true,
    });
    expect(rest).toEqual([]);
  });
  await fc.assert(property, seeded(1, 300));
});

it("shows new, deleted and Windows files", async () => {
  const windows = "\uFEFFone\r\ntwo\r\n";
  const changes = [
    change("new", null, "x\n"),
    change("old", "y\n", null),
    change("w", windows, windows.replace("two", "2")),
  ];
  expect(await sides(changes, { old: "y\n", w: windows })).toEqual([
    { path: "new", action: "create", before: "", after: "x\n", whole: true },
    { path: "old", action: "delete", before: "y\n", after: "", whole: true },
    { path: "w", action: "change", before: "one\ntwo\n", after: "one\n2\n", whole: true },
  ]);
});

it("shows only the diff's own lines of a file that has changed since", async () => {
  expect(await sides([change("a", "one\n", "two\n")], { a: "other\n" })).toEqual([
    { path: "a", action: "change", before: "@@ 1\none", after: "@@ 1\ntwo", whole: false },
  ]);
});

it("never passes off a cut diff as the whole file", async () => {
  const [file] = await sides([change("big", null, `${"long ".repeat(200)}\n`.repeat(3000))], {});
  expect(file.whole).toBe(false);
  expect(file.after).toMatch(/\[the diff is cut here\]$/);
});
