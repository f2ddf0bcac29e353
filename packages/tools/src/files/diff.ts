import { clip } from "@troupe/protocol";
import { structuredPatch } from "diff";
import type { FileChange } from "../tool.ts";
import { TextFile } from "./text-file.ts";

/** For each file: in a result, and in an approval, where it is well above what a model can write in one reply. */
export const MAX_DIFF_CHARS = { result: 200_000, approval: 2_000_000 };
/** The search for a diff takes time in the square of its length. */
const MAX_CHANGED_LINES = 1000;

type Shown = Pick<FileChange, "before" | "after"> & { place: Pick<FileChange["place"], "path" | "encoding"> };

/** A unified diff for people to read. It shows text, not bytes. However much is cut, every file is named. */
export function diffOf(changes: readonly Shown[], most = MAX_DIFF_CHARS.approval): string {
  return changes.map((change) => clip(fileDiff(change), most, "\n[the diff is cut here]\n")).join("");
}

function fileDiff({ place, before, after }: Shown): string {
  const label = (side: string, bytes: Buffer | null) => (bytes ? `${side}/${place.path}` : "/dev/null");
  const header = `--- ${label("a", before)}\n+++ ${label("b", after)}\n`;
  const [old, next] = [before, after].map((bytes) => (bytes ? TextFile.from(bytes, place.encoding)?.text : ""));
  if (old === undefined || next === undefined) return `${header}Binary files differ\n`;

  const patch =
    old && next && structuredPatch("", "", old, next, "", "", { context: 3, maxEditLength: MAX_CHANGED_LINES });
  const hunks = (patch ? patch.hunks : [replacement(old, next)]).map(
    ({ oldStart, oldLines, newStart, newLines, lines }) =>
      `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@\n${lines.join("\n")}\n`,
  );
  return header + hunks.join("");
}

/** A hunk in which every line goes and every line comes. */
function replacement(old: string, next: string) {
  const marked = (mark: string, text: string) =>
    (text.match(/[^\n]*\n|[^\n]+/g) ?? []).map((line) => mark + line.replace("\n", ""));
  const [gone, come] = [marked("-", old), marked("+", next)];
  const [oldLines, newLines] = [gone.length, come.length];
  return {
    oldStart: Math.sign(oldLines),
    oldLines,
    newStart: Math.sign(newLines),
    newLines,
    lines: [...gone, ...come],
  };
}
