import { stripVTControlCharacters } from "node:util";
import { firstChars } from "@troupe/protocol";
import type { Message } from "./remote.ts";

const SUBJECT_CHARS = 72;

const printable = (text: string): string =>
  stripVTControlCharacters(text)
    .replace(/[^\P{Cc}\n\t]/gu, "")
    .trim();

/** The first sentence of prose, without its Markdown. */
function firstSentence(text: string): string | undefined {
  const prose = text.replace(/^```.*?^```/gms, "").split("\n");
  const first = prose.find((line) => /\p{L}/u.test(line) && !/^\s*#+\s*\S+\s*$/.test(line));
  const plain = first?.replace(/^\s*(#+|[-*>]|\d+\.)\s+|\*\*|`/g, "").replace(/\s+/g, " ");
  return plain
    ?.trim()
    .split(/(?<!\b(?:e\.g|i\.e|vs))\. (?=\p{Lu})|。/u)[0]
    ?.replace(/[.:]$/, "");
}

function shortened(line: string): string {
  if (line.length <= SUBJECT_CHARS) return line;
  return `${firstChars(line, SUBJECT_CHARS - 1).replace(/[,;:]? \S{0,20}$/, "")}…`;
}

/** Words a commit from a task's result. If that is data, or as bare as "Done", the subject is what it was asked. */
export function commitMessage({ result, prompt }: { result: string | null | undefined; prompt: string }): Message {
  const text = printable(result ?? "");
  const said = /^[{[].*[}\]]$/s.test(text) ? undefined : firstSentence(text);
  const isTelling = said && !/^(all )?(done|ok|finished|completed?)!?$/i.test(said);
  const subject = shortened((isTelling ? said : firstSentence(printable(prompt))) || "Apply the task's changes");
  return { subject, body: text.replace(/\.$/, "") === subject ? "" : text };
}
