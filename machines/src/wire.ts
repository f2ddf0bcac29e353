import { type CallKind, parentIdOf } from "@troupe/protocol";
import { catchError, ignoreElements, map, type Observable, of } from "rxjs";
import { type AnyStateMachine, assign, type EventFromLogic, fromEventObservable, type InputFrom } from "xstate";
import { deliveryEffects, deliveryMachine } from "./delivery/machine.ts";
import { type Implementations, provideEffects, type StopEvent, type TaskRef } from "./effects.ts";
import { observe, type Supervisor } from "./observe.ts";
import { type ParserEvent, type ParserInput, type Purpose, streamParserMachine } from "./stream-parser/machine.ts";
import { type ReplySource, readBlocks } from "./stream-parser/read-blocks.ts";
import { taskMachine } from "./task/machine.ts";
import { type ReplyEvent, type TaskInput, type TaskProgress, taskEffects, withProgress } from "./task/setup.ts";
import { type CallContext, type CallInput, callEffects, toolExecutorMachine } from "./tool-executor/machine.ts";
import { type ProgramEvent, workflowEffects, workflowMachine } from "./workflow/machine.ts";

/** All that the machines of a task ask of the world. Each function gets the `Scope` of its task first. */
export interface Effects<Scope extends unknown[]> {
  task: Implementations<typeof taskEffects, Scope>;
  call: Implementations<typeof callEffects, Scope>;
  delivery: Implementations<typeof deliveryEffects, Scope>;
  workflow: Implementations<typeof workflowEffects, Scope>;
  /** The calls of a workflow. */
  step: Implementations<typeof callEffects, Scope>;
  isWorkflow(...scope: Scope): boolean;
  runProgram(...args: [...Scope, runStep: RunStep]): Observable<ProgramEvent>;
  supervisor(...scope: Scope): Supervisor;
  /** Every actor of a task hears these. A step can also be cancelled alone. */
  stops(...scope: Scope): Observable<StopEvent>;
  stepStops(...args: [...Scope, step: CallInput]): Observable<StopEvent>;
  loadProgress(...scope: Scope): TaskProgress;
  request(...args: [...Scope, purpose: Purpose]): ReplySource;
  hasFallback(...args: [...Scope, purpose: Purpose]): boolean;
  kindOf(...args: [...Scope, tool: string]): CallKind;
  random(...scope: Scope): number;
  /** The child that a call waits for. */
  childInput(...args: [...Scope, call: CallContext]): TaskInput;
}

/** Runs a task and all below it. Completes when the last of their actors has. */
export type RunTask = (input: TaskInput) => Observable<never>;

/** Runs one step of a workflow in a tool executor. */
export type RunStep = (input: CallInput) => Observable<never>;

/** Gives the machines their effects and joins them. Done once, however many tasks then run. */
export function wire<Scope extends unknown[]>(effects: Effects<Scope>, scopeOf: (ref: TaskRef) => Scope): RunTask {
  const run = <Machine extends AnyStateMachine>(
    machine: Machine,
    input: InputFrom<Machine> & TaskRef,
    stops$ = effects.stops(...scopeOf(input)),
  ) => observe(machine, input, effects.supervisor(...scopeOf(input)), stops$ as Observable<EventFromLogic<Machine>>);

  const runTask: RunTask = (input) => {
    const [scope, { taskId }] = [scopeOf(input), input];
    if (!effects.isWorkflow(...scope)) return run(task, input).pipe(ignoreElements());
    const facts = { hasEnded: effects.loadProgress(...scope).ended, isRoot: parentIdOf(taskId) === undefined };
    return run(workflow, { taskId, ...facts }).pipe(ignoreElements());
  };
  const runStep: RunStep = (input) =>
    run(stepExecutor, input, effects.stepStops(...scopeOf(input), input)).pipe(ignoreElements());

  /** Adds what the task must know and may not work out for itself, so that its transitions stay pure. */
  function forTask(event: ParserEvent, scope: Scope, purpose: Purpose): ReplyEvent {
    if (event.type === "call.ready") return { ...event, kind: effects.kindOf(...scope, event.call.name) };
    if (event.type !== "reply.failed") return event;
    return { ...event, jitter: effects.random(...scope), hasFallback: effects.hasFallback(...scope, purpose) };
  }

  function parseReply({ taskId, purpose }: ParserInput): Observable<ReplyEvent> {
    const scope = scopeOf({ taskId });
    const blocks$ = readBlocks(effects.request(...scope, purpose));
    return observe(streamParserMachine, { taskId, purpose }, effects.supervisor(...scope), blocks$).pipe(
      map((event) => forTask(event, scope, purpose)),
    );
  }

  function executorWith(implementations: Effects<Scope>["call"]) {
    const { actors, actions } = provideEffects(callEffects, implementations, scopeOf);
    return toolExecutorMachine.provide({
      actions,
      actors: {
        ...actors,
        child: fromEventObservable(({ input }) => runTask(effects.childInput(...scopeOf(input), input))),
      },
    });
  }
  const [toolExecutor, stepExecutor] = [executorWith(effects.call), executorWith(effects.step)];

  const delivery = deliveryMachine.provide(provideEffects(deliveryEffects, effects.delivery, scopeOf));

  const ofTask = provideEffects(taskEffects, effects.task, scopeOf);
  const task = taskMachine.provide({
    actors: {
      ...ofTask.actors,
      streamParser: fromEventObservable(({ input }) => parseReply(input)),
      toolExecutor: fromEventObservable(({ input }) =>
        run(toolExecutor, input).pipe(
          catchError((error) => {
            effects.call.crash(...scopeOf(input), { error });
            return of({ type: "call.suspended" as const, callId: input.call.id });
          }),
        ),
      ),
      delivery: fromEventObservable(({ input }) => run(delivery, input)),
    },
    actions: {
      ...ofTask.actions,
      loadProgress: assign(({ context }) => withProgress(context, effects.loadProgress(...scopeOf(context)))),
    },
  });

  const ofWorkflow = provideEffects(workflowEffects, effects.workflow, scopeOf);
  const workflow = workflowMachine.provide({
    actions: ofWorkflow.actions,
    actors: {
      ...ofWorkflow.actors,
      program: fromEventObservable(({ input }) => effects.runProgram(...scopeOf(input), runStep)),
      delivery: fromEventObservable(({ input }) => run(delivery, input)),
    },
  });

  return runTask;
}
