import type { Tasks } from "@troupe/engine";
import { type JournalEvent, matchesAll, type Summary, wordsOf } from "@troupe/protocol";
import type { Found } from "./api.ts";

/** Of an excerpt: before the word that was found, and in all. */
const LEAD_CHARS = 40;
const EXCERPT_CHARS = 200;

function saidIn(event: JournalEvent): (string | undefined)[] {
  if (event.type === "message.queued") return [event.text];
  if (event.type === "call.decided" && event.decision.type === "answer") return [event.decision.text];
  return event.type === "task.ended" ? [event.result, event.error] : [];
}

const factsOf = ({ id, title, error, mode, model, children }: Summary): string[] => [
  ...[id, title, error ?? "", mode, model],
  ...children.flatMap(factsOf),
];

/** Shows why a task was found, if its title does not. */
function excerptOf(said: string, title: string, words: readonly string[]): string | undefined {
  const lower = said.toLowerCase();
  const word = words.find((one) => !matchesAll(title, [one]) && lower.includes(one));
  if (word === undefined) return undefined;
  const start = Math.max(lower.indexOf(word) - LEAD_CHARS, 0);
  return (start > 0 ? "…" : "") + said.slice(start, start + EXCERPT_CHARS).replace(/\s+/g, " ");
}

/** Keeps the text of each tree that it has read, until that tree changes. */
export function createSearch(tasks: Pick<Tasks, "list" | "history">): (search: string) => Promise<Found[]> {
  let texts = new Map<string, string>();

  return async (search) => {
    const words = wordsOf(search);
    const roots = (await tasks.list()).filter(({ partOf }) => partOf === undefined);
    if (words.length === 0) return roots;
    const current = new Map<string, string>();
    const found: Found[] = [];
    for (const root of roots) {
      const version = `${root.id} ${root.updatedAt} ${root.status}`;
      const said = texts.get(version) ?? (await tasks.history(root.id)).flatMap(saidIn).join("\n");
      current.set(version, said);
      if (!matchesAll([root.status, root.workspace, ...factsOf(root), said].join("\n"), words)) continue;
      found.push({ ...root, excerpt: excerptOf(said, root.title, words) });
    }
    texts = current;
    return found;
  };
}
