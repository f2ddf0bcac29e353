import type { Tag } from "@troupe/protocol";
import { assign, emit, setup } from "xstate";
import { immediate, observed, promised, type SlotGranted, type StopEvent, type TaskRef } from "../effects.ts";

/** How often work is merged afresh because the files changed under the merge. */
const MAX_MERGES = 5;

export interface DeliveryInput extends TaskRef {
  /** The call that offered the result, unless the model gave it as plain text. */
  callId?: string;
  result?: string;
}

/** What a look at the finished work found. */
export interface Work {
  /** Its snapshot, if it is in a copy. */
  head?: string;
  /** Why it cannot be delivered as it is. */
  problem?: string;
  /** Its task has a check of its own to pass. */
  check?: boolean;
  /** A person has to accept it, and has not yet. */
  review?: boolean;
  /** `none` if it is where it belongs already: it was done in that folder, or changed nothing. */
  next?: "merge" | "hold" | "ship" | "none";
}

/** The work merged with its target, in the store only. Applying it takes the target from one snapshot to the other. */
export interface Merge {
  from: string;
  to: string;
  /** What the work's author has to resolve. */
  conflict?: string;
  /** The merged files have to pass the project's `verify` first. */
  verify?: boolean;
}

export interface DeliveryContext extends DeliveryInput {
  work: Work;
  merge?: Merge;
  problem?: string;
  /** For each merge that could not be applied: the paths that had changed meanwhile. */
  overtaken: string[][];
  stopping: boolean;
}

/** `returned` work is back with its author. `suspended` work is as it was, for a later run to deliver. */
export type DeliveryEnded = {
  type: "delivery.ended";
  status: "delivered" | "held" | "returned" | "discarded" | "failed" | "suspended";
  problem?: string;
};

/** `withdrawn`: a message has come for the task, so it has more to do first. */
export type ReviewVerdict = { type: "accepted" | "discarded" | "withdrawn" } | { type: "sentBack"; problem: string };

/** What a change to a folder found in its way. If it is anything, nothing was changed. */
type Blocked = string[] | undefined;

export const deliveryEffects = {
  actors: {
    snapshot: promised<Work, DeliveryContext>(),
    /** Like `verify`, it gives what is wrong, if anything is. */
    check: promised<string | undefined, DeliveryContext>(),
    askForReview: promised<void, DeliveryContext>(),
    verdict: observed<ReviewVerdict, DeliveryContext>(),
    /** The right to change the target, which one delivery has at a time. */
    slot: observed<SlotGranted, DeliveryContext>(),
    merge: promised<Merge, DeliveryContext>(),
    /** Puts the merged files in a copy, where a conflict can be resolved and `verify` can run. */
    catchUp: promised<Blocked, DeliveryContext>(),
    setUpCopy: promised<void, DeliveryContext>(),
    verify: promised<string | undefined, DeliveryContext>(),
    apply: promised<Blocked, DeliveryContext>(),
    setUpTarget: promised<void, DeliveryContext>(),
    /** Puts the work on a branch, in place of a merge. */
    ship: promised<void, DeliveryContext>(),
    /** Tells the author of the problem. False if nobody can mend it, or the author has had enough tries. */
    sendBack: promised<boolean, DeliveryContext>(),
  },
  actions: { crash: immediate<{ error: unknown }>() },
};

const self = ({ context }: { context: DeliveryContext }) => context;
const outputOf = <Output>({ event }: { event: { output: Output } }) => ({ output: event.output });

const ifToldToStop = { guard: "toldToStop", target: "#delivery.suspended" } as const;
const ifFaulted = {
  guard: { type: "foundProblem", params: outputOf<string | undefined> },
  target: "#delivery.returning",
  actions: { type: "noteProblem", params: outputOf<string | undefined> },
} as const;
const ifOvertaken = {
  guard: { type: "wasOvertaken", params: outputOf<Blocked> },
  target: "#delivery.overtaken",
  actions: { type: "noteOvertaken", params: outputOf<Blocked> },
} as const;

const final = (status: DeliveryEnded["status"]) =>
  ({ type: "final", entry: { type: "report", params: { status } } }) as const;

/** One actor for each time that finished work is offered. It keeps nothing: a later run starts again from the top. */
export const deliveryMachine = setup({
  types: {
    context: {} as DeliveryContext,
    input: {} as DeliveryInput,
    events: {} as StopEvent | SlotGranted | ReviewVerdict | { type: "xstate.error.actor.*"; error: unknown },
    emitted: {} as DeliveryEnded,
    tags: {} as Tag,
  },
  actors: deliveryEffects.actors,
  actions: {
    ...deliveryEffects.actions,
    noteProblem: assign((_, { output }: { output: string | undefined }) => ({ problem: output })),
    noteOvertaken: assign(({ context }, { output = [] }: { output: Blocked }) => ({
      overtaken: [...context.overtaken, output],
    })),
    noteGivingUp: assign(({ context }) => ({
      problem: `No file was changed, because these are in the way or keep changing: ${[...new Set(context.overtaken.flat())].join(", ")}`,
    })),
    report: emit(({ context }, { status }: Pick<DeliveryEnded, "status">) => ({
      type: "delivery.ended" as const,
      status,
      problem: context.problem,
    })),
  },
  guards: {
    toldToStop: ({ context }) => context.stopping,
    hasProblem: ({ context }) => context.problem !== undefined,
    foundProblem: (_, { output }: { output: string | undefined }) => output !== undefined,
    needsCheck: ({ context }) => context.work.check === true && context.overtaken.length === 0,
    needsReview: ({ context }) => context.work.review === true,
    needsMerge: ({ context }) => context.work.next === "merge",
    isToBeShipped: ({ context }) => context.work.next === "ship",
    isToBeHeld: ({ context }) => context.work.next === "hold",
    needsCopy: (_, { output }: { output: Merge }) => output.conflict !== undefined || output.verify === true,
    wasOvertaken: (_, { output }: { output: Blocked }) => output !== undefined,
    mayMergeAgain: ({ context }) => context.overtaken.length < MAX_MERGES,
    wentBack: (_, { output }: { output: boolean }) => output,
  },
}).createMachine({
  id: "delivery",
  context: ({ input }) => ({ ...input, work: {}, overtaken: [], stopping: false }),
  on: {
    // Steps that touch the journal or the disk run to their end; only states that wait give way to a stop.
    stop: { actions: assign({ stopping: true }) },
    "xstate.error.actor.*": { target: ".suspended", actions: { type: "crash", params: ({ event }) => event } },
  },
  initial: "snapshotting",
  states: {
    snapshotting: {
      tags: "merging",
      invoke: {
        id: "snapshot",
        src: "snapshot",
        input: self,
        onDone: {
          target: "inspecting",
          actions: assign(({ event: { output: work } }) => ({ work, problem: work.problem })),
        },
      },
    },
    inspecting: {
      always: [
        { guard: "hasProblem", target: "returning" },
        { guard: "needsCheck", target: "checking" },
        { target: "ready" },
      ],
    },
    checking: {
      tags: "verify",
      invoke: { id: "check", src: "check", input: self, onDone: [ifToldToStop, ifFaulted, { target: "ready" }] },
    },
    ready: {
      always: [
        { guard: "isToBeHeld", target: "held" },
        { guard: "isToBeShipped", target: "shipping" },
        { guard: "needsReview", target: "askingForReview" },
        { guard: "needsMerge", target: "landing" },
        { target: "delivered" },
      ],
    },
    askingForReview: {
      invoke: { id: "askForReview", src: "askForReview", input: self, onDone: "awaitingReview" },
    },
    awaitingReview: {
      tags: ["review", "resting"],
      always: ifToldToStop,
      invoke: { id: "verdict", src: "verdict", input: self },
      on: {
        // The copy may have changed during the wait, and then what it holds now has not been accepted.
        accepted: "snapshotting",
        sentBack: { target: "returning", actions: assign({ problem: ({ event }) => event.problem }) },
        discarded: "discarded",
        withdrawn: "suspended",
      },
    },
    shipping: { tags: "shipping", invoke: { id: "ship", src: "ship", input: self, onDone: "delivered" } },
    landing: {
      // The target's merge slot is held for as long as this state lasts.
      invoke: { id: "slot", src: "slot", input: self },
      initial: "queued",
      states: {
        queued: { tags: "slot", always: ifToldToStop, on: { "slot.granted": "merging" } },
        merging: {
          tags: "merging",
          invoke: {
            id: "merge",
            src: "merge",
            input: self,
            onDone: [
              {
                guard: { type: "needsCopy", params: outputOf },
                target: "catchingUp",
                actions: assign(({ event: { output: merge } }) => ({ merge, problem: merge.conflict })),
              },
              { target: "applying", actions: assign({ merge: ({ event }) => event.output }) },
            ],
          },
        },
        catchingUp: {
          tags: "merging",
          invoke: { id: "catchUp", src: "catchUp", input: self, onDone: [ifOvertaken, { target: "settingUpCopy" }] },
        },
        settingUpCopy: {
          tags: "setup",
          invoke: {
            id: "setUpCopy",
            src: "setUpCopy",
            input: self,
            onDone: [ifToldToStop, { guard: "hasProblem", target: "#delivery.returning" }, { target: "verifying" }],
          },
        },
        verifying: {
          tags: "verify",
          invoke: {
            id: "verify",
            src: "verify",
            input: self,
            onDone: [ifToldToStop, ifFaulted, { target: "applying" }],
          },
        },
        applying: {
          tags: "merging",
          invoke: { id: "apply", src: "apply", input: self, onDone: [ifOvertaken, { target: "settingUpTarget" }] },
        },
        settingUpTarget: {
          tags: "setup",
          invoke: { id: "setUpTarget", src: "setUpTarget", input: self, onDone: "#delivery.delivered" },
        },
      },
    },
    overtaken: {
      always: [
        { guard: "mayMergeAgain", target: "snapshotting" },
        { target: "returning", actions: "noteGivingUp" },
      ],
    },
    returning: {
      invoke: {
        id: "sendBack",
        src: "sendBack",
        input: self,
        onDone: [{ guard: { type: "wentBack", params: outputOf }, target: "returned" }, { target: "failed" }],
      },
    },
    delivered: final("delivered"),
    /** The work stays in the store, and a later delivery can merge it. */
    held: final("held"),
    returned: final("returned"),
    discarded: final("discarded"),
    failed: final("failed"),
    suspended: final("suspended"),
  },
});
