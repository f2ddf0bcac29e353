import { clip } from "@troupe/protocol";
import { ToolError } from "../outcome.ts";

const NUMBERED = /^\s*(\d+) \|(?: |$)/;
const COMMENT = /^(?:\/\/|\{?\/\*|#|<!--|--|;|%|\*|"""|\(\*|[[(]\s*(?:\.{3}|…|rest\b)|\.{3}\s|…)/;
const ELLIPSIS = /\.{3}|…/;
const OTHER_TEXT = /\b(?:rest|remainder|remaining|existing|previous|original|other|same)\b|其余|其他|原有|现有/i;
const LEFT_OUT =
  /\b(?:unchanged|omitted|for brevity|(?:stays?|remains?|is|are) the same|same as (?:before|above)|as before|(?:code|content|goes) here|rest of (?:the )?(?:file|code)|keep existing)\b|不变|省略/i;
/** A comment can take the place of a line or two in any honest edit. */
const MIN_LINES_LOST = 3;

const linesOf = (text: string): string[] => text.split(/\r?\n/).filter((line) => line.trim() !== "");

/** Whether most lines start as `read_file` starts them, with rising numbers. */
function isNumbered(lines: readonly string[]): boolean {
  const numbers = lines.flatMap((line) => NUMBERED.exec(line)?.[1] ?? []).map(Number);
  const inSequence = numbers.filter(
    (number, at) => number === (numbers[at - 1] ?? 0) + 1 || number + 1 === numbers[at + 1],
  );
  return inSequence.length > lines.length / 2;
}

const isPlaceholder = (line: string): boolean =>
  COMMENT.test(line) &&
  (LEFT_OUT.test(line) || (ELLIPSIS.test(line) && (OTHER_TEXT.test(line) || /^(?:\/\/|#)\s*(?:\.{3}|…)$/.test(line))));

/** Refuses `text` in the place of `old` if it has pasted line numbers, or a comment that stands for lines which it drops. */
export function assertNoSlip(old: string, text: string, tool: "edit" | "write_to_file"): void {
  const insist = `Nothing was written. If this is what you mean, send it with ${tool} and verbatim: true.`;
  const [before, after] = [linesOf(old), linesOf(text)];
  if (isNumbered(after) && !isNumbered(before)) {
    throw new ToolError(`The lines start with "N | ", which read_file adds and the file does not hold. ${insist}`);
  }
  const [had, has] = [new Set(before.map((line) => line.trim())), new Set(after.map((line) => line.trim()))];
  const placeholder = [...has].find((line) => !had.has(line) && isPlaceholder(line));
  const lost = before.filter((line) => !has.has(line.trim())).length;
  if (placeholder && lost >= MIN_LINES_LOST) {
    throw new ToolError(
      `"${clip(placeholder, 200)}" looks like a placeholder, and ${lost} lines that you left out would be lost. ` +
        `Write them out, or edit only what changes. ${insist}`,
    );
  }
}
