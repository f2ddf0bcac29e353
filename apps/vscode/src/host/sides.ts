import { type FileDiff, type Hunk, parseDiff, sideOf } from "@troupe/view";
import type { ProposedFile } from "../wire.ts";

/** `undefined` if the text is not the one that the hunks were made from. */
function patched(text: string, hunks: readonly Hunk[]): string | undefined {
  let lines = text.split("\n");
  for (const hunk of hunks.toReversed()) {
    const [start, before, after] = [Math.max(0, hunk.start.before - 1), sideOf(hunk, "before"), sideOf(hunk, "after")];
    if (before.some((line, index) => line !== lines[start + index])) return undefined;
    lines = lines.slice(0, start).concat(after, lines.slice(start + before.length));
  }
  return lines.join("\n");
}

function sidesOfFile({ path, action, hunks, remarks }: FileDiff, text: string | undefined): ProposedFile {
  const before = text?.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
  const after = before === undefined || remarks.length > 0 ? undefined : patched(before, hunks);
  if (before !== undefined && after !== undefined) return { path, action, before, after, whole: true };
  const excerpt = (side: "before" | "after") =>
    hunks.flatMap((hunk) => [`@@ ${hunk.start.before || 1}`, ...sideOf(hunk, side)]);
  return {
    path,
    action,
    before: excerpt("before").join("\n"),
    after: excerpt("after").concat(remarks).join("\n"),
    whole: false,
  };
}

/** Both sides of each file in a diff: whole if the file still fits it, and otherwise as much as the diff holds. */
export const sidesOf = (diff: string, read: (path: string) => Promise<string | undefined>): Promise<ProposedFile[]> =>
  Promise.all(
    parseDiff(diff).map(async (file) => sidesOfFile(file, file.action === "create" ? "" : await read(file.path))),
  );
