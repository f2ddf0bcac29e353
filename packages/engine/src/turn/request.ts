import {
  type FailedRequest,
  PATIENCE,
  type Purpose,
  type Reply,
  type ReplySource,
  SLOT_GRANTED,
} from "@troupe/machines";
import {
  type Block,
  clip,
  EMPTY_REPLY,
  type Failure,
  type ModelChoice,
  type TaskState,
  totalTokens,
} from "@troupe/protocol";
import { habitsOf } from "@troupe/providers";
import { map, switchMap, tap } from "rxjs";
import { overBudget } from "../run/budget.ts";
import type { RunContext } from "../run/context.ts";
import { messagesToSummarise, withSummaryRequest } from "./condense.ts";
import { ensurePrefix, followToolChanges } from "./prefix.ts";
import { notePrefixCached, whenPrefixIsCached } from "./warm-prefix.ts";

const modelFor = ({ models }: RunContext, task: TaskState, purpose: Purpose): ModelChoice =>
  purpose === "summary" ? models.forSummary(task) : task.model;

export const requestSlot = (run: RunContext, task: TaskState, { purpose }: { purpose: Purpose }) =>
  whenPrefixIsCached(run, task).pipe(
    switchMap(() => run.requestSlots.take(run.config.maxParallel)),
    switchMap(() => run.rateGate.whenOpen(modelFor(run, task, purpose))),
    map(() => SLOT_GRANTED),
  );

export async function admit(
  run: RunContext,
  task: TaskState,
  { purpose }: { purpose: Purpose },
): Promise<{ admitted: boolean }> {
  const { state, config, stops, log } = run;
  if (run.mcp) await followToolChanges(run, task, run.mcp);
  const objection = run.beforeRequest && (await run.beforeRequest(state.usage));
  stops.pause ??= objection ?? overBudget(state.usage, config.budget);
  if (stops.pause || stops.halted) return { admitted: false };
  ensurePrefix(run, task);
  const summary = purpose === "summary" && {
    of: messagesToSummarise(run, task).length,
    model: modelFor(run, task, purpose),
    focus: run.compaction?.focus,
  };
  log.record({ type: "request.sent", taskId: task.id, ...(summary && { summary }) });
  await log.commit();
  return { admitted: true };
}

export function request(run: RunContext, task: TaskState, purpose: Purpose): ReplySource {
  const { providers, clock, config, feed } = run;
  const messages =
    purpose === "summary"
      ? withSummaryRequest(messagesToSummarise(run, task), run.compaction?.focus)
      : [...task.messages];
  const model = modelFor(run, task, purpose);
  return {
    chunks$: providers
      .stream({ model, ...ensurePrefix(run, task), messages })
      .pipe(tap(({ type }) => type !== "alive" && notePrefixCached(run, task))),
    earlierIds: task.callIds,
    mend: (call) => run.host.mend(call),
    clock,
    stallMs: config.stallMs * (habitsOf(model.provider).holdsCallsBack ? PATIENCE : 1),
    show: (delta) => purpose === "turn" && feed.delta({ taskId: task.id, ...delta }),
  };
}

/** Providers refuse a message with nothing in it, or with only reasoning. */
const withSubstance = ({ blocks, stop }: Reply): Block[] =>
  blocks.some((block) => block.type === "call" || (block.type === "text" && block.text.trim()))
    ? blocks
    : [...blocks, { type: "text", text: stop === "length" ? "(cut off)" : EMPTY_REPLY }];

/** It needs no commit of its own: whatever follows from it, a request or a change, waits for one. */
export function recordReply(run: RunContext, task: TaskState, { reply }: { reply: Reply }): void {
  const { stop, tokens } = reply;
  const costUsd = reply.costUsd ?? run.providers.costOf(task.model, tokens);
  const adjusted = run.providers.adjustmentsOf(task.model);
  run.log.record({
    type: "reply.received",
    taskId: task.id,
    blocks: withSubstance(reply),
    stop,
    tokens,
    costUsd,
    adjusted,
  });
}

export function recordFailure(run: RunContext, task: TaskState, failed: FailedRequest): void {
  const { purpose, failure, tokens, retryInMs } = failed;
  const model = modelFor(run, task, purpose);
  // A request that was refused outright cost nothing, whatever the model's price.
  const costUsd = failed.costUsd ?? (totalTokens(tokens) > 0 ? run.providers.costOf(model, tokens) : 0);
  const adjusted = run.providers.adjustmentsOf(model);
  run.log.record({ type: "request.failed", taskId: task.id, failure, retryInMs, tokens, costUsd, adjusted });
  if (failure.kind === "rate_limited" && retryInMs) run.rateGate.pause(model, failure.retryAfterMs ?? retryInMs);
}

export function dropRefused({ log, feed }: RunContext, task: TaskState, { failure }: { failure?: Failure }): void {
  const taskId = task.id;
  if (failure?.kind === "refused_image") {
    const note = `(An image is left out here, because the provider refused the request: ${clip(failure.message, 200)})`;
    log.record({ type: "images.dropped", taskId, note });
    feed.warn(taskId, "The provider refused an image, so the task goes on without the images that it has had so far.");
  } else log.record({ type: "reasoning.dropped", taskId });
}
