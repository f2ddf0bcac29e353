import { given, type RunStep } from "@troupe/machines";
import {
  callFor,
  type Step,
  type StepState,
  summarise,
  type TaskState,
  type TreeState,
  taskOf,
  workflowOf,
} from "@troupe/protocol";
import { fromEvent, lastValueFrom, merge, Observable, take, takeUntil } from "rxjs";
import { end } from "../delivery/ending.ts";
import { crash, type RunContext } from "../run/context.ts";
import { endStep } from "./step-result.ts";

/** A longer timer would overflow, and fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

interface Order {
  state: StepState;
  /** As the program gave it. The journal's has its secrets masked. */
  step: Step;
  signal?: AbortSignal;
  /** Called once its executor has ended, with or without a result. */
  onEnd(): void;
}

export interface RunningStep extends Order {
  cancellation: AbortController;
  /** No other agent was at work when it started. */
  isAlone: boolean;
}

const hasAgent = ({ step }: Order): boolean => step.kind === "agent" || step.kind === "draft" || step.kind === "accept";

const byTask = new WeakMap<TaskState, RunningSteps>();

/** A workflow that is stopped as it starts has none. */
export const startedStepsOf = (task: TaskState): RunningSteps | undefined => byTask.get(task);

/** Whether a run at rest only waits for a timer. A timer does not keep it from ending if it also needs a person. */
export function onlySleeps(state: TreeState): boolean {
  const sleeps = (task: TaskState) => task.reply?.calls.some(({ call }) => task.workflow && call.name === "sleep");
  return [...state.tasks.values()].some(sleeps) && summarise(state, state.rootId, { held: true }).waiting.length === 0;
}

export const runningStepsOf = (task: TaskState): RunningSteps => given(byTask.get(task));

/** The steps of one workflow that are under way. Each has a tool executor, like a model's call. */
export class RunningSteps {
  readonly #run: RunContext;
  readonly #task: TaskState;
  readonly #runStep: RunStep;
  readonly #steps = new Map<string, RunningStep>();
  readonly #underWay = new Set<Promise<void>>();
  #agents = 0;

  constructor(run: RunContext, task: TaskState, runStep: RunStep) {
    this.#run = run;
    this.#task = task;
    this.#runStep = runStep;
    byTask.set(task, this);
  }

  get size(): number {
    return this.#steps.size;
  }

  get(callId: string): RunningStep {
    return given(this.#steps.get(callId));
  }

  start(orders: readonly Order[]): void {
    this.#agents += orders.filter(hasAgent).length;
    const isAlone = this.#agents === 1;
    for (const order of orders) {
      const running = { ...order, isAlone, cancellation: new AbortController() };
      const cancel = () => this.#cancel([running]);
      this.#steps.set(order.state.call.id, running);
      order.signal?.addEventListener("abort", cancel);
      const done = this.#carryOut(running)
        .catch((error) => crash(this.#run, error))
        .then(() => {
          order.signal?.removeEventListener("abort", cancel);
          if (hasAgent(order)) this.#agents--;
          this.#steps.delete(order.state.call.id);
          this.#underWay.delete(done);
          order.onEnd();
        });
      this.#underWay.add(done);
    }
  }

  async drain(): Promise<void> {
    await Promise.all(this.#underWay);
  }

  async cancelAll(): Promise<void> {
    this.#cancel([...this.#steps.values()]);
    await this.drain();
    for (const state of workflowOf(this.#task).steps.values()) if (!state.result) await this.#endCancelled(state);
  }

  async #carryOut(running: RunningStep): Promise<void> {
    const { state, cancellation } = running;
    if (!state.outcome) await lastValueFrom(this.#execute(running), { defaultValue: undefined });
    const { activity } = this.#run;
    activity.setBusy(running, true);
    try {
      if (cancellation.signal.aborted) await this.#endCancelled(state);
      else if (state.outcome) await endStep(this.#run, this.#task, state);
    } finally {
      activity.setBusy(running, false);
    }
  }

  #execute({ state, step, cancellation }: RunningStep): Observable<unknown> {
    const { id: taskId } = this.#task;
    if (step.kind === "sleep") {
      const stopped$ = merge(this.#run.stops.of(taskId), fromEvent(cancellation.signal, "abort"));
      return this.#sleep(state, state.started.at + step.ms).pipe(takeUntil(stopped$), take(1));
    }
    return this.#runStep({
      taskId,
      call: callFor(state.call.id, step),
      kind: step.kind === "sh" || step.kind === "ask" ? "change" : "subtask",
      progress: state.childId ? "delegated" : state.intent ? "started" : undefined,
    });
  }

  #sleep({ call }: StepState, deadline: number): Observable<void> {
    const { clock, log } = this.#run;
    return new Observable((subscriber) => {
      const wait = () => clock.setTimeout(wake, Math.max(0, Math.min(deadline - clock.now(), LONGEST_TIMER_MS)));
      let timer = wait();
      const taskId = this.#task.id;
      function wake() {
        if (clock.now() < deadline) timer = wait();
        else {
          log.record({ type: "call.settled", taskId, callId: call.id, outcome: { status: "ok", text: "" } });
          subscriber.next();
        }
      }
      return () => clock.clearTimeout(timer);
    });
  }

  #cancel(steps: readonly RunningStep[]): void {
    const { state, log, stops } = this.#run;
    for (const running of steps.filter(({ cancellation }) => !cancellation.signal.aborted)) {
      const { childId } = running.state;
      if (childId && !taskOf(state, childId).ending) log.record({ type: "task.cancelled", taskId: childId });
      running.cancellation.abort();
    }
    stops.recheck();
  }

  /** Its agent has ended, unless an earlier run left it halted. */
  async #endCancelled(state: StepState): Promise<void> {
    const [run, task] = [this.#run, this.#task];
    const child = state.childId === undefined ? undefined : taskOf(run.state, state.childId);
    if (child && !child.ending) await end(run, child, { ending: { reason: "cancelled" } });
    if (!state.outcome) {
      const outcome = { status: "interrupted", text: "The workflow no longer waits for this step." } as const;
      run.log.record({ type: "call.settled", taskId: task.id, callId: state.call.id, outcome });
    }
    await endStep(run, task, state, { cancelled: true });
  }
}
