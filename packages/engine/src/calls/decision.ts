import { userMessage } from "@troupe/context";
import { callOf, type Outcome, type TaskState } from "@troupe/protocol";
import type { RunContext } from "../run/context.ts";

/**
 * The call's result if a person has refused or answered it. That is final: it is read before any rule, and again at
 * the last moment before the call has an effect, because a later run may allow what an earlier one asked about.
 */
export function decidedOutcome({ project }: RunContext, task: TaskState, callId: string): Outcome | undefined {
  const { ask, decision } = callOf(task, callId) ?? {};
  if (!ask || !decision || decision.type === "approve") return undefined;
  if (decision.type === "deny") {
    const refusal = ask.reason === "question" ? "The user chose not to answer." : "The user refused this call.";
    return { status: "denied", text: decision.reason ? `${refusal}\n${userMessage(decision.reason)}` : refusal };
  }
  const chosen = ask.reason === "question" ? ask.suggestions.find(({ text }) => text === decision.text) : undefined;
  const mode = project.modes.find(({ slug }) => slug === chosen?.mode)?.slug;
  return { status: "ok", text: userMessage(decision.text), mode };
}
