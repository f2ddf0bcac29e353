import type { Ask, Call, CallKind, Outcome, Plan, Tag } from "@troupe/protocol";
import { assign, emit, setup } from "xstate";
import { immediate, observed, promised, type SlotGranted, type StopEvent, type TaskRef } from "../effects.ts";

export interface CallInput extends TaskRef {
  call: Call;
  kind: CallKind;
  /** How far an earlier run got with this call. */
  progress?: "started" | "delegated";
}

export interface CallContext extends CallInput {
  plan?: Plan;
  approved: boolean;
  outcome?: Outcome;
  stopping: boolean;
}

/** What a person's decision, or the lack of a person, means for the call. */
export type Verdict = { type: "approved" } | { type: "answered"; outcome: Outcome };

export type Activity = "working" | "person" | "child";

export type ExecutorEvent = { callId: string } & (
  | { type: "call.busy"; activity: Activity }
  | { type: "call.settled" }
  /** Its result waits for the task's delivery, so the task will settle it. */
  | { type: "call.proposed"; result: string }
  /** It has no result yet, and will be taken up again on resume. */
  | { type: "call.suspended" }
);

const self = ({ context }: { context: CallContext }) => context;

type StepDone = { event: { output: Outcome | undefined } };

const outputOf = ({ event }: StepDone) => ({ outcome: event.output });

const recordOutcome = { target: "#tool-executor.recording", actions: { type: "keep", params: outputOf } } as const;

/** A step that gives an outcome cuts the call's way short. */
const recordAnyOutcome = { ...recordOutcome, guard: { type: "gaveOutcome", params: outputOf } } as const;

export const askOf = ({ plan }: CallContext): Ask | undefined =>
  plan?.step === "ask" ? plan.question : plan?.step === "run" || plan?.step === "delegate" ? plan.approval : undefined;

export const callEffects = {
  actors: {
    /** What became of a call that an earlier run began. Gives nothing if it is safe to run it afresh. */
    recover: promised<Outcome | undefined, CallContext>(),
    plan: promised<Plan, CallContext>(),
    ask: promised<void, CallContext>(),
    verdict: observed<Verdict, CallContext>(),
    slot: observed<SlotGranted, CallContext>(),
    /** Gives an outcome if the call cannot begin. */
    declareIntent: promised<Outcome | undefined, CallContext>(),
    run: promised<Outcome, CallContext>(),
    /** Gives an outcome if there is no child to wait for. */
    openChild: promised<Outcome | undefined, CallContext>(),
    /** Gives nothing if the child was halted. */
    childOutcome: promised<Outcome | undefined, CallContext>(),
    settle: promised<void, CallContext>(),
  },
  actions: { crash: immediate<{ error: unknown }>() },
};

/** One actor a call. It ends with the call's one result in the journal, or with the call untouched by this run. */
export const toolExecutorMachine = setup({
  types: {
    context: {} as CallContext,
    input: {} as CallInput,
    events: {} as StopEvent | Verdict | SlotGranted | { type: "xstate.error.actor.*"; error: unknown },
    emitted: {} as ExecutorEvent,
    tags: {} as Tag,
  },
  actors: { ...callEffects.actors, child: observed<never, CallContext>() },
  actions: {
    ...callEffects.actions,
    approve: assign({ approved: true }),
    keep: assign((_, { outcome }: { outcome: Outcome | undefined }) => ({ outcome })),
    report: emit(({ context }, { activity }: { activity: Activity }) => ({
      type: "call.busy" as const,
      callId: context.call.id,
      activity,
    })),
  },
  guards: {
    wasStarted: ({ context }) => context.progress === "started",
    wasDelegated: ({ context }) => context.progress === "delegated",
    toldToStop: ({ context }) => context.stopping,
    isRead: ({ context }) => context.kind === "read",
    gaveOutcome: (_, { outcome }: { outcome: Outcome | undefined }) => outcome !== undefined,
    isRefused: ({ context }) => context.plan?.step === "refuse",
    needsPerson: ({ context }) => askOf(context) !== undefined,
    isSubtask: ({ context }) => context.plan?.step === "delegate" || context.plan?.step === "review",
    isCompletion: ({ context }) => context.plan?.step === "complete",
  },
}).createMachine({
  id: "tool-executor",
  context: ({ input }) => ({ ...input, approved: false, stopping: false }),
  on: {
    // Steps that touch the journal or the disk run to their end; only states that wait give way to a stop.
    stop: { actions: assign({ stopping: true }) },
    "xstate.error.actor.*": { target: ".suspended", actions: { type: "crash", params: ({ event }) => event } },
  },
  initial: "received",
  states: {
    received: {
      always: [
        { guard: "wasDelegated", target: "delegating.waitingForChild" },
        { guard: "wasStarted", target: "recovering" },
        { target: "validating" },
      ],
    },
    recovering: {
      invoke: {
        id: "recover",
        src: "recover",
        input: self,
        onDone: [recordAnyOutcome, { target: "validating" }],
      },
    },
    validating: {
      invoke: {
        id: "plan",
        src: "plan",
        input: self,
        onDone: {
          target: "authorising",
          actions: assign(({ event: { output: plan } }) => ({
            plan,
            outcome: plan.step === "refuse" ? plan.outcome : undefined,
          })),
        },
      },
    },
    authorising: {
      always: [
        { guard: "toldToStop", target: "suspended" },
        { guard: "isRefused", target: "recording" },
        { guard: "needsPerson", target: "asking" },
        { guard: "isSubtask", target: "delegating" },
        { guard: "isCompletion", target: "proposed" },
        { guard: "isRead", target: "reading" },
        { target: "executing" },
      ],
    },
    asking: {
      invoke: { id: "ask", src: "ask", input: self, onDone: "waitingForPerson" },
    },
    waitingForPerson: {
      tags: ["person", "resting"],
      entry: { type: "report", params: { activity: "person" } },
      exit: { type: "report", params: { activity: "working" } },
      always: { guard: "toldToStop", target: "suspended" },
      invoke: { id: "verdict", src: "verdict", input: self },
      on: {
        approved: [
          { guard: "isSubtask", target: "delegating" },
          { guard: "isRead", target: "reading", actions: "approve" },
          { target: "executing", actions: "approve" },
        ],
        answered: { target: "recording", actions: { type: "keep", params: ({ event }) => event } },
      },
    },
    reading: {
      tags: "tool",
      always: { guard: "toldToStop", target: "suspended" },
      invoke: { id: "run", src: "run", input: self, onDone: recordOutcome },
    },
    executing: {
      // The slot is held for as long as this state lasts.
      invoke: { id: "slot", src: "slot", input: self },
      initial: "queued",
      states: {
        queued: {
          tags: "slot",
          always: { guard: "toldToStop", target: "#tool-executor.suspended" },
          on: { "slot.granted": "declaringIntent" },
        },
        declaringIntent: {
          invoke: {
            id: "declareIntent",
            src: "declareIntent",
            input: self,
            onDone: [recordAnyOutcome, { target: "running" }],
          },
        },
        running: {
          tags: "tool",
          // A change is interrupted by its host, which gives an outcome once the processes are gone.
          invoke: { id: "run", src: "run", input: self, onDone: recordOutcome },
        },
      },
    },
    delegating: {
      entry: { type: "report", params: { activity: "child" } },
      initial: "opening",
      states: {
        opening: {
          invoke: {
            id: "openChild",
            src: "openChild",
            input: self,
            onDone: [recordAnyOutcome, { target: "waitingForChild" }],
          },
        },
        // The child hears of a stop by itself, and no child outlives its parent: this waits for it in any case.
        waitingForChild: {
          tags: ["children", "resting"],
          invoke: { id: "child", src: "child", input: self, onDone: "collecting" },
        },
        collecting: {
          invoke: {
            id: "childOutcome",
            src: "childOutcome",
            input: self,
            onDone: [recordAnyOutcome, { target: "#tool-executor.suspended" }],
          },
        },
      },
    },
    recording: {
      invoke: { id: "settle", src: "settle", input: self, onDone: "settled" },
    },
    settled: {
      type: "final",
      entry: emit(({ context }) => ({ type: "call.settled", callId: context.call.id })),
    },
    proposed: {
      type: "final",
      entry: emit(({ context: { call, plan } }) => ({
        type: "call.proposed",
        callId: call.id,
        result: plan?.step === "complete" ? plan.result : "",
      })),
    },
    suspended: {
      type: "final",
      entry: emit(({ context }) => ({ type: "call.suspended", callId: context.call.id })),
    },
  },
});
