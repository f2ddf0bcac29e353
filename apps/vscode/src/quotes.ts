import type { editor } from "@troupe/i18n/editor";
import { firstChars, lastChars } from "@troupe/protocol";
import { fenced } from "@troupe/view";

type Words = (typeof editor)["en"]["prompts"];

export const MAX_QUOTE_CHARS = 50_000;
const MAX_PROBLEMS = 20;

export interface Excerpt {
  /** As the model should name the file. */
  name: string;
  /** Counted from 1. */
  first: number;
  last: number;
  language: string;
  text: string;
  unsaved: boolean;
  problems: readonly { line: number; message: string }[];
}

const block = (text: string, language?: string) => fenced(text.replace(/\r\n?/g, "\n").trimEnd(), language);

export function quoteCode({ name, first, last, language, text, unsaved, problems }: Excerpt, words: Words): string {
  const place = `${name}:${first}${last > first ? `-${last}` : ""}`;
  const reports = problems.slice(0, MAX_PROBLEMS).map(({ line, message }) => `${line}: ${message}`);
  return [
    `\`${place}\`${unsaved ? ` ${words.unsaved}` : ""}`,
    block(text, language),
    ...(reports.length > 0 ? [words.problems, block(reports.join("\n"))] : []),
  ].join("\n");
}

/** Of long output, the start holds the command and the end holds the verdict. */
export function quoteOutput(output: string): string {
  const head = MAX_QUOTE_CHARS / 10;
  const isLong = output.length > MAX_QUOTE_CHARS;
  return block(
    isLong ? `${firstChars(output, head)}\n[…]\n${lastChars(output, MAX_QUOTE_CHARS - head)}` : output,
    "console",
  );
}
