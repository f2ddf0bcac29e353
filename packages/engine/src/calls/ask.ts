import { isDeepStrictEqual } from "node:util";
import { askOf, type CallContext, given, type Verdict } from "@troupe/machines";
import { type Ask, callOf, type Outcome, type TaskState } from "@troupe/protocol";
import { filter, map, type Observable, of, startWith, take } from "rxjs";
import { notify } from "../hooks/around-turns.ts";
import type { RunContext } from "../run/context.ts";
import { replyRecorded } from "./call.ts";
import { decidedOutcome } from "./decision.ts";

export async function askPerson(run: RunContext, task: TaskState, context: CallContext, abandoned: AbortSignal) {
  if (!(await replyRecorded(run, task, context, abandoned))) return;
  const ask = given(askOf(context));
  const callId = context.call.id;
  const { ask: asked, decision } = callOf(task, callId) ?? {};
  const now = run.masker.redact(ask);
  // An earlier run may have asked already. An approval holds for as long as the change is the one that was shown.
  const stands = decision ? decision.type !== "approve" || diffIn(asked) === diffIn(now) : sameAsk(asked, now);
  if (stands) return;
  const writes = context.plan?.step === "run" ? context.plan.writes : undefined;
  run.log.record({ type: "call.asked", taskId: task.id, callId, ask, ...(writes && { writes }) });
  await run.log.commit();
  if (run.config.onAsk === "decline") return;
  const approval = `Troupe needs your permission to use ${context.call.name}`;
  await notify(run, task, now.reason, now.reason === "question" ? now.question : approval);
}

const diffIn = (ask: Ask | undefined) => (ask?.reason === "approval" ? ask.diff : undefined);

const sameAsk = (...asks: [Ask | undefined, Ask]): boolean =>
  isDeepStrictEqual(...(JSON.parse(JSON.stringify(asks)) as [unknown, unknown]));

export function awaitVerdict(run: RunContext, task: TaskState, context: CallContext): Observable<Verdict> {
  const { call } = context;
  const isDecided = () => callOf(task, call.id)?.decision !== undefined;
  if (!isDecided() && run.config.onAsk === "decline")
    return of({ type: "answered", outcome: declined(given(askOf(context))) });
  return run.log.recorded$.pipe(
    startWith(undefined),
    filter(isDecided),
    take(1),
    map((): Verdict => {
      const outcome = decidedOutcome(run, task, call.id);
      return outcome ? { type: "answered", outcome } : { type: "approved" };
    }),
  );
}

const declined = (ask: Ask): Outcome => ({
  status: "declined",
  text:
    ask.reason === "question"
      ? "Nobody is there to answer. Choose what seems best, and say in your result what you assumed."
      : `Not run: it needs approval, and nobody is there to give it. ${ask.why} Go on without it if you can.`,
});
