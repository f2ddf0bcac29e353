import { assign, not } from "xstate";
import { dueCalls } from "./schedule.ts";
import { NOTHING_TRIED, type TaskContext, taskSetup } from "./setup.ts";

const self = ({ context }: { context: TaskContext }) => context;

/** Steps that touch the journal or the disk run to their end; only states that wait give way to a stop. */
const givesWayToStop = { guard: "toldToStop", target: "#task.stopping" } as const;

/** One actor a task: decide, prepare a turn, request a reply, settle its calls, and again, until its work is delivered. */
export const taskMachine = taskSetup.createMachine({
  id: "task",
  context: ({ input }) => ({
    ...input,
    progress: { ended: false, openCalls: [], hasMessage: false },
    open: [],
    running: [],
    mistakes: 0,
    purpose: "turn",
    tried: NOTHING_TRIED,
  }),
  on: {
    stop: { actions: assign({ stop: ({ event }) => event.kind }) },
    "call.busy": { actions: { type: "noteActivity", params: ({ event }) => event } },
    "call.settled": { actions: { type: "forgetCall", params: ({ event }) => event } },
    "call.proposed": {
      actions: [
        { type: "forgetCall", params: ({ event }) => event },
        assign({ proposal: ({ event: { callId, result } }) => ({ callId, result }) }),
      ],
    },
    "call.suspended": {
      actions: [
        { type: "forgetCall", params: ({ event }) => event },
        assign({ stop: ({ context }) => context.stop ?? "halt" }),
      ],
    },
    "xstate.error.actor.*": { target: ".stopping", actions: { type: "crash", params: ({ event }) => event } },
  },
  initial: "deciding",
  states: {
    deciding: {
      entry: "loadProgress",
      always: [
        { guard: "hasEnded", target: "ended" },
        givesWayToStop,
        { guard: "hasOpenCalls", target: "settling" },
        { guard: "hasFailed", target: "ending", actions: { type: "endWith", params: { reason: "no_result" } } },
        { guard: "owesStopHooks", target: "runningStopHooks" },
        { guard: "hasResultToDeliver", target: "delivering" },
        { guard: "hasResult", target: "completing" },
        { guard: "handsTurnToPerson", target: "waitingForMessage" },
        {
          guard: "atMistakeLimit",
          target: "ending",
          actions: {
            type: "endWith",
            params: ({ context }) => ({ reason: "mistakes", mistake: context.progress.mistake ?? "no_tool" }),
          },
        },
        { target: "preparing", actions: "beginTurn" },
      ],
    },
    preparing: {
      invoke: {
        id: "prepare",
        src: "prepare",
        input: self,
        onDone: [
          {
            guard: { type: "mayCondense", params: ({ event }) => event.output },
            target: "requesting",
            actions: "askForSummary",
          },
          { target: "requesting" },
        ],
      },
    },
    requesting: {
      // The slot is held for as long as this state lasts, so a parent that waits for children holds none.
      invoke: { id: "slot", src: "slot", input: self },
      initial: "queued",
      states: {
        queued: { tags: "slot", always: givesWayToStop, on: { "slot.granted": "admitting" } },
        admitting: {
          tags: "model",
          invoke: {
            id: "admit",
            src: "admit",
            input: self,
            onDone: [
              { guard: { type: "admitted", params: ({ event }) => event.output }, target: "streaming" },
              { target: "#task.paused" },
            ],
          },
        },
        streaming: {
          tags: "model",
          always: { ...givesWayToStop, actions: "discardEarlyReads" },
          invoke: { id: "streamParser", src: "streamParser", input: self },
          on: {
            "call.ready": [
              {
                guard: { type: "onlyReadsSoFar", params: ({ event }) => event },
                actions: [
                  { type: "noteCall", params: ({ event }) => event },
                  { type: "startCalls", params: ({ event: { call, kind } }) => ({ calls: [{ call, kind }] }) },
                ],
              },
              { actions: { type: "noteCall", params: ({ event }) => event } },
            ],
            "reply.whole": [
              { guard: "isSummary", target: "#task.condensing" },
              // Recorded before the slot goes to the next task, whose budget check has to see what this reply cost.
              { target: "#task.deciding", actions: { type: "recordReply", params: ({ event }) => event } },
            ],
            "reply.failed": {
              target: "#task.recovering",
              actions: [
                "discardEarlyReads",
                { type: "noteFailure", params: ({ event }) => event },
                {
                  type: "recordFailure",
                  params: ({ context: { purpose, retryInMs }, event }) => ({ ...event, purpose, retryInMs }),
                },
              ],
            },
          },
        },
      },
    },
    recovering: {
      always: [
        { guard: "mayRetry", target: "backingOff" },
        { guard: "mayFallBack", target: "requesting", actions: ["fallBack", "resetRetries"] },
        { guard: "mayDropRefused", target: "requesting", actions: [{ type: "dropRefused", params: self }, "noteDrop"] },
        { guard: "isOutage", target: "paused", actions: { type: "reportOutage", params: self } },
        { guard: "isSummary", target: "condensing" },
        {
          guard: {
            type: "mayCondense",
            params: ({ context }) => ({ crowded: context.failure?.kind === "context_overflow" }),
          },
          target: "requesting",
          actions: "askForSummary",
        },
        {
          target: "ending",
          actions: {
            type: "endWith",
            params: ({ context }) => ({ reason: "refused", message: context.failure?.message ?? "" }),
          },
        },
      ],
    },
    backingOff: { tags: "retry", always: givesWayToStop, after: { backOff: "requesting" } },
    condensing: {
      tags: "condensing",
      entry: assign(({ context }) => ({ purpose: "turn", open: [], tried: { ...context.tried, retries: 0 } })),
      invoke: {
        id: "condense",
        src: "condense",
        input: ({ context, event }) => ({
          taskId: context.taskId,
          summary: event.type === "reply.whole" ? event.reply : undefined,
        }),
        onDone: "preparing",
      },
    },
    /** Out of budget, or in an outage. The task has not failed: the tree stops, and `resume` goes on from here. */
    paused: { tags: ["paused", "resting"], always: givesWayToStop },
    settling: {
      // Its executors do the work, and each of them says whether it rests.
      tags: ["calls", "resting"],
      always: [
        givesWayToStop,
        {
          guard: "hasDueCalls",
          actions: { type: "startCalls", params: ({ context }) => ({ calls: dueCalls(context.open) }) },
        },
        { guard: "callsAreOver", target: "deciding" },
      ],
      initial: "runningTools",
      states: {
        runningTools: {
          tags: "tool",
          always: [
            { guard: "waitsForPerson", target: "waitingForPerson" },
            { guard: "waitsForChildren", target: "waitingForChildren" },
          ],
        },
        waitingForPerson: { tags: "person", always: { guard: not("waitsForPerson"), target: "runningTools" } },
        waitingForChildren: { tags: "children", always: { guard: not("waitsForChildren"), target: "runningTools" } },
      },
    },
    runningStopHooks: {
      tags: "tool",
      invoke: {
        id: "stopHooks",
        src: "stopHooks",
        input: self,
        onDone: [
          {
            guard: { type: "stopWasRefused", params: ({ event }) => event.output },
            target: "deciding",
            actions: "withdrawResult",
          },
          { target: "deciding" },
        ],
      },
    },
    waitingForMessage: {
      tags: "message",
      always: givesWayToStop,
      invoke: { id: "messages", src: "messages", input: self },
      on: { "message.queued": "deciding" },
    },
    delivering: {
      // The delivery's actor does the work, and hears of a stop by itself.
      tags: ["delivering", "resting"],
      invoke: {
        id: "delivery",
        src: "delivery",
        input: ({ context }) => ({ taskId: context.taskId, ...context.proposal }),
      },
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
          { target: "deciding", actions: "withdrawResult" },
        ],
      },
    },
    /** A message that arrived meanwhile keeps the task open, so this too leads back to `deciding`. */
    completing: {
      invoke: {
        id: "complete",
        src: "complete",
        input: self,
        onDone: { target: "deciding", actions: "withdrawResult" },
      },
    },
    stopping: {
      tags: "stopping",
      always: [
        { guard: "cancelledAndQuiet", target: "ending", actions: { type: "endWith", params: { reason: "cancelled" } } },
        { guard: "callsAreOver", target: "suspended" },
      ],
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
