import { messageOf } from "@troupe/protocol";
import type { Observable } from "rxjs";
import { assign, setup } from "xstate";
import { type Implementations, immediate, observed, promised, provideEffects } from "../effects.ts";
import { observe, type Supervisor } from "../observe.ts";

export interface BatchInput {
  apply: boolean;
  ship?: boolean;
  detach: boolean;
}

export type BatchStop = "interrupted" | "paused" | "over_budget";
export type BatchEnd = BatchStop | "completed" | "failed" | "blocked";

export interface BatchContext extends BatchInput {
  stop?: BatchStop;
  errors: string[];
  end?: BatchEnd;
}

interface Applied {
  /** A problem for each workspace that got none of its rows. */
  errors: string[];
  /** Rows that conflicted have gone back to their tasks, and are due again. */
  sentBack: boolean;
}

type StopEvent = { type: "stop"; kind: BatchStop };

const self = ({ context }: { context: BatchContext }) => context;

const batchEffects = {
  actors: {
    stops: observed<StopEvent, BatchContext>(),
    /** Stores the table, and settles which rows are due. */
    prepare: promised<void, BatchContext>(),
    dispatch: promised<void, BatchContext>(),
    /** Resolves when no row runs and none may start. */
    rows: promised<void, BatchContext>(),
    /** Puts the successful rows on their branches, and gives what went wrong. */
    ship: promised<string[], BatchContext>(),
    /** Delivers the successful rows to each workspace, or takes rows out again. */
    apply: promised<Applied, BatchContext>(),
    report: promised<BatchEnd, BatchContext>(),
  },
  actions: { holdRows: immediate(), interruptRows: immediate() },
};

export type BatchEffects = Implementations<typeof batchEffects>;

/** One actor a run of a batch. Rows stay out of its context, so it is as small for 100,000 as for one. */
export const batchMachine = setup({
  types: {
    context: {} as BatchContext,
    input: {} as BatchInput,
    events: {} as StopEvent | { type: "xstate.error.actor.*"; error: unknown },
  },
  actors: batchEffects.actors,
  actions: {
    ...batchEffects.actions,
    noteError: assign(({ context }, { error }: { error: unknown }) => ({
      errors: [...context.errors, messageOf(error)],
    })),
  },
  guards: {
    detaches: ({ context }) => context.detach && context.stop !== "interrupted",
    interrupted: ({ context }) => context.stop === "interrupted",
    toldToStop: ({ context }) => context.stop !== undefined,
    ships: ({ context }) => context.ship === true && context.stop !== "interrupted",
    applies: ({ context }) => context.apply && context.stop !== "interrupted",
    sentRowsBack: (_, { sentBack }: Applied) => sentBack,
    allSucceeded: ({ context }) => context.end === "completed",
    needsPerson: ({ context }) => context.end === "blocked",
    metOutage: ({ context }) => context.end === "paused",
    spentBudget: ({ context }) => context.end === "over_budget",
    leftUnfinished: ({ context }) => context.end === "interrupted",
  },
}).createMachine({
  id: "batch",
  context: ({ input }) => ({ ...input, errors: [] }),
  invoke: { id: "stops", src: "stops", input: self },
  on: {
    stop: { actions: assign({ stop: ({ event }) => event.kind }) },
    "xstate.error.actor.*": {
      target: ".reporting",
      actions: { type: "noteError", params: ({ event }) => event },
    },
  },
  initial: "preparing",
  states: {
    preparing: {
      tags: "preparing",
      invoke: { id: "prepare", src: "prepare", input: self, onDone: "dispatching" },
    },
    dispatching: {
      tags: "dispatching",
      invoke: {
        id: "dispatch",
        src: "dispatch",
        input: self,
        onDone: [{ guard: "detaches", target: "detached" }, { target: "running" }],
      },
    },
    running: {
      invoke: {
        id: "rows",
        src: "rows",
        input: self,
        onDone: [
          { guard: "ships", target: "shipping" },
          { guard: "applies", target: "applying" },
          { target: "reporting" },
        ],
      },
      initial: "working",
      states: {
        working: { always: { guard: "toldToStop", target: "draining" } },
        draining: { tags: "draining", entry: "holdRows", always: { guard: "interrupted", target: "interrupting" } },
        interrupting: { tags: "stopping", entry: "interruptRows" },
      },
    },
    shipping: {
      tags: "shipping",
      invoke: {
        id: "ship",
        src: "ship",
        input: self,
        onDone: [
          { guard: "applies", target: "applying", actions: assign({ errors: ({ event }) => event.output }) },
          { target: "reporting", actions: assign({ errors: ({ event }) => event.output }) },
        ],
      },
    },
    applying: {
      invoke: {
        id: "apply",
        src: "apply",
        input: self,
        onDone: [
          { guard: { type: "sentRowsBack", params: ({ event }) => event.output }, target: "dispatching" },
          {
            target: "reporting",
            actions: assign({ errors: ({ context, event }) => [...context.errors, ...event.output.errors] }),
          },
        ],
      },
    },
    reporting: {
      tags: "reporting",
      invoke: {
        id: "report",
        src: "report",
        input: self,
        onDone: { target: "ending", actions: assign({ end: ({ event }) => event.output }) },
        onError: "failed",
      },
    },
    ending: {
      always: [
        { guard: "allSucceeded", target: "completed" },
        { guard: "needsPerson", target: "blocked" },
        { guard: "metOutage", target: "paused" },
        { guard: "spentBudget", target: "over_budget" },
        { guard: "leftUnfinished", target: "interrupted" },
        { target: "failed" },
      ],
    },
    completed: { type: "final" },
    failed: { type: "final" },
    /** No row has failed, and some wait for a person. */
    blocked: { type: "final" },
    /** An outage. Like the next two, it leaves unfinished rows that the next run resumes. */
    paused: { type: "final" },
    over_budget: { type: "final" },
    interrupted: { type: "final" },
    /** The workers go on without it. */
    detached: { tags: "detached", type: "final" },
  },
});

/** Runs a batch's statechart, and completes when it has come to an end. */
export const runBatch = (effects: BatchEffects, input: BatchInput, supervisor: Supervisor): Observable<unknown> =>
  observe(batchMachine.provide(provideEffects(batchEffects, effects, (): [] => [])), input, supervisor);
