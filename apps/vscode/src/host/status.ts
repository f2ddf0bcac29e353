import { foldTree, rootIdOf, type TroupeEvent, taskOf } from "@troupe/protocol";
import type { Runtime } from "@troupe/runtime";
import { reviewsOf, waitsOf } from "@troupe/view";
import { concatMap, filter, map, type Observable, scan, startWith } from "rxjs";
import type { Status } from "../wire.ts";

type Waiting = Status["waiting"];

const TURNING_POINTS: TroupeEvent["type"][] = [
  "run.started",
  "run.ended",
  "call.asked",
  "call.decided",
  "review.asked",
  "review.decided",
  "message.queued",
  "task.ended",
];

async function waitingIn(runtime: Runtime, rootId: string): Promise<Waiting> {
  const tree = foldTree(rootId, await runtime.history(rootId));
  const reviews = reviewsOf(tree).map(({ taskId, review }) => ({ taskId, callId: review.reviewId, isEdit: false }));
  const calls = waitsOf(tree)
    .filter(({ taskId }) => !taskOf(tree, taskId).ending)
    .map(({ taskId, call, ask }) => ({
      taskId,
      callId: call.id,
      isEdit: ask.reason === "approval" && Boolean(ask.diff),
    }));
  return [...calls, ...reviews];
}

/** What runs and what waits. It is read from the journal, as a resumed tree does not ask its questions again. */
export const statusOf = (runtime: Runtime): Observable<Status> =>
  runtime.events$.pipe(
    filter(({ type }) => TURNING_POINTS.includes(type)),
    concatMap(async ({ type, taskId }) => {
      const rootId = rootIdOf(taskId);
      return { rootId, waiting: type === "run.ended" ? undefined : await waitingIn(runtime, rootId) };
    }),
    scan((trees, { rootId, waiting }) => {
      if (waiting) trees.set(rootId, waiting);
      else trees.delete(rootId);
      return trees;
    }, new Map<string, Waiting>()),
    startWith(new Map<string, Waiting>()),
    map((trees) => ({ pid: process.pid, running: [...trees.keys()], waiting: [...trees.values()].flat() })),
  );
