import type { Todo } from "@troupe/protocol";
import { tagged } from "./text.ts";
import { todoLine } from "./todos.ts";

const REQUEST = `This comes from Troupe, not from the user. The conversation is about to outgrow your context window, so its older turns will give way to a summary that you write now. The first message and the todo list are kept; assume that nothing else is. Reply with the summary alone, in plain text, and call no tool.

Write what you would need in order to carry on without redoing anything:
1. What the user has asked, corrected or forbidden since the first message, in their own words.
2. What is done: the files changed and how, the checks run and their results, and what subtasks reported, with their ids.
3. What you learned and decided, and why. Include what you tried that failed.
4. What is in progress, any command still running, and the very next step.

Keep paths, names, commands and error messages exact. Carry over whatever still matters from an earlier summary. Leave out file contents that you can read again. Stay under 1,000 words.`;

const SUMMARISED =
  "Older turns were replaced by this summary, which you wrote. Carry on from it, and read a file again before you rely on its exact text.";

const HIDDEN =
  "Older turns are hidden, to fit the context window. What you did in them still stands: look at the files before you redo anything.";

/** The user text that ends a request for a summary. `focus` is what the user wants it to keep. */
export const condenseRequest = (focus?: string): string =>
  tagged(
    "condense_request",
    focus ? `${REQUEST}\n\nThe user wants the summary to take special care of this: ${focus}` : REQUEST,
  );

/** What follows the task's first message once older turns are gone. A blank summary counts as none. */
export function condensedText({ summary, todos }: { summary?: string; todos: readonly Todo[] }): string {
  const account = summary?.trim() ? [SUMMARISED, tagged("summary", summary.trim())] : [HIDDEN];
  const list = todos.length > 0 ? ["Todo list:", ...todos.map(todoLine)] : [];
  return tagged("earlier_turns", [...account, ...list].join("\n"));
}

/** A skill's instructions, in the tag that a slash command puts them in too. */
export const skillText = (name: string, instructions: string): string => tagged("skill", instructions, { name });

export const skillNameIn = (text: string): string | undefined => /^<skill name="([^"]+)"/.exec(text)?.[1];

export const skillsLeftOut = (names: readonly string[]): string =>
  `You had loaded these skills, which are too long to repeat. Load one again before you rely on it: ${names.join(", ")}`;
