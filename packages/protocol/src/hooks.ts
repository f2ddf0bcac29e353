// Claude Code's protocol for hooks: https://code.claude.com/docs/en/hooks
import * as z from "zod";
import { type CommandResult, failureOf } from "./delivery.ts";
import { firstChars } from "./text.ts";

export const HookEvent = z.enum([
  "SessionStart",
  "UserPromptSubmit",
  "SubagentStart",
  "PreToolUse",
  "Notification",
  "PostToolUse",
  "PostToolUseFailure",
  "PreCompact",
  "Stop",
  "SubagentStop",
  "SessionEnd",
]);
export type HookEvent = z.infer<typeof HookEvent>;

export const Hook = z.object({
  event: HookEvent,
  matcher: z.string(),
  /** A rule that a call has to match as well, such as `Bash(git *)`. */
  only: z.string().optional(),
  /** From a subagent's front matter: it runs only for a task in this mode. */
  mode: z.string().optional(),
  /** From a skill's front matter: it runs only for a task that has loaded this skill. */
  skill: z.string().optional(),
  command: z.string(),
  timeoutSeconds: z.number().optional(),
});
export type Hook = z.infer<typeof Hook>;

/** One run of a hook. Until its task's next turn, the result stands for any run with the same key. */
export const HookRun = z.object({ event: HookEvent, key: z.string() });
export type HookRun = z.infer<typeof HookRun>;

/** What a hook asks for. */
export interface HookAnswer {
  /** Why what is about to happen must not, or what is wrong with what has. */
  objection?: string;
  /** Why the whole task has to stop. */
  stopReason?: string;
  permission?: "allow" | "ask";
  permissionReason?: string;
  updatedInput?: Record<string, unknown>;
  /** For the model. */
  context?: string;
  /** For the user. */
  message?: string;
}

const MAX_CHARS = 10_000;
const BLOCKING_EXIT = 2;
const DECISION = /"(decision|permissionDecision)"\s*:/;
const CANNOT_OBJECT: readonly HookEvent[] = ["SessionStart", "SessionEnd", "SubagentStart", "Notification"];
const PRINTS_CONTEXT: readonly HookEvent[] = ["SessionStart", "UserPromptSubmit"];

const cut = (text: string): string | undefined => firstChars(text.trim(), MAX_CHARS) || undefined;

/** A field that is wrong costs only itself, so that a slip beside a denial does not lose the denial. */
const lenient = <Type extends z.ZodType>(type: Type) => type.optional().catch(undefined);
const text = lenient(z.string().transform(cut));

const Output = z.object({
  continue: lenient(z.boolean()),
  stopReason: text,
  systemMessage: text,
  decision: text,
  reason: text,
  hookSpecificOutput: lenient(
    z.object({
      additionalContext: text,
      permissionDecision: text,
      permissionDecisionReason: text,
      updatedInput: lenient(z.record(z.string(), z.unknown())),
    }),
  ),
});

/** A guard that could not judge a call leaves that to a person. Any other hook that failed asks for nothing. */
const unjudged = (event: HookEvent, why: string): HookAnswer =>
  event === "PreToolUse" ? { permission: "ask", permissionReason: cut(`It could not judge the call: it ${why}`) } : {};

export function answerOf(event: HookEvent, { exit, output, stderr = "" }: CommandResult): HookAnswer {
  const objecting = (reason: string | undefined) =>
    CANNOT_OBJECT.includes(event) ? undefined : (reason ?? "It gave no reason.");
  if (exit === BLOCKING_EXIT) return { objection: objecting(cut(stderr)) };
  // This is how `grep -q WORD && exit 2` says that it has found nothing.
  if (exit === 1 && !stderr.trim()) return {};
  const failure = failureOf({ exit, output: stderr });
  if (failure) return unjudged(event, failure);
  const json = parseOutput(output);
  if (!json && event === "PreToolUse" && DECISION.test(output)) return unjudged(event, "printed no valid JSON.");
  if (!json) return { context: PRINTS_CONTEXT.includes(event) ? cut(output) : undefined };

  const { additionalContext: context, ...specific } = json.hookSpecificOutput ?? {};
  const forCall = event === "PreToolUse" ? specific : {};
  const reason = forCall.permissionDecisionReason ?? json.reason;
  const decision = forCall.permissionDecision ?? (event === "PreToolUse" && json.decision === "approve" && "allow");
  return {
    objection: json.decision === "block" || decision === "deny" ? objecting(reason) : undefined,
    stopReason: json.continue === false ? (json.stopReason ?? "It gave no reason.") : undefined,
    ...((decision === "allow" || decision === "ask") && { permission: decision, permissionReason: reason }),
    updatedInput: forCall.updatedInput,
    context,
    message: json.systemMessage,
  };
}

function parseOutput(output: string): z.infer<typeof Output> | undefined {
  // This takes off a BOM too, which `JSON.parse` would refuse.
  const json = output.trim();
  try {
    return json.startsWith("{") ? Output.parse(JSON.parse(json)) : undefined;
  } catch {
    return undefined;
  }
}
