import { seeded } from "@troupe/testkit";
import { structuredPatch } from "diff";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { applyHunks } from "../src/diffs/apply.ts";
import type { Hunk } from "../src/diffs/hunk.ts";
import { parsePatch } from "../src/diffs/patch.ts";
import { parseDiff } from "../src/diffs/search-replace.ts";
import { TextFile } from "../src/files/text-file.ts";
import { ToolError } from "../src/outcome.ts";

const RUNS = seeded(4, 1000);

const PLAIN = ["a", "b", "  a", "\ta", "a ", "", "}", "é😀", "$&", "7 | a", "+a", "-a", "\\x"];
const DIFF_SYNTAX = ["<<<<<<< SEARCH", "=======", ">>>>>>> REPLACE", "-------", ":start_line:2", "\\======="];
const PATCH_SYNTAX = ["@@", "@@ a", "*** End of File", "*** Update File: f", "*** Move to: g", "*** End Patch"];

const line = fc.constantFrom(...PLAIN, ...DIFF_SYNTAX, ...PATCH_SYNTAX);
const lines = fc.array(line, { maxLength: 8 });
const style = fc.record({
  bom: fc.constantFrom("", "\uFEFF"),
  end: fc.constantFrom("\n", "\r\n"),
  final: fc.boolean(),
});
type Style = typeof style extends fc.Arbitrary<infer Value> ? Value : never;

const saved = (content: string[], { bom, end, final }: Style) => bom + content.join(end) + (final ? end : "");

function applied(before: string, hunksFor: (text: string) => Hunk[]): string {
  const file = TextFile.from(Buffer.from(before));
  if (!file) throw new Error("The file is binary");
  return applyHunks(file, hunksFor(file.text), { nameOf: String, ordered: true }).toString();
}

const hunksOf = (body: string[]) =>
  parsePatch(["*** Begin Patch", "*** Update File: f", ...body, "*** End Patch"].join("\n")).flatMap((patch) =>
    patch.type === "update" ? patch.hunks : [],
  );

/** A refusal is an answer; any other error is a fault of ours. */
function unlessRefused<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
  }
}

describe("any change, in any style of file", () => {
  it("comes out exactly from a SEARCH block", () => {
    const escaped = (side: string[]) => side.map((text) => (DIFF_SYNTAX.includes(text) ? `\\${text}` : text));
    fc.assert(
      fc.property(lines, lines, lines, lines, style, (above, old, next, below, how) => {
        fc.pre(old.some((text) => text !== ""));
        const header = ["<<<<<<< SEARCH", `:start_line:${above.length + 2}`, "-------"];
        const diff = [...header, ...escaped(old), "=======", ...escaped(next), ">>>>>>> REPLACE"].join("\n");
        const fileWith = (middle: string[]) => saved(["top", ...above, ...middle, ...below, "end"], how);
        expect(applied(fileWith(old), (text) => parseDiff(diff, text))).toBe(fileWith(next));
      }),
      RUNS,
    );
  });

  it("comes out exactly from a patch", () => {
    fc.assert(
      fc.property(lines, lines, style, fc.integer({ min: 1, max: 3 }), (one, other, how, context) => {
        const [old, next] = [one, other].map((middle) => ["top", "top", ...middle]) as [string[], string[]];
        fc.pre(one.join() !== other.join() || one.length !== other.length);
        fc.pre(how.final || old.at(-1) !== "");
        const { hunks } = structuredPatch("", "", `${old.join("\n")}\n`, `${next.join("\n")}\n`, "", "", { context });
        const body = hunks.flatMap((hunk) => [`@@ -${hunk.oldStart} +${hunk.newStart} @@`, ...hunk.lines]);
        expect(applied(saved(old, how), () => hunksOf(body))).toBe(saved(next, how));
      }),
      RUNS,
    );
  });
});

describe("a jumble of syntax", () => {
  const jumble = fc.array(fc.oneof(line, fc.constantFrom(" a", " b", "+  b", "-\ta"), fc.string()), { maxLength: 6 });
  const survives = (hunksFor: (one: string[], other: string[], text: string) => Hunk[]) =>
    fc.property(lines, jumble, jumble, (content, one, other) => {
      const before = saved(["top", ...content], { bom: "\uFEFF", end: "\r\n", final: true });
      const after = unlessRefused(() => applied(before, (text) => hunksFor(one, other, text))) ?? before;
      expect(after).toMatch(/^\uFEFF([^\r\n]*\r\n)*$/);
    });

  it("is refused as a diff, or leaves the file in its style", () => {
    const diffOf = (one: string[], other: string[]) => [
      "<<<<<<< SEARCH",
      ...one,
      "=======",
      ...other,
      ">>>>>>> REPLACE",
    ];
    fc.assert(
      survives((one, other, text) => parseDiff(diffOf(one, other).join("\n"), text)),
      RUNS,
    );
  });

  it("is refused as a patch, or leaves the file in its style", () => {
    fc.assert(
      survives((one, other) => hunksOf([...one, "@@", ...other])),
      RUNS,
    );
  });
});
