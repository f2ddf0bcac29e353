// The steps of a delivery in which a person decides what becomes of the work.
import { userMessage } from "@troupe/context";
import { type DeliveryContext, given, type ReviewVerdict } from "@troupe/machines";
import { type TaskState, taskOf, unmergedOf } from "@troupe/protocol";
import { filter, map, type Observable, startWith, take } from "rxjs";
import { inParentPaths } from "../children/outcome.ts";
import { notify } from "../hooks/around-turns.ts";
import type { RunContext } from "../run/context.ts";
import { checkFor } from "./check.ts";

export async function askForReview(run: RunContext, task: TaskState, { result = "" }: DeliveryContext): Promise<void> {
  const { before, after: head } = given(unmergedOf(task));
  // An earlier run may have asked about the very same work.
  if (task.review?.head === head) return;
  const files = await run.folders.store.changedPaths(before, head);
  if (task.queued.length > 0) return;
  const [command, passed] = [checkFor(run, task), task.checks.last];
  run.log.record({
    type: "review.asked",
    taskId: task.id,
    ...{ reviewId: `review-${run.state.seq + 1}`, head, files, result: inParentPaths(run, task, result) },
    check: command && passed && { command: command.shown ?? command.command, output: passed.output },
  });
  await run.log.commit();
  // For the root, since whatever a hook wrote in the task's own copy would have to be reviewed anew.
  await notify(run, taskOf(run.state, run.state.rootId), "approval", `The work of ${task.id} waits for your review`);
}

export const verdict = ({ log }: RunContext, task: TaskState): Observable<ReviewVerdict> =>
  log.recorded$.pipe(
    startWith(undefined),
    map(() => verdictOn(task)),
    filter((found) => found !== undefined),
    take(1),
  );

function verdictOn({ review }: TaskState): ReviewVerdict | undefined {
  if (!review) return { type: "withdrawn" };
  const { decision } = review;
  if (decision?.type !== "deny") return decision && { type: "accepted" };
  if (!decision.reason?.trim()) return { type: "discarded" };
  const lead = "The user has reviewed your work and sends it back. It was not merged.";
  return {
    type: "sentBack",
    problem: `${lead}\n${userMessage(decision.reason)}\nDeal with that, then complete again.`,
  };
}
