import type { CallState, TaskState } from "./state.ts";

/** Stands in for a reply with nothing in it, since providers refuse an empty message. */
export const EMPTY_REPLY = "(no reply)";

export type Mistake = "empty" | "no_tool" | "call_as_text" | "cut_short" | "invalid" | "repeat";

/** What was wrong with the last reply, once its calls have settled. One useful call redeems a reply. */
export function mistakeOf({ reply, earlierCalls, queued }: TaskState): Mistake | undefined {
  if (!reply || reply.objection || queued.length > 0) return undefined;
  if (reply.calls.length === 0) {
    if (reply.text.trim() === EMPTY_REPLY) return "empty";
    return reply.stop === "length" ? "cut_short" : holdsCall(reply.text) ? "call_as_text" : "no_tool";
  }
  const valid = reply.calls.filter(({ outcome }) => outcome?.status !== "invalid");
  if (valid.length === 0) return "invalid";
  const earlier = earlierCalls.flat();
  return valid.every((state) => earlier.some((other) => repeats(state, other))) ? "repeat" : undefined;
}

/** How the chat templates of open models begin a call. A server that fails to parse one passes it on as text. */
const CALL_MARKUP =
  /<(?:[\w-]+:)?(?:tool_call|function_calls|function=|invoke name=)|\[TOOL_CALLS\]|<[|｜][^>]{0,20}(?:tool|python_tag|function_calls)/;
/** The whole reply is one call in JSON, fenced or not. */
const JSON_CALL =
  /^(?:```\w*\s*)?\[?\s*\{\s*(?:"type":\s*"function",\s*)?"name":\s*"[\w.-]+",\s*"(?:arguments|parameters)":/;
/** Roo Code's older form, in which the tool's name is the tag, at the end of the reply. */
const XML_CALL = /^<([a-z]+_[a-z_]+)>\s*<\w+>[\s\S]*<\/\1>$(?![\s\S])/m;

function holdsCall(text: string): boolean {
  // An answer may well quote such markup as code.
  const prose = text.replace(/```[\s\S]*?```|`[^`\n]*`/g, "").trim();
  return CALL_MARKUP.test(prose) || XML_CALL.test(prose) || JSON_CALL.test(text.trim());
}

const repeats = (a: CallState, b: CallState): boolean =>
  a.call.name === b.call.name &&
  !a.outcome?.polling &&
  a.outcome?.text === b.outcome?.text &&
  canonical(a.call.args) === canonical(b.call.args);

/** Key order and nulls for absent parameters do not make a call different. */
const canonical = (args: Record<string, unknown>): string =>
  JSON.stringify(
    Object.entries(args)
      .filter(([, value]) => value !== null)
      .sort(([a], [b]) => (a < b ? -1 : 1)),
  );
