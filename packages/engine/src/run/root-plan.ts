// What a root's completion has to pass, from the options of its first run and of later ones.
import { type DeliveryPlan, type EventDraft, type TaskState, UsageError } from "@troupe/protocol";
import type { ResultOptions, ResumeOptions } from "../api.ts";
import { isPlanned } from "../children/spawn.ts";
import { checkedSchema, isRefined } from "../delivery/schema.ts";
import type { RootSetup } from "./context.ts";
import type { RunConfig } from "./options.ts";

const VERIFY_ATTEMPTS = 3;

/** A check with all its attempts before it, after so many that failed. */
const checkOf = (command: string, failed = 0): DeliveryPlan["check"] => ({
  command,
  attempts: failed + VERIFY_ATTEMPTS,
});

export async function firstPlanEvents(taskId: string, options: ResultOptions, setup: RootSetup): Promise<EventDraft[]> {
  const schema = await checkedSchema(options.schema);
  const check = options.verify === undefined ? setup.check : checkOf(options.verify);
  return schema || check ? [{ type: "delivery.planned", taskId, schema, check }] : [];
}

/** A run that could not check the refinements of the root's schema might take a wrong result for a right one. */
export function requireResultType(taskId: string, events: EventDraft[], { resultType }: RunConfig, root?: TaskState) {
  const { schema } = events.find((event) => event.type === "delivery.planned") ?? root?.delivery ?? {};
  if (resultType || !isRefined(schema)) return;
  throw new UsageError(
    `The result of ${taskId} must pass the refinements of a zod type, which only your program has. Go on from there, and give the type as "schema" again.`,
  );
}

/** What a resume changes. A result that the root has given already is delivered again, with no new turn. */
export async function planEvents(root: TaskState, options: ResumeOptions, setup: RootSetup): Promise<EventDraft[]> {
  const { id: taskId, delivery, ending, isolation } = root;
  const schema = (await checkedSchema(options.schema)) ?? delivery.schema;
  if (options.message === undefined && !isPlanned(root, { ...delivery, schema })) {
    throw new UsageError(`The task ${taskId} was not asked for this schema. Give a message with it.`);
  }
  const plan = { ...delivery, schema, check: checkToResume(root, options, setup) };
  const planned: EventDraft[] = isPlanned(root, plan) ? [] : [{ type: "delivery.planned", taskId, ...plan }];
  const isBehind = setup.copy?.onto !== undefined && setup.copy.onto !== isolation?.base;
  if (planned.length === 0 && !isBehind) return [];
  const again: EventDraft[] =
    ending?.result === undefined ? [] : [{ type: "task.reopened", taskId, result: ending.result }];
  return [...planned, ...again];
}

function checkToResume({ delivery, checks }: TaskState, { verify }: ResultOptions, setup: RootSetup) {
  // A caller that places the root in a copy says what its check is, each time.
  if (verify === undefined) return setup.copy ? setup.check : delivery.check;
  return verify === delivery.check?.command ? delivery.check : checkOf(verify, checks.returned);
}

/** A root that goes on after it has ended gets all its attempts again. Those of a row are its batch's to count. */
export function renewedCheckEvents({ id: taskId, delivery, ending, isolation, checks }: TaskState): EventDraft[] {
  if (!ending || isolation || !delivery.check) return [];
  return [{ type: "delivery.planned", taskId, ...delivery, check: checkOf(delivery.check.command, checks.returned) }];
}
