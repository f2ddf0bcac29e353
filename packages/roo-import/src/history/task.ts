import { type Call, callsOf, textOf } from "@troupe/protocol";
import { type Exchange, exchangesOf, flattened } from "./exchanges.ts";
import { readTask, type TaskContent, type TaskEntry } from "./task-files.ts";
import { withNativeCalls } from "./xml-calls.ts";

export interface RooTask extends Omit<TaskContent, "messages"> {
  entry: TaskEntry;
  prompt: string;
  mode: string;
  workspace: string | undefined;
  exchanges: Exchange[];
  /** Set if it completed. */
  result: string | undefined;
  children: RooTask[];
}

/** What the user wrote, from inside whichever tag that version of Roo Code put around it. */
export function wordsIn(text: string): string | undefined {
  const opening = /<(user_message|task|feedback|answer)>/.exec(text);
  if (!opening) return undefined;
  const end = text.lastIndexOf(`</${opening[1]}>`);
  return end < opening.index ? undefined : text.slice(opening.index + opening[0].length, end).trim();
}

export async function loadTask(entry: TaskEntry, parent?: TaskEntry): Promise<RooTask> {
  const { messages, ...content } = await readTask(entry);
  const exchanges = withNativeCalls(exchangesOf(messages, entry.ts));
  const opening = flattened(exchanges[0]?.answer ?? []);
  // Older tasks have no record beside their conversation, whose environment details tell the same.
  const details = exchanges.map(({ answer }) => textOf(answer.filter((item) => item.type !== "result"))).join("\n");
  const lastMode = [...details.matchAll(/^# Current Mode\n<slug>([\w-]+)</gm)].at(-1)?.[1];
  return {
    ...content,
    entry,
    prompt: entry.task || wordsIn(opening) || opening || "(The first message was lost.)",
    mode: entry.mode ?? lastMode ?? "code",
    workspace: entry.workspace ?? /^# Current Work(?:space|ing) Directory \((.+)\) Files$/m.exec(details)?.[1],
    exchanges,
    result: resultOf(entry, parent, exchanges.at(-1)),
    children: [],
  };
}

export const isCompletion = ({ name }: Call): boolean => name === "attempt_completion";

/** Roo Code marks only subtasks as completed. A root task simply ends on a completion that nobody objected to. */
function resultOf(entry: TaskEntry, parent: TaskEntry | undefined, last: Exchange | undefined): string | undefined {
  const offered = callsOf(last?.reply ?? []).findLast(isCompletion)?.args.result;
  const answer = last?.answer ?? [];
  const refused = answer.some((item) => item.type === "result" && item.status !== "ok") || wordsIn(flattened(answer));
  if (typeof offered === "string" && !refused) return offered;
  if (entry.status !== "completed" || refused) return undefined;
  const kept = parent?.completedByChildId === entry.id ? parent.completionResultSummary : undefined;
  return kept ?? "(Its result was lost.)";
}
