import type { Call, CallKind, Failure, Mistake, Outcome, Tag, Tokens } from "@troupe/protocol";
import { assign, enqueueActions, setup } from "xstate";
import type { DeliveryEnded, DeliveryInput } from "../delivery/machine.ts";
import {
  immediate,
  observed,
  promised,
  type SlotGranted,
  type StopEvent,
  type StopKind,
  type TaskRef,
  unwired,
} from "../effects.ts";
import type { ParserInput, Purpose } from "../stream-parser/machine.ts";
import type { Reply } from "../stream-parser/read-blocks.ts";
import type { Activity, CallInput, ExecutorEvent } from "../tool-executor/machine.ts";
import { isPassing, retryDelayMs } from "./retry.ts";
import { dueCalls } from "./schedule.ts";

const MISTAKE_LIMIT = 3;
const MAX_CONDENSES_A_TURN = 3;

export type OpenCall = Omit<CallInput, "taskId">;

/** A result that the model has offered; `callId` is absent if it did so in plain text. */
export interface Proposal {
  result: string;
  callId?: string;
}

/** What the journal says of a task. The chart picks its next step from this, after each turn and after a resume alike. */
export interface TaskProgress {
  ended: boolean;
  openCalls: OpenCall[];
  /** A result that no open call offers: a reply that counts as the answer, or one that is to be delivered again. */
  result?: string;
  /** It has given up, or has had all its tries at fitting its schema. */
  failure?: Outcome["failure"];
  mistake?: Mistake;
  hasMessage: boolean;
  /** If it stops with its last reply, the user's hooks have to agree first. */
  owesStopHooks?: boolean;
}

export interface TaskInput extends TaskRef {
  /** A person is there to answer a reply that calls no tool. */
  interactive: boolean;
  maxRetries: number;
}

export type Ending =
  | { reason: "mistakes"; mistake: Mistake }
  | { reason: "refused" | "undelivered"; message: string }
  | { reason: "no_result" }
  | { reason: "cancelled" }
  | { reason: "discarded" };

export interface FailedRequest {
  purpose: Purpose;
  failure: Failure;
  tokens: Tokens;
  costUsd?: number;
  retryInMs?: number;
}

export interface RunningCall {
  callId: string;
  /** Names its executor. Numbers are used again, because XState caches by the event types that an actor's id gives. */
  number: number;
  activity: Activity;
}

export interface TaskContext extends TaskInput {
  progress: TaskProgress;
  /** The reply's calls that have no result yet. */
  open: OpenCall[];
  /** Those whose executors have been started. */
  running: RunningCall[];
  proposal?: Proposal;
  mistakes: number;
  purpose: Purpose;
  /** What has been tried for the present request. */
  tried: { retries: number; condenses: number; dropping: Failure["kind"][] };
  failure?: Failure;
  /** Another model could take over from the one that failed. */
  hasFallback?: boolean;
  retryInMs?: number;
  stop?: StopKind;
  ending?: Ending;
}

export type ReplyEvent =
  | { type: "call.ready"; call: Call; kind: CallKind }
  | { type: "reply.whole"; reply: Reply }
  | { type: "reply.failed"; failure: Failure; tokens: Tokens; costUsd?: number; jitter: number; hasFallback: boolean };

export const NOTHING_TRIED: TaskContext["tried"] = { retries: 0, condenses: 0, dropping: [] };

const executorId = ({ number }: RunningCall) => `call:${number}`;

function notStarted({ running }: TaskContext, calls: OpenCall[]): OpenCall[] {
  const started = new Set(running.map(({ callId }) => callId));
  return calls.filter(({ call }) => !started.has(call.id));
}

/** What the task as a whole waits for. A person comes first, because that is what a person needs to see. */
function activityOf({ running }: TaskContext): Activity {
  const activities = running.map(({ activity }) => activity);
  return activities.includes("person") ? "person" : activities.includes("child") ? "child" : "working";
}

/** What `loadProgress` assigns. */
export const withProgress = ({ proposal }: TaskContext, progress: TaskProgress): Partial<TaskContext> => ({
  progress,
  open: progress.openCalls.filter(({ call }) => call.id !== proposal?.callId),
  proposal: progress.result === undefined ? proposal : { result: progress.result },
});

export const taskEffects = {
  actors: {
    messages: observed<{ type: "message.queued" }, TaskRef>(),
    /** Closes the user's turn. `crowded` says that the context window is nearly full. */
    prepare: promised<{ crowded: boolean }, TaskRef>(),
    slot: observed<SlotGranted, ParserInput>(),
    /** Journals the request, unless the budget is spent or the tree has met an outage. */
    admit: promised<{ admitted: boolean }, ParserInput>(),
    /** With no summary, the oldest turns are hidden instead. */
    condense: promised<void, TaskRef & { summary?: Reply }>(),
    stopHooks: promised<{ refused: boolean }, TaskContext>(),
    complete: promised<void, TaskContext>(),
    end: promised<void, TaskContext>(),
  },
  actions: {
    recordReply: immediate<{ reply: Reply }>(),
    recordFailure: immediate<FailedRequest>(),
    /** Gives the model up for this run, and switches to the next fallback. */
    fallBack: immediate(),
    reportOutage: immediate<{ failure?: Failure }>(),
    /** Takes the reasoning or the images that the provider has refused out of the conversation. */
    dropRefused: immediate<{ failure?: Failure }>(),
    /** Something broke that no model can mend, such as the journal. The whole tree halts. */
    crash: immediate<{ error: unknown }>(),
  },
};

const base = setup({
  types: {
    context: {} as TaskContext,
    input: {} as TaskInput,
    events: {} as
      | StopEvent
      | ReplyEvent
      | ExecutorEvent
      | DeliveryEnded
      | SlotGranted
      | { type: "message.queued" }
      | { type: "xstate.error.actor.*"; error: unknown },
    tags: {} as Tag,
  },
  actors: {
    ...taskEffects.actors,
    streamParser: observed<ReplyEvent, ParserInput>(),
    toolExecutor: observed<ExecutorEvent, CallInput>(),
    delivery: observed<DeliveryEnded, DeliveryInput>(),
  },
  guards: {
    toldToStop: ({ context }) => context.stop !== undefined,
    hasEnded: ({ context }) => context.progress.ended,
    hasOpenCalls: ({ context }) => context.open.length > 0 || context.running.length > 0,
    hasFailed: ({ context }) => context.progress.failure !== undefined,
    owesStopHooks: ({ context: { progress, proposal, interactive } }) =>
      progress.owesStopHooks === true &&
      !progress.hasMessage &&
      (proposal !== undefined || (interactive && progress.mistake === "no_tool")),
    stopWasRefused: (_, { refused }: { refused: boolean }) => refused,
    hasResult: ({ context }) => context.proposal !== undefined,
    /** A message keeps the task open, and unfinished work is not delivered. */
    hasResultToDeliver: ({ context }) => context.proposal !== undefined && !context.progress.hasMessage,
    handsTurnToPerson: ({ context }) => context.interactive && context.progress.mistake === "no_tool",
    atMistakeLimit: ({ context }) => context.progress.mistake !== undefined && context.mistakes + 1 >= MISTAKE_LIMIT,

    workIsSafe: (_, { status }: DeliveryEnded) => status === "delivered" || status === "held",
    wasDiscarded: (_, { status }: DeliveryEnded) => status === "discarded",
    deliveryFailed: (_, { status }: DeliveryEnded) => status === "failed",

    admitted: (_, { admitted }: { admitted: boolean }) => admitted,
    isSummary: ({ context }) => context.purpose === "summary",
    mayCondense: ({ context }, { crowded }: { crowded: boolean }) =>
      crowded && context.tried.condenses < MAX_CONDENSES_A_TURN,
    mayRetry: ({ context }) => context.retryInMs !== undefined,
    isOutage: ({ context: { failure } }) => failure !== undefined && (failure.kind === "outage" || isPassing(failure)),
    mayFallBack: ({ context: { failure, hasFallback = false } }) =>
      hasFallback && failure !== undefined && isPassing(failure),
    mayDropRefused: ({ context: { failure, tried } }) =>
      (failure?.kind === "stale_reasoning" || failure?.kind === "refused_image") &&
      !tried.dropping.includes(failure.kind),

    onlyReadsSoFar: ({ context }, { kind }: { kind: CallKind }) =>
      kind === "read" && context.purpose === "turn" && context.open.every((open) => open.kind === "read"),
    hasDueCalls: ({ context }) => notStarted(context, dueCalls(context.open)).length > 0,
    waitsForPerson: ({ context }) => activityOf(context) === "person",
    waitsForChildren: ({ context }) => activityOf(context) === "child",
    callsAreOver: ({ context }) => context.running.length === 0,
    cancelledAndQuiet: ({ context }) => context.stop === "cancel" && context.running.length === 0,
  },
  actions: {
    ...taskEffects.actions,
    loadProgress: (): void => unwired(),

    beginTurn: assign(({ context }) => ({
      mistakes: context.progress.mistake ? context.mistakes + 1 : 0,
      purpose: "turn" as const,
      tried: NOTHING_TRIED,
    })),
    askForSummary: assign(({ context: { tried } }) => ({
      purpose: "summary" as const,
      tried: { ...tried, retries: 0, condenses: tried.condenses + 1 },
    })),
    noteFailure: assign(
      ({ context }, { failure, jitter, hasFallback }: Extract<ReplyEvent, { type: "reply.failed" }>) => {
        const { retries } = context.tried;
        const retryInMs = retryDelayMs(failure, { retries, maxRetries: context.maxRetries, jitter });
        return { failure, hasFallback, retryInMs, tried: { ...context.tried, retries: retries + 1 } };
      },
    ),
    resetRetries: assign(({ context }) => ({ tried: { ...context.tried, retries: 0 } })),
    noteDrop: assign(({ context: { tried, failure } }) => ({
      tried: { ...tried, dropping: tried.dropping.concat(failure?.kind ?? []) },
    })),
    withdrawResult: assign({ proposal: undefined }),
    endWith: assign((_, ending: Ending) => ({ ending })),

    noteCall: assign(({ context }, { call, kind }: OpenCall) => ({ open: [...context.open, { call, kind }] })),
    noteActivity: assign(({ context }, { callId, activity }: Omit<RunningCall, "number">) => ({
      running: context.running.map((call) => (call.callId === callId ? { ...call, activity } : call)),
    })),
  },
  delays: { backOff: ({ context }) => context.retryInMs ?? 0 },
});

/** These spawn and stop executors, so their types need the actors above. */
export const taskSetup = base.extend({
  actions: {
    startCalls: enqueueActions(({ context, enqueue }, { calls }: { calls: OpenCall[] }) => {
      const running = [...context.running];
      for (const open of notStarted(context, calls)) {
        const call = { callId: open.call.id, number: (running.at(-1)?.number ?? 0) + 1, activity: "working" } as const;
        running.push(call);
        enqueue.spawnChild("toolExecutor", { id: executorId(call), input: { taskId: context.taskId, ...open } });
      }
      enqueue.assign({ running });
    }),
    forgetCall: enqueueActions(({ context: { running, open }, enqueue }, { callId }: { callId: string }) => {
      const ended = running.find((call) => call.callId === callId);
      if (ended) enqueue.stopChild(executorId(ended));
      enqueue.assign({
        running: running.filter((call) => call !== ended),
        open: open.filter(({ call }) => call.id !== callId),
      });
    }),
    /** Reads that started early belong to a reply that will never be journalled. */
    discardEarlyReads: enqueueActions(({ context, enqueue }) => {
      for (const call of context.running) enqueue.stopChild(executorId(call));
      enqueue.assign({ running: [], open: [] });
    }),
  },
});
