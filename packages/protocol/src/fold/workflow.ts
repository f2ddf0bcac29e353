import type { Call } from "../conversation.ts";
import type { EventOf } from "../events.ts";
import { firstChars } from "../text.ts";
import { addUsage, NO_USAGE } from "../usage.ts";
import type { Step, WorkflowReport } from "../workflow.ts";
import { type StepState, type TaskState, type TreeState, taskOf, type WorkflowState } from "./state.ts";

const LABEL_CHARS = 80;

export function workflowOf({ id, workflow }: TaskState): WorkflowState {
  if (!workflow) throw new Error(`The task ${id} is no workflow.`);
  return workflow;
}

export function stepOf(task: TaskState, callId: string): StepState {
  const state = workflowOf(task).steps.get(callId);
  if (!state) throw new Error(`The journal has no step ${callId} in ${task.id}.`);
  return state;
}

export const startsAgent = (step: Step): step is Extract<Step, { prompt: string }> => "prompt" in step;

/** A command and a question are the very calls that a model makes. */
export function callFor(id: string, step: Step): Call {
  const { kind, ...args } = step;
  const name = kind === "sh" ? "execute_command" : kind === "ask" ? "ask_followup_question" : kind;
  return { type: "call", id, name, args: startsAgent(step) ? { prompt: step.prompt, ...step.options } : args };
}

export function labelOf({ step, label }: Pick<StepState, "step" | "label">): string {
  const [subject] = Object.values(callFor("", step).args);
  return label ?? firstChars(`${step.kind} ${subject}`.replace(/\s+/g, " "), LABEL_CHARS);
}

export function startPass(task: TaskState, { source, args }: EventOf<"workflow.started">): void {
  const earlier = task.workflow ?? { pass: 0, ranFrom: [], steps: new Map(), byKey: new Map(), agents: 0 };
  task.workflow = { ...earlier, source, args, pass: earlier.pass + 1, notes: 0 };
  task.title = source.description ? `${source.name}: ${source.description}` : source.name;
  // Its open calls are the steps under way. One of an earlier pass is open again once this pass asks for it.
  task.reply = { text: "", stop: "stop", calls: [] };
}

export function startStep(task: TaskState, event: EventOf<"step.started">): void {
  const { callId, key, step, label, phase, seq, at } = event;
  const workflow = workflowOf(task);
  const { pass, ranFrom, steps, byKey } = workflow;
  const state = steps.get(callId) ?? {
    ...{ call: callFor(callId, step), step, pass, reused: false, started: { seq, at } },
    ordinal: startsAgent(step) ? ++workflow.agents : 0,
  };
  steps.set(callId, Object.assign(state, { pass, label, phase }));
  byKey.set(key, state);
  task.callIds.add(callId);
  task.reply?.calls.push(state);
  if (ranFrom.at(-1)?.pass !== pass) ranFrom.push({ pass, seq });
}

export function reuseStep(task: TaskState, { callId, label, phase }: EventOf<"step.reused">): void {
  Object.assign(stepOf(task, callId), { pass: workflowOf(task).pass, reused: true, label, phase });
}

export function endStep(task: TaskState, { callId, result, seq }: EventOf<"step.ended">): void {
  const state = stepOf(task, callId);
  state.result = { ...result, seq };
  const index = task.reply?.calls.indexOf(state) ?? -1;
  if (index >= 0) task.reply?.calls.splice(index, 1);
}

/** Whether a restore has taken the step's changes out of the workspace. */
export function isUndone(tree: TreeState, task: TaskState, { childId, result, started }: StepState): boolean {
  const child = childId === undefined ? undefined : taskOf(tree, childId);
  if (!result?.files?.length && !child?.delivered.length) return false;
  const restores = [...task.restores, ...(child?.restores ?? [])].filter(({ seq }) => seq > started.seq);
  const last = restores.sort((a, b) => a.seq - b.seq).at(-1);
  if (!last) return false;
  // It may have gone back only as far as some later change.
  const changedAt = child?.delivered.at(-1)?.seq ?? started.seq;
  return !task.checkpoints.some(
    ({ kind, after, seq }) => kind !== "restore" && after === last.after && seq >= changedAt,
  );
}

export function reportOf(tree: TreeState, task: TaskState): WorkflowReport {
  const { source, pass, byKey } = workflowOf(task);
  const steps = [...byKey.values()].filter(({ step }) => step.kind !== "sleep");
  const present = steps.filter((state) => state.pass === pass);
  const reused = present.filter((state) => state.reused);
  const gone = task.ending?.status === "completed" ? steps.filter((state) => state.pass < pass) : [];
  return {
    name: source.name,
    pass,
    reused: reused.length,
    ran: present.length - reused.length,
    saved: reused.reduce((sum, { result }) => addUsage(sum, result?.usage ?? NO_USAGE), NO_USAGE),
    gone: gone
      .filter((state) => state.result?.files?.length && !isUndone(tree, task, state))
      .map((state) => ({ label: labelOf(state), taskId: state.childId, files: state.result?.files ?? [] })),
  };
}

/** An agent of an earlier pass does nothing, and waits for nobody, until this pass asks for it. */
export function wantedChildren<Child extends { id: string }>(
  { workflow, reply }: TaskState,
  children: Child[],
): Child[] {
  if (!workflow) return children;
  const wanted = new Set(reply?.calls.map(({ childId }) => childId));
  return children.filter(({ id }) => wanted.has(id));
}
