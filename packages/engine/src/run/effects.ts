import type { Effects } from "@troupe/machines";
import { taskOf } from "@troupe/protocol";
import { filter, startWith } from "rxjs";
import { askPerson, verdictOf } from "../calls/ask.ts";
import { commandSlot, declareIntent, planCall, recoverCall, runCall, settleCall } from "../calls/call.ts";
import { childOf, childOutcome, openChild } from "../children/new-task.ts";
import { complete, end, merge } from "../delivery/ending.ts";
import { condense } from "../turn/condense.ts";
import { turnPreparer } from "../turn/prepare.ts";
import { standingOf } from "../turn/progress.ts";
import { admit, recordFailure, recordReply, request, requestSlot } from "../turn/request.ts";
import { crash, type RunContext } from "./context.ts";

/** What the machines' requests mean for one task of a running tree. */
export function effectsOf(run: RunContext, taskId: string): Effects {
  const { log, stops, host, config } = run;
  const task = taskOf(run.state, taskId);
  return {
    random: run.random,
    stops: () => stops.of(taskId),
    crash: (error) => crash(run, error),
    turn: {
      standing: () => standingOf(run, task),
      messages: () =>
        log.recorded$.pipe(
          startWith(undefined),
          filter(() => task.queued.length > 0),
        ),
      prepare: turnPreparer(run, task),
      slot: (purpose) => requestSlot(run, task, purpose),
      admit: () => admit(run, task),
      request: (purpose) => request(run, task, purpose),
      recordReply: (reply) => recordReply(run, task, reply),
      recordFailure: (failed) => recordFailure(run, task, failed),
      reportOutage({ message }) {
        stops.pause ??= { status: "failed", error: message, isOutage: true };
      },
      dropReasoning: () => log.record({ type: "reasoning.dropped", taskId }),
      condense: (summary) => condense(run, task, summary),
    },
    call: {
      kindOf: (tool) => host.kindOf(tool),
      recover: (call) => recoverCall(run, task, call),
      plan: (call) => planCall(run, task, call),
      ask: (call, ask, abandoned) => askPerson(run, task, call, ask, abandoned),
      verdict: (call, ask) => verdictOf(run, task, call, ask),
      slot: (call) => commandSlot(run, call),
      declareIntent: (call) => declareIntent(run, task, call),
      run: (call, abandoned) => runCall(run, task, call, abandoned),
      openChild: (call) => openChild(run, task, call),
      childInput: ({ call }) => ({
        taskId: childOf(task, call.id),
        interactive: false,
        maxRetries: config.maxRetries,
      }),
      childOutcome: ({ call }) => childOutcome(run, taskOf(run.state, childOf(task, call.id))),
      settle: (call, outcome, abandoned) => settleCall(run, task, call, outcome, abandoned),
    },
    result: {
      merge: (proposal) => merge(run, task, proposal),
      complete: (proposal) => complete(run, task, proposal),
      end: (ending) => end(run, task, ending),
    },
  };
}
