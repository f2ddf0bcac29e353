// What a program is given for a step whose call has its outcome.
import { given } from "@troupe/machines";
import {
  type Draft,
  messageOf,
  type ShellResult,
  type Span,
  type StepResult,
  type StepState,
  spansOf,
  startsAgent,
  summarise,
  type TaskState,
  taskOf,
  unmergedOf,
} from "@troupe/protocol";
import { diffForModel } from "../children/diff.ts";
import type { RunContext } from "../run/context.ts";
import { shipHeldWork } from "./ship-held-work.ts";

const MAX_PATCH_CHARS = 1_000_000;

/** It does only what is still missing, so after a kill it is simply called again. */
export async function endStep(run: RunContext, task: TaskState, state: StepState, known?: StepResult): Promise<void> {
  const { childId, step, call } = state;
  const child = childId === undefined ? undefined : taskOf(run.state, childId);
  const files = await filesIn(run, changesOf(task, state, child));
  const result = known ?? (await resultOf(run, task, state, child));
  if (!result) return;
  const usage = child && startsAgent(step) ? summarise(run.state, child.id, { held: true }).usage : undefined;
  const facts = { usage, ...(files.length > 0 && { files }) };
  run.log.record({ type: "step.ended", taskId: task.id, callId: call.id, result: { ...result, ...facts } });
}

/** Gives nothing if the run was halted meanwhile. */
async function resultOf(
  run: RunContext,
  task: TaskState,
  { step, outcome, decision, intent }: StepState,
  child: TaskState | undefined,
): Promise<StepResult | undefined> {
  const { status, text, command } = given(outcome);
  if (status === "invalid") return { error: text, retry: true };
  // A rule may change, and a person may be there next time. But what a person has decided is final.
  const retry = (status !== "ok" && !intent && decision?.type !== "deny") || undefined;
  switch (step.kind) {
    case "sleep":
      return {};
    case "sh":
      return { value: (command ?? { code: null, output: text }) satisfies ShellResult, retry };
    case "ask":
      return { value: decision?.type === "answer" ? decision.text : null, retry };
    case "accept":
      if (status !== "ok" || step.branch === undefined) return { value: status === "ok" };
      return shipped(run, taskOf(run.state, step.draft), step.branch);
  }
  if (!child) run.feed.warn(task.id, `An agent was not started. ${text}`);
  if (child?.ending?.cause === "misfit") return { error: text, retry };
  if (!child?.ending || status !== "ok") return { value: null, retry };
  const value = child.delivery.schema ? child.ending.output : child.ending.result;
  if (step.kind === "draft") return { value: await draftOf(run, child, value) };
  if (step.options.isolation && unmergedOf(child) && !(await shipped(run, child, `troupe/${child.id}`)))
    return undefined;
  return { value };
}

async function draftOf(run: RunContext, child: TaskState, result: unknown): Promise<Draft> {
  const files = await filesIn(run, [unmergedOf(child) ?? []].flat());
  const patch = files.length > 0 ? await diffForModel(run, child, { chars: MAX_PATCH_CHARS }) : "";
  const { last } = child.checks;
  return { id: child.id, result, files, patch, verified: last ? last.exit === 0 : null };
}

async function shipped(run: RunContext, child: TaskState, branch: string): Promise<StepResult | undefined> {
  try {
    await shipHeldWork(run, child, branch);
    return { value: true };
  } catch (error) {
    if (run.stops.halted) return undefined;
    const remedy = `It is kept, and this shows it: troupe diff ${child.id}`;
    run.feed.warn(child.id, `The work of ${child.id} could not be put on ${branch}. ${messageOf(error)} ${remedy}`);
    return { value: false };
  }
}

/** What the step did to the workflow's folder. */
function changesOf(task: TaskState, { started, intent }: StepState, child: TaskState | undefined): Span[] {
  const own = intent ? task.checkpoints.filter(({ taskId, kind }) => taskId === task.id && kind === "call") : [];
  return spansOf((child?.delivered ?? own).filter(({ seq }) => seq > started.seq));
}

async function filesIn({ folders }: RunContext, spans: readonly Span[]): Promise<string[]> {
  const changes = await Promise.all(spans.map(({ before, after }) => folders.store.changedPaths(before, after)));
  return [...new Set(changes.flat())];
}
