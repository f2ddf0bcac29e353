import type { CommandRun } from "@troupe/protocol";
import { tagged } from "./text.ts";

/** The user's words are kept exactly, even where they hold the closing tag: all of them are the user's. */
export const userMessage = (text: string): string => `<user_message>\n${text}\n</user_message>`;

/** A command that the user ran, to go before their message. */
export function commandNotice({ command, exit, output }: CommandRun): string {
  const ending = typeof exit === "number" ? `Exit code ${exit}.` : "The user stopped it.";
  return tagged("command_run_by_user", `$ ${command}\n${ending}\n${output.trimEnd() || "(no output)"}`);
}

/** What one of the user's hooks has to say to the model. */
export const hookNotice = (event: string, text: string): string => tagged("hook", text, { event });

export const schemaNotice = (schema: object): string =>
  "A program reads your result. In place of a report, give attempt_completion only JSON that fits this schema:\n" +
  `${JSON.stringify(schema)}\nIf you cannot do the task, say why in plain words, with success set to false.`;

const REMINDERS = {
  empty: "Your reply was empty. Take the next step with a tool, or call attempt_completion if the task is done.",
  no_tool:
    "Your reply called no tool. Take the next step with a tool, call attempt_completion if the task is done, " +
    "or call ask_followup_question if only the user can unblock you.",
  call_as_text:
    "You wrote a tool call as text, so nothing ran. Make it again as a real tool call. " +
    "If that text is your answer, give it to attempt_completion.",
  invalid:
    "None of your calls could run. Read each error, then call a tool that you were offered, with the arguments " +
    "that its schema requires.",
  repeat:
    "You repeated a call and got the same result. It will not change: try another approach, " +
    "or call attempt_completion and say what stands in the way.",
  cut_short:
    "Your reply reached the output limit, and any unfinished call did not run. Go on in smaller steps: " +
    "write a long file in parts, or edit it in place.",
} as const;

/** What the model is told after a reply that got the task nowhere. */
export const reminder = (kind: keyof typeof REMINDERS): string => REMINDERS[kind];
