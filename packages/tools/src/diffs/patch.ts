import { firstChars } from "@troupe/protocol";
import { ToolError } from "../outcome.ts";
import type { Hunk } from "./hunk.ts";

const BEGIN = "*** Begin Patch";
const END = "*** End Patch";
const END_OF_FILE = "*** End of File";
const FILE_HEADER = /^\*\*\* (Add|Delete|Update) File:\s*(\S.*)$/;
const MOVE = /^\*\*\* Move to:\s*(\S.*)$/;
const UNIFIED_RANGE = /^-(\d+)(?:,\d+)? \+\d+(?:,\d+)?(?: @@.*)?$/;

export type FilePatch =
  | { type: "add"; path: string; content: string }
  | { type: "delete"; path: string }
  | { type: "update"; path: string; moveTo?: string; hunks: Hunk[] };

interface Line {
  number: number;
  text: string;
}

const fault = ({ number, text }: Line, problem: string) =>
  new ToolError(`Line ${number} of the patch (${JSON.stringify(firstChars(text, 80))}) ${problem}.`, "invalid");

/** The files of an `apply_patch`. What is around the patch, such as a heredoc, is passed over. */
export function parsePatch(patch: string): FilePatch[] {
  const lines = patch.split(/\r?\n/).map((text, index) => ({ number: index + 1, text }));
  const begin = lines.findIndex(({ text }) => text.trim() === BEGIN);
  const end = lines.findLastIndex(({ text }) => text.trim() === END);
  if (begin < 0 || end < begin) {
    throw new ToolError(`A patch starts with the line ${BEGIN} and ends with the line ${END}.`, "invalid");
  }

  const sections: { kind: string; path: string; header: Line; body: Line[] }[] = [];
  for (const line of lines.slice(begin + 1, end)) {
    const [, kind, path] = FILE_HEADER.exec(line.text.trimEnd()) ?? [];
    const section = sections.at(-1);
    if (kind && path) sections.push({ kind, path, header: line, body: [] });
    else if (section) section.body.push(line);
    else if (line.text.trim()) throw fault(line, "should be *** Add File:, *** Update File: or *** Delete File:");
  }
  if (sections.length === 0) throw new ToolError("The patch names no file.", "invalid");
  return sections.map(({ kind, path, header, body }): FilePatch => {
    const content = withoutTrailing(body, ({ text }) => text.trim() === "");
    if (kind === "Update") return updateOf(path, header, content);
    if (kind === "Add") return { type: "add", path, content: content.map(addedLine).join("") };
    if (content[0]) throw fault(content[0], "follows *** Delete File:, which takes no lines");
    return { type: "delete", path };
  });
}

const withoutTrailing = <Item>(items: Item[], isPadding: (item: Item) => boolean): Item[] =>
  items.slice(0, items.findLastIndex((item) => !isPadding(item)) + 1);

function addedLine(line: Line): string {
  if (line.text !== "" && !line.text.startsWith("+")) throw fault(line, "is in a new file, so it must start with +");
  return `${line.text.slice(1)}\n`;
}

function updateOf(path: string, header: Line, body: Line[]): FilePatch {
  const moveTo = MOVE.exec(body[0]?.text.trimEnd() ?? "")?.[1];
  const groups: Line[][] = [];
  for (const [index, line] of body.slice(moveTo ? 1 : 0).entries()) {
    const previous = groups.at(-1)?.at(-1)?.text;
    if (index === 0 || (line.text.startsWith("@@") && !previous?.startsWith("@@"))) groups.push([]);
    groups.at(-1)?.push(line);
  }
  const hunks = groups.map(hunkOf).filter(({ lines }) => lines.length > 0);
  if (!moveTo && !hunks.some(({ lines }) => lines.some(({ sign }) => sign !== " "))) {
    throw fault(header, "is followed by no line that starts with + or -");
  }
  return { type: "update", path, moveTo, hunks };
}

function hunkOf(group: Line[]): Hunk {
  const hunk: Hunk = { lines: [] };
  for (const line of withoutTrailing(group, ({ text }) => text === "")) {
    const { text } = line;
    // Editors strip the space from an empty line of context.
    const sign = text[0] ?? " ";
    if (hunk.atEnd) throw fault(line, `follows ${END_OF_FILE}`);
    if (text.trimEnd() === END_OF_FILE) hunk.atEnd = true;
    else if (text.startsWith("@@")) addHeader(hunk, text.slice(2).trim());
    else if (sign === " " || sign === "-" || sign === "+") hunk.lines.push({ sign, text: text.slice(1) });
    else if (!text.startsWith("\\ No newline")) throw fault(line, "must start with a space, -, + or @@");
  }
  return hunk;
}

function addHeader(hunk: Hunk, header: string): void {
  const start = UNIFIED_RANGE.exec(header)?.[1];
  const landmark = header.replace(/@@$/, "").trim();
  if (start) hunk.startLine = Number(start);
  else if (landmark) hunk.landmarks = [...(hunk.landmarks ?? []), landmark];
}
