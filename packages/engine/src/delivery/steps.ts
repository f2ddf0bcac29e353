// What each state of the `delivery` chart does for a task. Read it beside `machines/src/delivery/machine.ts`.

import { type DeliveryContext, given, type Merge, SLOT_GRANTED, type Work } from "@troupe/machines";
import { folderOwner, hasFailedCheck, isRefused, ownBaseOf, parentIdOf, type TaskState } from "@troupe/protocol";
import { map } from "rxjs";
import { heldChildren } from "../children/review-task.ts";
import { folderToChange } from "../folders/copies.ts";
import { keepClashing } from "../folders/kept.ts";
import { saveRepository } from "../folders/repositories.ts";
import { updateFolder } from "../folders/updates.ts";
import { runUserCommand, setUpAfter } from "../folders/user-commands.ts";
import type { RunContext } from "../run/context.ts";
import { findSwitch, howToTake } from "./branch.ts";
import { ATTEMPTS, checkFor } from "./check.ts";
import { answerCall } from "./ending.ts";
import { mergeInto } from "./merge-into.ts";
import {
  checkNotice,
  conflictNotice,
  markersLeftNotice,
  strandedNotice,
  undecidedNotice,
  unfitNotice,
  verifyNotice,
} from "./notices.ts";

/** The target has changed under a merge, though no path is in the way. */
const START_OVER: string[] = [];

export { askForReview, verdict } from "./review.ts";
export { shipWork as ship } from "./ship.ts";

/** The task whose folder takes the merged files. A root merges only with `RootSetup`'s `onto`, and in its own copy. */
const targetOf = (task: TaskState): string => parentIdOf(task.id) ?? task.id;

const ontoOf = ({ onto }: RunContext, task: TaskState) => (parentIdOf(task.id) ? undefined : onto);

export async function snapshot(run: RunContext, task: TaskState, { overtaken }: DeliveryContext): Promise<Work> {
  const { folders, host, log } = run;
  const { id: taskId, isolation } = task;
  const undecided = heldChildren(run, task);
  if (undecided.length > 0) return { problem: undecidedNotice(undecided) };
  const check = checkFor(run, task) !== undefined;
  // A command in the background must not go on changing what is about to be checked or merged.
  if (isolation || check) await host.release(taskId);
  if (!isolation) return { check };
  const isToBeHeld = task.delivery.hold || parentIdOf(taskId) === undefined;
  const kept = task.shipping ? "ship" : "hold";
  if (!isolation.hasCopy && isolation.head === isolation.base) return { check, next: isToBeHeld ? kept : "none" };

  const { root } = await folderToChange(run, taskId);
  const stranded = await folders.store.strandedRefs(root);
  if (stranded.length > 0) return { problem: strandedNotice(stranded) };
  if (isolation.untold) return { problem: isolation.untold };
  const head = await folders.trySnapshot(taskId, { include: overtaken.flat(), alongside: [isolation.base] });
  if (typeof head !== "string") return { problem: unfitNotice(head.message) };
  const marked = isolation.conflicted ? await folders.store.filesWithMarkers(head, isolation.base) : [];
  if (marked.length > 0) return { problem: markersLeftNotice(marked) };

  await saveRepository(run, taskId, head);
  if (head !== isolation.head) log.record({ type: "copy.saved", taskId, head });
  // It has passed its check, and is checked again if it has to resolve a conflict.
  if ((ontoOf(run, task) ?? isolation.base) !== isolation.base) return { head, next: "merge" };
  if (isToBeHeld || head === ownBaseOf(isolation)) return { head, check, next: isToBeHeld ? kept : "none" };
  const switched = await findSwitch(run, task);
  if (switched)
    run.feed.warn(taskId, `${switched} So ${taskId} was not merged. To take its work: ${howToTake(run, task)}`);
  // Work that has been shown to a person has passed its check already.
  const shown = task.review?.head === head ? task.review : undefined;
  const review = (run.state.review || shown !== undefined) && shown?.decision?.type !== "approve";
  return { head, check: check && !shown, review, next: switched ? "hold" : "merge" };
}

export async function check(run: RunContext, task: TaskState): Promise<string | undefined> {
  const command = given(checkFor(run, task));
  await folderToChange(run, task.id);
  const failure = await runUserCommand(run, task, "check", command);
  return command.reportOnly ? undefined : failure && checkNotice(command.shown ?? command.command, failure);
}

export const slot = ({ state, folders }: RunContext, task: TaskState) =>
  folders.mergeLock.hold(folderOwner(state, targetOf(task)).id).pipe(map(() => SLOT_GRANTED));

export async function merge(run: RunContext, task: TaskState, { overtaken }: DeliveryContext): Promise<Merge> {
  const { state, folders, project } = run;
  const [base, { head }] = [ownBaseOf(given(task.isolation)), given(task.isolation)];
  const { root: folder } = await folderToChange(run, targetOf(task));
  const include = [...state.written, ...overtaken.flat()];
  const onto = ontoOf(run, task);
  const byFileTools = new Set(task.checkpoints.flatMap(({ included }) => included));
  const ignored = { written: state.written, mayDelete: (path: string) => byFileTools.has(path) };
  const target = { store: folders.store, owner: state.rootId, folder, include, ignored, snapshot: onto };
  const { from, to, conflicts, kept } = await mergeInto(target, [{ base, head }], "mark");
  const notice = await keepClashing(folders, task.id, head, kept.flat());
  if (notice) run.feed.warn(task.id, notice);
  const found = conflicts.flat();
  if (found.length === 0) return { from, to, verify: Boolean(project.settings.verify) && !onto };
  return { from, to, conflict: await conflictNotice(run, task.id, found, { parent: from, child: head }) };
}

export async function catchUp(run: RunContext, task: TaskState, context: DeliveryContext) {
  if (await findSwitch(run, task)) return START_OVER;
  const { from: base, to, conflict } = given(context.merge);
  return updateFolder(run, task, { kind: "catch_up", from: given(task.isolation).head, to, base, conflict });
}

export const setUpCopy = (run: RunContext, task: TaskState, { work, merge }: DeliveryContext): Promise<void> =>
  setUpAfter(run, task, { before: given(work.head), after: given(merge).to });

export async function verify(run: RunContext, task: TaskState): Promise<string | undefined> {
  const command = given(run.project.settings.verify);
  const failure = await runUserCommand(run, task, "verify", { command });
  return failure && verifyNotice(command, failure);
}

export async function apply(run: RunContext, task: TaskState, context: DeliveryContext) {
  if (ontoOf(run, task)) return catchUp(run, task, context);
  if (await findSwitch(run, task)) return START_OVER;
  const { from, to } = given(context.merge);
  return updateFolder(run, task, { kind: "land", from, to, head: given(task.isolation).head });
}

export function setUpTarget(run: RunContext, task: TaskState, context: DeliveryContext): Promise<void> {
  const { from, to } = given(context.merge);
  return setUpAfter(run, folderOwner(run.state, targetOf(task)), { before: from, after: to });
}

export async function sendBack(run: RunContext, task: TaskState, { problem, callId }: DeliveryContext) {
  // A workflow has no model of its own that could mend anything.
  if (task.workflow) return false;
  const isLastAttempt = hasFailedCheck(task)
    ? task.checks.returned + 1 >= given(checkFor(run, task)).attempts
    : task.returns + 1 >= ATTEMPTS;
  if (isLastAttempt && !isRefused(task)) return false;
  const text = given(problem);
  run.log.record({ type: "merge.returned", taskId: task.id, text });
  answerCall(run, task, callId, { status: "error", text });
  await run.log.commit();
  return true;
}
