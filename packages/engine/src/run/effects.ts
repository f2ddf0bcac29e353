import { type Effects, given } from "@troupe/machines";
import { callOf, type TaskState, taskOf } from "@troupe/protocol";
import { askPerson, awaitVerdict } from "../calls/ask.ts";
import { commandSlot, declareIntent, planCall, recoverCall, runCall, settleCall } from "../calls/call.ts";
import { openChild } from "../children/new-task.ts";
import { childOutcome } from "../children/outcome.ts";
import { complete, end } from "../delivery/ending.ts";
import {
  apply,
  askForReview,
  catchUp,
  check,
  merge,
  sendBack,
  setUpCopy,
  setUpTarget,
  ship,
  slot,
  snapshot,
  verdict,
  verify,
} from "../delivery/steps.ts";
import { runStopHooks } from "../hooks/around-turns.ts";
import { condense } from "../turn/condense.ts";
import { fallBack, hasFallback } from "../turn/fallback.ts";
import { awaitMessage, prepare } from "../turn/prepare.ts";
import { loadProgress } from "../turn/progress.ts";
import { admit, dropRefused, recordFailure, recordReply, request, requestSlot } from "../turn/request.ts";
import { runProgram } from "../workflow/program.ts";
import { runningStepsOf, startedStepsOf } from "../workflow/running-steps.ts";
import { stepEffects, stepStops } from "../workflow/step-effects.ts";
import { crash, type RunContext } from "./context.ts";

const everyChart = {
  crash: (run: RunContext, _: TaskState, { error }: { error: unknown }) => crash(run, error),
};

const childOf = (task: TaskState, callId: string): string => given(callOf(task, callId)?.childId);

const call: Effects<[RunContext, TaskState]>["call"] = {
  ...{ ...everyChart, declareIntent, openChild },
  recover: recoverCall,
  plan: planCall,
  ask: askPerson,
  verdict: awaitVerdict,
  slot: commandSlot,
  run: runCall,
  childOutcome: (run, task, { call }) => childOutcome(run, taskOf(run.state, childOf(task, call.id))),
  settle: settleCall,
};

/** What each step of the charts does. */
export const effects: Effects<[RunContext, TaskState]> = {
  task: {
    ...{ ...everyChart, prepare, admit, recordReply, recordFailure, dropRefused, fallBack, complete, end },
    messages: awaitMessage,
    stopHooks: runStopHooks,
    slot: requestSlot,
    condense: (run, task, { summary }) => condense(run, task, summary),
    reportOutage({ stops }, _, { failure }) {
      stops.pause ??= { status: "failed", error: failure?.message, isOutage: true };
    },
  },
  call,
  step: { ...call, ...stepEffects },
  workflow: {
    ...{ ...everyChart, complete, end },
    drainSteps: async (_, task) => startedStepsOf(task)?.drain(),
    cancelSteps: (_, task) => runningStepsOf(task).cancelAll(),
  },
  isWorkflow: (_, task) => task.workflow !== undefined,
  runProgram,
  delivery: {
    ...everyChart,
    snapshot,
    check,
    slot,
    merge,
    catchUp,
    setUpCopy,
    verify,
    apply,
    setUpTarget,
    sendBack,
    askForReview,
    verdict,
    ship,
  },
  loadProgress,
  request,
  hasFallback,
  supervisor: ({ activity }) => activity,
  stops: ({ stops }, task) => stops.of(task.id),
  stepStops,
  kindOf: ({ host }, _, tool) => host.kindOf(tool),
  random: ({ random }) => random(),
  childInput: ({ config }, task, { call }) => ({
    taskId: childOf(task, call.id),
    interactive: false,
    maxRetries: config.maxRetries,
  }),
};
