import type { Tag } from "@troupe/protocol";
import { assign, setup } from "xstate";
import type { DeliveryEnded, DeliveryInput } from "../delivery/machine.ts";
import { immediate, observed, promised, type StopEvent, type StopKind, type TaskRef } from "../effects.ts";
import type { Ending, Proposal } from "../task/setup.ts";

export interface WorkflowInput extends TaskRef {
  hasEnded: boolean;
  isRoot: boolean;
}

export interface WorkflowContext extends WorkflowInput {
  /** What the program returned, as JSON. */
  proposal?: Proposal;
  stop?: StopKind;
  ending?: Ending;
}

export type ProgramEvent =
  /** It has a result to take, or has asked for a step. */
  | { type: "program.working" }
  /** It has taken every result there is, and its steps are under way. */
  | { type: "program.waiting" }
  | { type: "program.returned"; result: string }
  | { type: "program.threw"; message: string };

export const workflowEffects = {
  actors: {
    /** Waits for the steps under way, which hear of a stop by themselves. */
    drainSteps: promised<void, TaskRef>(),
    /** Cancels every step that has no result, those of earlier passes too. */
    cancelSteps: promised<void, TaskRef>(),
    complete: promised<void, WorkflowContext>(),
    end: promised<void, WorkflowContext>(),
  },
  actions: { crash: immediate<{ error: unknown }>() },
};

const self = ({ context }: { context: WorkflowContext }) => context;

/** One actor a workflow. Its program runs from the top each time, and the journal answers the steps that have ended. */
export const workflowMachine = setup({
  types: {
    context: {} as WorkflowContext,
    input: {} as WorkflowInput,
    events: {} as StopEvent | ProgramEvent | DeliveryEnded | { type: "xstate.error.actor.*"; error: unknown },
    tags: {} as Tag,
  },
  actors: {
    ...workflowEffects.actors,
    program: observed<ProgramEvent, TaskRef>(),
    delivery: observed<DeliveryEnded, DeliveryInput>(),
  },
  actions: { ...workflowEffects.actions, endWith: assign((_, ending: Ending) => ({ ending })) },
  guards: {
    hasEnded: ({ context }) => context.hasEnded,
    isRoot: ({ context }) => context.isRoot,
    toldToStop: ({ context }) => context.stop !== undefined,
    wasCancelled: ({ context }) => context.stop === "cancel",
    hasFailed: ({ context }) => context.ending !== undefined,
    workIsSafe: (_, { status }: DeliveryEnded) => status === "delivered" || status === "held",
    wasDiscarded: (_, { status }: DeliveryEnded) => status === "discarded",
    deliveryFailed: (_, { status }: DeliveryEnded) => status === "failed",
  },
}).createMachine({
  id: "workflow",
  context: ({ input }) => input,
  on: {
    stop: { actions: assign({ stop: ({ event }) => event.kind }) },
    "xstate.error.actor.*": { target: ".stopping", actions: { type: "crash", params: ({ event }) => event } },
  },
  initial: "starting",
  states: {
    starting: { always: [{ guard: "hasEnded", target: "ended" }, { target: "running" }] },
    running: {
      always: { guard: "toldToStop", target: "stopping" },
      invoke: { id: "program", src: "program", input: self },
      on: {
        "program.returned": {
          target: "cancellingSteps",
          actions: assign({ proposal: ({ event: { result } }) => ({ result }) }),
        },
        "program.threw": [
          // The run halts and nothing is cancelled, so its agents go on mid-task once the program has been mended.
          {
            guard: "isRoot",
            target: "stopping",
            actions: { type: "crash", params: ({ event }) => ({ error: event.message }) },
          },
          {
            target: "cancellingSteps",
            actions: { type: "endWith", params: ({ event }) => ({ reason: "refused", message: event.message }) },
          },
        ],
      },
      initial: "deciding",
      states: {
        deciding: { on: { "program.waiting": "waitingForSteps" } },
        // Its executors do the work, and each of them says whether it rests.
        waitingForSteps: { tags: ["calls", "children", "resting"], on: { "program.working": "deciding" } },
      },
    },
    cancellingSteps: {
      invoke: {
        id: "cancelSteps",
        src: "cancelSteps",
        input: self,
        onDone: [{ guard: "hasFailed", target: "ending" }, { target: "delivering" }],
      },
    },
    delivering: {
      tags: ["delivering", "resting"],
      invoke: { id: "delivery", src: "delivery", input: ({ context: { taskId } }) => ({ taskId }) },
      on: {
        "delivery.ended": [
          { guard: { type: "workIsSafe", params: ({ event }) => event }, target: "completing" },
          {
            guard: { type: "deliveryFailed", params: ({ event }) => event },
            target: "ending",
            actions: {
              type: "endWith",
              params: ({ event }) => ({ reason: "undelivered", message: event.problem ?? "" }),
            },
          },
          {
            guard: { type: "wasDiscarded", params: ({ event }) => event },
            target: "ending",
            actions: { type: "endWith", params: { reason: "discarded" } },
          },
          { target: "stopping" },
        ],
      },
    },
    completing: { invoke: { id: "complete", src: "complete", input: self, onDone: "ended" } },
    stopping: {
      tags: "stopping",
      invoke: {
        id: "drainSteps",
        src: "drainSteps",
        input: self,
        onDone: [
          { guard: "wasCancelled", target: "ending", actions: { type: "endWith", params: { reason: "cancelled" } } },
          { target: "suspended" },
        ],
      },
    },
    ending: {
      invoke: {
        id: "end",
        src: "end",
        input: self,
        onDone: "ended",
        onError: { target: "suspended", actions: { type: "crash", params: ({ event }) => event } },
      },
    },
    ended: { type: "final" },
    suspended: { type: "final" },
  },
});
