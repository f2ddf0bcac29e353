import {
  answerOf,
  type Call,
  type CommandResult,
  type CommandRun,
  type EventOf,
  type HookEvent,
  type Outcome,
  type TroupeEvent,
} from "@troupe/protocol";

/** A tool's verb, and the arguments that say what a call of it is about. */
const TOOLS = new Map<string, [verb: string, ...subjects: string[]]>([
  ["read_file", ["read", "path"]],
  ["list_files", ["list", "path"]],
  ["search_files", ["search", "regex", "path"]],
  ["write_to_file", ["write", "path"]],
  ["edit", ["edit", "file_path"]],
  ["apply_diff", ["edit", "path"]],
  ["apply_patch", ["patch"]],
  ["execute_command", ["run", "command"]],
  ["read_command_output", ["read output", "artifact_id"]],
  ["web_fetch", ["fetch", "url"]],
  ["find_mcp_tools", ["find tools", "query"]],
  ["ask_followup_question", ["ask", "question"]],
  ["attempt_completion", ["complete"]],
  ["update_todo_list", ["todos"]],
  ["switch_mode", ["switch to", "mode_slug"]],
  ["new_task", ["delegate", "message"]],
  ["review_task", ["review", "task_id"]],
  ["run_workflow", ["workflow", "name"]],
  // A workflow's steps. Its commands and questions are the tools above.
  ["agent", ["agent", "prompt"]],
  ["draft", ["draft", "prompt"]],
  ["accept", ["accept", "draft", "branch"]],
  // The user's own commands. No tool's name has a dot.
  ["user.setup", ["setup", "command"]],
  ["user.verify", ["verify", "command"]],
  ["user.check", ["check", "command"]],
  ["user.shell", ["!", "command"]],
  ["user.hook", ["hook", "event", "command"]],
]);

/** A command of the user's, such as `verify`, is shown as if it were a call. */
export const userCommandCall = ({ name, command, hook, seq }: EventOf<"command.started">): Call => ({
  type: "call",
  id: `user.${seq}`,
  name: `user.${name}`,
  args: { ...(hook && { event: hook.event }), command },
});

/** If any event but `command.ended` follows a command, its process was killed. */
export function userCommandOutcome(next: TroupeEvent): Outcome {
  if (next.type !== "command.ended") return { status: "interrupted", text: "" };
  return next.hook && next.exit !== "aborted" ? hookOutcome(next.hook.event, next) : outcomeOf(next);
}

/** Likewise a command that the user typed, and then sent along with a message. */
export const typedCommand = (run: CommandRun, id: string): { call: Call; outcome: Outcome } => ({
  call: { type: "call", id: `user.${id}`, name: "user.shell", args: { command: run.command } },
  outcome: outcomeOf(run),
});

function outcomeOf({ exit, output }: CommandResult): Outcome {
  if (exit === "aborted") return { status: "interrupted", text: output };
  const verdict = exit === "timeout" ? "Timed out." : `Exit code ${exit}.`;
  return { status: exit === 0 ? "ok" : "error", text: `${verdict}\n${output}` };
}

/** What a hook's answer means, in place of its exit code and its JSON. */
function hookOutcome(event: HookEvent, result: CommandResult): Outcome {
  const { exit, output, stderr = "" } = result;
  const { objection, stopReason, permission, permissionReason, updatedInput, context, message } = answerOf(
    event,
    result,
  );
  if (exit !== 0 && !objection) {
    const ending = exit === "timeout" ? "Timed out" : `Exit code ${exit}`;
    const effect = permission ? "so the call asks first" : "which blocks nothing";
    return { status: "error", text: `${ending}, ${effect}.\n${stderr.trim() || output}`.trim() };
  }
  const lines = [
    objection,
    stopReason && `Stop: ${stopReason}`,
    permission && [permission === "allow" ? "Allowed." : "Ask first.", permissionReason].join(" "),
    updatedInput && `New input: ${JSON.stringify(updatedInput)}`,
    message,
    context,
  ];
  const printed = output.trimStart().startsWith("{") ? stderr : output + stderr;
  return {
    status: objection || stopReason ? "denied" : "ok",
    text: (lines.filter(Boolean).join("\n") || printed).trim(),
  };
}

/** Its subject is a model's Markdown, and no path or command. */
export const isProse = ({ name }: Pick<Call, "name">): boolean =>
  ["new_task", "agent", "draft", "ask_followup_question"].includes(name);
export const isUserCommand = ({ name }: Pick<Call, "name">): boolean => name.startsWith("user.");
export const isCommand = (call: Pick<Call, "name">): boolean => call.name === "execute_command" || isUserCommand(call);

/** Control characters but for tab and newline, and the marks that reorder a line. */
export const UNPRINTABLE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** For what a person is asked to approve: nothing is dropped, and what a display would obey is spelled out. */
export const spelledOut = (text: string): string =>
  text.replace(UNPRINTABLE, (character) => `\\u{${character.charCodeAt(0).toString(16)}}`);

/** A result's text for a person. Their own answer or refusal reaches the model in a tag, which they need not see. */
export const shownResult = ({ name }: Pick<Call, "name">, { status, text }: Outcome): string =>
  status === "denied" || name === "ask_followup_question"
    ? text.replace(/<user_message>\n|\n<\/user_message>/g, "")
    : text;

export const verbOf = (tool: string): string => TOOLS.get(tool)?.[0] ?? tool;

const PATCHED_PATH = /^\*\*\* (?:(?:Add|Delete|Update) File|Move to): (.+)$/gm;

export function subjectOf({ name, args }: Pick<Call, "name" | "args">): string {
  if (name === "apply_patch" && typeof args.patch === "string") {
    return [...new Set(Array.from(args.patch.matchAll(PATCHED_PATH), ([, path]) => path))].join(", ");
  }
  if (name === "user.hook") return `${args.event}: ${args.command}`;
  if (name === "review_task") return [args.task_id, args.decision].filter(Boolean).join(": ");
  const keys = TOOLS.get(name)?.slice(1);
  if (!keys) return Object.keys(args).length > 0 ? JSON.stringify(args) : "";
  return keys.flatMap((key) => (typeof args[key] === "string" && args[key] !== "" ? [args[key]] : [])).join(" in ");
}

/** The arguments that the subject leaves out. */
export function otherArguments({ name, args }: Pick<Call, "name" | "args">): [name: string, value: unknown][] {
  const keys = TOOLS.get(name)?.slice(1);
  if (!keys) return [];
  return Object.entries(args).filter(
    ([key, value]) => value !== null && !(keys.includes(key) && typeof value === "string"),
  );
}
