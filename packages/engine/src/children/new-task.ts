import { type CallContext, given } from "@troupe/machines";
import { type Delegation, messageOf, type Outcome, type TaskState, UsageError } from "@troupe/protocol";
import { decidedOutcome } from "../calls/decision.ts";
import { checkedSchema } from "../delivery/schema.ts";
import type { RunContext } from "../run/context.ts";
import { reviewTask } from "./review-task.ts";
import { nextOrdinal, snapshotForChildren, spawn } from "./spawn.ts";

/** Carries out a model's `new_task`, `run_workflow` or `review_task`. Gives an outcome if there is no child to wait for. */
export async function openChild(run: RunContext, task: TaskState, context: CallContext): Promise<Outcome | undefined> {
  const { call, plan } = context;
  try {
    if (plan?.step === "review") return await reviewTask(run, task, call.id, plan);
    if (plan?.step !== "delegate") throw new Error(`The call ${call.id} is no delegation.`);
    return await newTask(run, task, call.id, plan.delegation);
  } catch (error) {
    if (error instanceof UsageError) return { status: "invalid", text: error.message };
    return { status: "error", text: `Nothing was done. ${messageOf(error)}` };
  }
}

async function newTask(
  run: RunContext,
  task: TaskState,
  callId: string,
  delegation: Delegation,
): Promise<Outcome | undefined> {
  const { taskId, schema } = delegation;
  if (schema) await checkedSchema(schema);
  const workflow = delegation.workflow && (await loaded(run, delegation.workflow));
  const siblings = (task.reply?.calls ?? []).filter(({ call }) => run.host.kindOf(call.name) === "subtask");
  // Children are numbered by their calls' places in the reply, whichever of them is ready first.
  const place = siblings.filter(({ call }) => call.name !== "review_task").findIndex(({ call }) => call.id === callId);
  const ordinal = nextOrdinal(task.reply?.lastChildId) + place;
  // Held work that is sent back stays held.
  const earlier = taskId === undefined ? undefined : run.state.tasks.get(taskId);
  const hold = delegation.hold ?? (delegation.message === undefined ? undefined : earlier?.delivery.hold);
  const needsCopy = siblings.length > 1 || hold || (run.state.review && !delegation.workflow);
  const start = needsCopy ? await snapshotForChildren(run, task).catch(explainRefusal) : undefined;
  if (taskId !== undefined && siblings.some(({ childId }) => childId === taskId)) {
    throw new UsageError(`The subtask ${taskId} is already at work for another call.`);
  }
  const refused = decidedOutcome(run, task, callId);
  if (!refused) spawn(run, task, callId, { ...delegation, ...start, workflow, hold, ordinal, callId });
  return refused;
}

/** A plan only reads a workflow's text. Loading it, now that it is approved, compiles a script and finds a machine's chart. */
async function loaded(run: RunContext, { source, args }: NonNullable<Delegation["workflow"]>) {
  const where = { workspace: run.project.root, trusted: run.project.trusted };
  const loader = await run.workflowLoader();
  return { source: (await loader.load({ path: source.path, text: given(source.text) }, where)).source, args };
}

function explainRefusal(error: unknown): never {
  throw new Error(`${messageOf(error)} A subtask can have no copy here, so start only one in a reply, without hold.`);
}
