// Whether what a model gives to `attempt_completion` may go on to be delivered.
import { type Call, messageOf, type Outcome, type Plan, type TaskState } from "@troupe/protocol";
import { inParentPaths } from "../children/outcome.ts";
import type { RunContext } from "../run/context.ts";
import { listOf, openTodosNotice } from "./notices.ts";
import { resultTypeOf } from "./result-types.ts";
import { faultsOf } from "./schema.ts";

const MAX_MISFITS = 5;
const MAX_FAULTS_SHOWN = 10;

type Completion = Extract<Plan, { step: "complete" }>;

/** The call gets its outcome at once, and nothing is delivered. */
const settle = (outcome: Outcome): Plan => ({ step: "refuse", outcome });

export async function judgeResult(run: RunContext, task: TaskState, call: Call, plan: Completion): Promise<Plan> {
  const { schema } = task.delivery;
  if (call.args.result === null && (!schema || plan.givesUp)) {
    return settle({ status: "invalid", text: "Invalid arguments for attempt_completion:\n- result: is required" });
  }
  if (plan.givesUp) {
    const error = inParentPaths(run, task, plan.result).trim() || "It gave up, and did not say why.";
    return settle({ status: "ok", text: "You gave up.", failure: { cause: "gave_up", error } });
  }
  const open = task.todos.filter(({ status }) => status !== "completed").map(({ text }) => text);
  if (open.length > 0 && task.todoReminder === "due") {
    return settle({ status: "error", text: openTodosNotice(open), reminded: true });
  }
  if (!schema) return plan;

  let faults: string[] | undefined;
  const { values, syntaxError } = readingsOf(call, plan.result);
  for (const value of values) {
    const found = await faultsOf(value, schema, resultTypeOf(run, task));
    if (found.length === 0) return { step: "complete", result: JSON.stringify(value) };
    faults ??= syntaxError ? [...found, `Read as JSON text: ${syntaxError}`] : found;
  }
  const list = listOf((faults ?? []).slice(0, MAX_FAULTS_SHOWN));
  const tries = task.misfits + 1;
  const text = `Not completed: the result does not fit its schema (try ${tries} of ${MAX_MISFITS}).\n${list}`;
  const error = `${MAX_MISFITS} results did not fit the schema. In the last:\n${list}`;
  const failure = tries >= MAX_MISFITS ? ({ cause: "misfit", error } as const) : undefined;
  return settle({ status: "error", text, misfit: true, failure });
}

/** Text is JSON if that fits, and otherwise a string. A value that was sent as such has only the one reading. */
function readingsOf({ written, args }: Call, text: string): { values: unknown[]; syntaxError?: string } {
  const asString = typeof (written?.args.result ?? args.result) === "string" ? [text] : [];
  try {
    return { values: [JSON.parse(text), ...asString] };
  } catch (error) {
    return { values: [text], syntaxError: messageOf(error) };
  }
}

/** A result as its reader gets it. Paths are rewritten inside the strings of a typed one, so that it stays JSON. */
export function finalResult(run: RunContext, task: TaskState, text: string): { result: string; output?: unknown } {
  if (!task.delivery.schema && !task.workflow) return { result: inParentPaths(run, task, text) };
  const output = JSON.parse(text, (_, value) => (typeof value === "string" ? inParentPaths(run, task, value) : value));
  // What a workflow returns as text is read as text.
  return { result: task.workflow && typeof output === "string" ? output : JSON.stringify(output), output };
}
