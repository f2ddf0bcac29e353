import { given, type ProgramEvent } from "@troupe/machines";
import {
  Step,
  type StepDisplay,
  type StepState,
  stepOf,
  type TaskState,
  type WorkflowHost,
  type WorkflowNote,
  workflowOf,
} from "@troupe/protocol";
import { hashOf } from "@troupe/workspace";
import { noteStepType } from "../delivery/result-types.ts";
import { crash, type RunContext } from "../run/context.ts";
import { parsed } from "../run/options.ts";
import { earlierStep, stillFits } from "./reuse.ts";
import type { RunningSteps } from "./running-steps.ts";

/** A step that the program waits for. */
interface Request extends StepDisplay {
  step: Step;
  key: string;
  /** The step that stands for it, if one does. */
  earlier: StepState | undefined;
  resolve(value: unknown): void;
  reject(error: Error): void;
}

/**
 * What a program sees of the engine. It is given one result at a time, the earliest in the journal first, and does
 * all it can before it gets the next. So a replay takes the same turns as the run that it repeats. No step starts
 * while there is a result to give: by then it is known which agents work at once, and which steps are still wanted.
 */
export function createReplay(
  run: RunContext,
  task: TaskState,
  steps: RunningSteps,
  { over, emit }: { over: AbortSignal; emit(event: ProgramEvent): void },
): WorkflowHost {
  const { state, log, masker } = run;
  const { id: taskId } = task;
  const workflow = workflowOf(task);
  const equalSteps = new Map<string, number>();
  const toStart = new Set<Request>();
  /** The latest first, so that the next is taken from the end. */
  const results: { request: Request; result: NonNullable<StepState["result"]> }[] = [];
  let phase: string | undefined;
  let notes = 0;
  let spent = 0;
  let scheduled = 0;
  let checking = 0;
  let isWaiting = false;

  /** Masked first, since the stored text that a resume runs holds masks in place of secrets. */
  function keyOf(step: Step): string {
    const hash = hashOf(JSON.stringify(masker.redact(step))).slice(0, 24);
    const count = (equalSteps.get(hash) ?? 0) + 1;
    equalSteps.set(hash, count);
    return `${hash}-${count}`;
  }

  /** No result is given meanwhile, so that their order does not depend on how long a check takes. */
  async function takeAfter(fits: Promise<boolean>, request: Request): Promise<void> {
    checking++;
    try {
      take((await fits) ? request : { ...request, earlier: undefined });
    } finally {
      checking--;
      schedule();
    }
  }

  function take(request: Request): void {
    const { earlier, label, phase } = request;
    if (over.aborted) return;
    if (earlier?.result && earlier.pass < workflow.pass) {
      log.record({ type: "step.reused", taskId, callId: earlier.call.id, label, phase });
    }
    if (earlier?.result) offer(request, earlier);
    else toStart.add(request);
    schedule();
  }

  function offer(request: Request, { result }: StepState): void {
    if (!result) return;
    let [low, high] = [0, results.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (given(results[middle]).result.seq > result.seq) low = middle + 1;
      else high = middle;
    }
    results.splice(low, 0, { request, result });
    schedule();
  }

  /** One immediate for each result, and a last one to start steps. Between two of them, the program does all it can. */
  function schedule(): void {
    if (over.aborted) return;
    if (isWaiting) emit({ type: "program.working" });
    isWaiting = false;
    for (; scheduled <= results.length; scheduled++) setImmediate(advance);
  }

  function advance(): void {
    scheduled--;
    try {
      if (over.aborted || checking > 0) return;
      const next = results.pop();
      if (next) give(next);
      else startSteps();
    } catch (error) {
      crash(run, error);
    }
  }

  function give({ request, result }: (typeof results)[number]): void {
    if (request.signal?.aborted) return;
    spent += result.usage?.outputTokens ?? 0;
    if (result.error === undefined) request.resolve(structuredClone(result.value ?? null));
    else request.reject(new Error(result.error));
  }

  function startSteps(): void {
    const requests = [...toStart].filter(({ signal }) => !signal?.aborted);
    toStart.clear();
    steps.start(
      requests.map((request) => {
        const state = journalStart(request);
        return { state, step: request.step, signal: request.signal, onEnd: () => offer(request, state) };
      }),
    );
    // A program with no step under way is busy with something of its own.
    isWaiting = steps.size > 0;
    if (isWaiting) emit({ type: "program.waiting" });
  }

  function journalStart({ key, step, earlier, label, phase }: Request): StepState {
    if (earlier?.pass === workflow.pass) return earlier;
    const callId = earlier?.call.id ?? `step-${workflow.steps.size + 1}`;
    log.record({ type: "step.started", taskId, callId, key, step, label, phase });
    return stepOf(task, callId);
  }

  function note(note: WorkflowNote): void {
    if (!over.aborted && ++notes > workflow.notes) log.record({ type: "workflow.noted", taskId, note });
  }

  return {
    step: (asked, shown = {}, resultType) =>
      new Promise((resolve, reject) => {
        if (over.aborted) return;
        const step = parsed(Step, asked);
        const [label, title] = [shown.label, shown.phase ?? phase].map((text) => text?.toString());
        const key = keyOf(step);
        if (resultType) noteStepType(task, key, resultType);
        const earlier = earlierStep(state, task, key);
        const request = { step, key, earlier, label, phase: title, signal: shown.signal, resolve, reject };
        if (resultType && earlier?.result) takeAfter(stillFits(earlier, resultType), request).catch(reject);
        else take(request);
      }),
    phase(title) {
      phase = String(title);
      note({ type: "phase", title: phase });
    },
    log: (text) => note({ type: "log", text: String(text) }),
    moved: (state, event, via) => note({ type: "state", state, event, via }),
    // A run's own limits suspend the workflow, and a later run may name others, so a program cannot count on them.
    budget: { total: null, spent: () => spent },
  };
}
