// A workflow as people see it: the phases and steps of its latest pass.
import {
  type EventOf,
  labelOf,
  type Step,
  type StepResult,
  type TroupeEvent,
  type WorkflowSource,
} from "@troupe/protocol";

export interface StepView {
  callId: string;
  step: Step;
  label: string;
  /** The events at which it started and ended. For a reused step they are those of the pass that ran it. */
  from: number;
  to?: number;
  reused: boolean;
  childId?: string;
  result?: StepResult;
  phase: Phase;
}

/** A loop that comes back to a title has a phase for each time round. */
export interface Phase {
  /** Absent for steps that have none. */
  title?: string;
  steps: StepView[];
  /** How many of its steps have ended, and of those, how many failed or were reused. */
  ended: number;
  failed: number;
  reused: number;
}

export interface Outline {
  source: WorkflowSource;
  phases: Phase[];
  /** The changes of state of a user's machine. Parallel states are joined by commas. */
  moves: { state: string; event: string; via?: string[]; seq: number; at: number }[];
  /** By call id, those of earlier passes too. A statechart's delays are left out. */
  steps: Map<string, StepView>;
}

export type StepStatus = "running" | "completed" | "failed" | "cancelled";

export function statusOfStep({ step, result }: StepView): StepStatus {
  if (!result) return "running";
  if (result.cancelled) return "cancelled";
  const { value, error } = result;
  const hasFailed = step.kind === "sh" ? Object(value).code !== 0 : value === (step.kind === "accept" ? false : null);
  return hasFailed || error !== undefined ? "failed" : "completed";
}

export const isUnderWay = ({ steps, ended }: Phase): boolean => ended < steps.length;

/** One step of the fold, in place but for the start of a pass. */
export function addToOutline(outline: Outline | undefined, event: TroupeEvent): Outline | undefined {
  if (event.type === "workflow.started") {
    return { source: event.source, phases: [], moves: [], steps: outline?.steps ?? new Map() };
  }
  if (!outline) return undefined;
  const known = "callId" in event ? outline.steps.get(event.callId ?? "") : undefined;
  switch (event.type) {
    case "workflow.noted": {
      const { note } = event;
      if (note.type === "state") outline.moves.push({ ...note, seq: event.seq, at: event.at });
      if (note.type === "phase" && !outline.phases.some(({ title }) => title === note.title)) {
        addPhase(outline, note.title);
      }
      break;
    }
    case "step.started": {
      const { callId, step, seq } = event;
      if (step.kind !== "sleep") addStep(outline, event, { callId, step, from: seq, ...known, reused: false });
      break;
    }
    case "step.reused":
      if (known) countEnd(addStep(outline, event, { ...known, reused: true }));
      break;
    case "call.delegated":
      if (known) known.childId = event.childId;
      break;
    case "step.ended":
      if (known) countEnd(Object.assign(known, { result: event.result, to: event.seq }));
      break;
  }
  return outline;
}

function addPhase({ phases }: Outline, title: string | undefined): Phase {
  const phase = { title, steps: [], ended: 0, failed: 0, reused: 0 };
  phases.push(phase);
  return phase;
}

function addStep(
  outline: Outline,
  { label, phase: title }: EventOf<"step.started" | "step.reused">,
  facts: Omit<StepView, "label" | "phase">,
): StepView {
  const { phases, steps } = outline;
  const latest = phases.findLast((phase) => phase.title === title);
  const isOver = (phase: Phase) => !isUnderWay(phase) && phase.steps.every(({ to = 0 }) => to < facts.from);
  const later = latest ? phases.slice(phases.lastIndexOf(latest) + 1) : [];
  const comesBack = latest && later.some((phase) => phase.steps.length > 0) && [latest, ...later].every(isOver);
  const phase = latest && !comesBack ? latest : addPhase(outline, title);
  const view = { ...facts, label: labelOf({ step: facts.step, label }), phase };
  phase.steps.push(view);
  steps.set(view.callId, view);
  return view;
}

function countEnd(step: StepView): void {
  step.phase.ended++;
  if (step.reused) step.phase.reused++;
  if (statusOfStep(step) === "failed") step.phase.failed++;
}

/** A phase's steps in the order of their starts, grouped so that each group began when the one before had ended. */
export function stagesOf({ steps }: Phase): StepView[][] {
  const stages: StepView[][] = [];
  let lastEnd = Number.NEGATIVE_INFINITY;
  for (const step of steps.toSorted((a, b) => a.from - b.from)) {
    if (step.from > lastEnd) stages.push([]);
    stages.at(-1)?.push(step);
    lastEnd = Math.max(lastEnd, step.to ?? Number.POSITIVE_INFINITY);
  }
  return stages;
}

/** The phases that the workflow announced and has not reached. */
export const phasesToCome = ({ source, phases }: Outline): string[] =>
  [...new Set(source.phases)].filter((title) => !phases.some((phase) => phase.title === title));

/** A task's result for a reader: text that it gave as a JSON value needs no quotes. */
export const readableResult = ({ result, output }: { result?: string | null; output?: unknown }): string =>
  typeof output === "string" ? output : (result ?? "");
