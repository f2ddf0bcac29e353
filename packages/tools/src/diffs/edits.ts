import type { Call } from "@troupe/protocol";
import type { Hunk } from "./hunk.ts";
import { type FilePatch, parsePatch } from "./patch.ts";
import { parseDiff } from "./search-replace.ts";

/** The text that goes from one file, and the text that comes. A new file has no `before`. */
export interface FileEdit {
  path: string;
  before?: string;
  after: string;
}

/** What a call of `apply_patch` or `apply_diff` does to each file. Nothing for another tool, or for a call that makes no sense. */
export function editsIn({ name, args }: Call): FileEdit[] | undefined {
  try {
    if (name === "apply_patch") return parsePatch(String(args.patch)).flatMap(editsOf);
    return name === "apply_diff" ? [joined(String(args.path), parseDiff(String(args.diff), ""))] : undefined;
  } catch {
    return undefined;
  }
}

function editsOf(patch: FilePatch): FileEdit[] {
  if (patch.type === "add") return [{ path: patch.path, after: patch.content }];
  if (patch.type === "delete") return [joined(patch.path, [])];
  return [patch.path, patch.moveTo].flatMap((path) => (path ? joined(path, patch.hunks) : []));
}

function joined(path: string, hunks: readonly Hunk[]): FileEdit {
  const lines = hunks.flatMap((hunk) => hunk.lines);
  const without = (other: "+" | "-") => lines.flatMap(({ sign, text }) => (sign === other ? [] : text)).join("\n");
  return { path, before: without("+"), after: without("-") };
}
