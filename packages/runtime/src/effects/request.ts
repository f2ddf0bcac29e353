import type { Purpose, Reply, TurnEffects } from "@troupe/machines";
import { type Block, type ModelChoice, type TaskState, totalTokens } from "@troupe/protocol";
import { type Observable, switchMap } from "rxjs";
import { overBudget } from "../tree/budget.ts";
import type { Tree } from "../tree/tree.ts";
import { messagesToSummarise } from "./condense.ts";
import { prefixOf } from "./prefix.ts";

const modelFor = ({ models }: Tree, task: TaskState, purpose: Purpose): ModelChoice =>
  purpose === "summary" ? models.forSummary(task) : task.model;

export const requestSlot = (tree: Tree, task: TaskState, purpose: Purpose): Observable<unknown> =>
  tree.requestSlots
    .take(tree.config.maxParallel)
    .pipe(switchMap(() => tree.rateGate.whenOpen(modelFor(tree, task, purpose))));

export async function admit(tree: Tree, task: TaskState): Promise<{ admitted: boolean }> {
  const { state, config, stops, log } = tree;
  stops.pause ??= overBudget(state.usage, config.budget);
  if (stops.pause || stops.halted) return { admitted: false };
  prefixOf(tree, task);
  log.record({ type: "request.sent", taskId: task.id });
  await log.commit();
  return { admitted: true };
}

export function request(tree: Tree, task: TaskState, purpose: Purpose): ReturnType<TurnEffects["request"]> {
  const { providers, clock, config, feed } = tree;
  const messages = purpose === "summary" ? messagesToSummarise(tree, task) : [...task.messages];
  return {
    chunks$: providers.stream({ model: modelFor(tree, task, purpose), ...prefixOf(tree, task), messages }),
    earlierIds: task.callIds,
    mend: (call) => tree.host.mend(call),
    clock,
    stallMs: config.stallMs,
    show: (delta) => purpose === "turn" && feed.delta({ taskId: task.id, ...delta }),
  };
}

/** Providers refuse a message with nothing in it, which is what a reply leaves that ran out of room while thinking. */
const withSubstance = (blocks: Block[]): Block[] =>
  blocks.some((block) => block.type === "call" || (block.type === "text" && block.text.trim()))
    ? blocks
    : [...blocks, { type: "text", text: "(cut off)" }];

/** It needs no commit of its own: whatever follows from it, a request or a change, waits for one. */
export function recordReply(tree: Tree, task: TaskState, { blocks, stop, tokens }: Reply): void {
  const costUsd = tree.providers.costOf(task.model, tokens);
  tree.log.record({ type: "reply.received", taskId: task.id, blocks: withSubstance(blocks), stop, tokens, costUsd });
}

export function recordFailure(tree: Tree, task: TaskState, failed: Parameters<TurnEffects["recordFailure"]>[0]): void {
  const { purpose, failure, tokens, retryInMs } = failed;
  const model = modelFor(tree, task, purpose);
  // A request that was refused outright cost nothing, whatever the model's price.
  const costUsd = totalTokens(tokens) > 0 ? tree.providers.costOf(model, tokens) : 0;
  tree.log.record({ type: "request.failed", taskId: task.id, failure, retryInMs, tokens, costUsd });
  if (failure.kind === "rate_limited" && retryInMs) tree.rateGate.pause(model, failure.retryAfterMs ?? retryInMs);
}
