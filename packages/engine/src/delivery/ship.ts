// Shipping: a task's work goes on a branch of the user's repository, and from there perhaps to a pull request.
import { type DeliveryContext, given } from "@troupe/machines";
import {
  type BranchStart,
  messageOf,
  parentIdOf,
  type ShipTarget,
  type Span,
  type TaskState,
  type TreeState,
  taskOf,
  unmergedOf,
} from "@troupe/protocol";
import {
  commitMessage,
  commitWork,
  openUserRepository,
  publishBranch,
  type UserRepository,
  type Work,
} from "@troupe/workspace";
import type { ShipResult } from "../api.ts";
import { inParentPaths } from "../children/outcome.ts";
import type { RunContext } from "../run/context.ts";

interface Shipment extends ShipTarget {
  /** All that the task has changed, if it has changed anything. */
  changes: Span | undefined;
  result: string | undefined;
  /** `HEAD` by default. */
  start?: BranchStart;
}

/** Intent, effect, result. It does only what is still missing, so after a kill or a failure it is simply called again. */
export async function ship(
  { state, log }: Pick<RunContext, "state" | "log">,
  task: TaskState,
  repository: UserRepository,
  { changes, result, start, ...target }: Shipment,
): Promise<ShipResult> {
  const { id: taskId } = task;
  const { branch } = target;
  log.record({ type: "ship.started", taskId, ...target });
  await log.commit({ sync: true });
  try {
    const message = commitMessage({ result, prompt: task.title });
    const work = changes && {
      ...{ source: `${taskId} ${task.createdAt}`, owner: state.rootId, message },
      ...{ base: changes.before, head: changes.after, copies: copiesOf(state, task, changes.before) },
    };
    const { commit = null, ignored = [] } = work ? await commitWork(repository, work, { branch, start }) : {};
    const url = commit && (await publishBranch(repository, target, message));
    const shipped = { branch, commit, url, ...(commit && (target.push || target.pr) && { pushed: true }) };
    log.record({ type: "ship.ended", taskId, shipped });
    return { ...shipped, ignored };
  } catch (error) {
    log.record({ type: "ship.ended", taskId, error: messageOf(error) });
    throw error;
  } finally {
    await log.commit();
  }
}

/** The repositories that hold the task's commits and those of its merged children, after those that they borrow from. */
export function copiesOf(state: TreeState, task: TaskState, base: string): Work["copies"] {
  const lenders = (id: string | undefined): Work["copies"] => {
    if (id === undefined) return [];
    const { repository } = taskOf(state, id);
    return [...lenders(parentIdOf(id)), ...(repository ? [{ ...repository, commits: [], given: [] }] : [])];
  };
  const own = ({ childIds, repository, isolation }: TaskState, before: string): Work["copies"] => [
    ...childIds
      .map((id) => taskOf(state, id))
      .flatMap((child) => (child.delivered[0] ? [{ child, merge: child.delivered[0] }] : []))
      .sort((a, b) => a.merge.seq - b.merge.seq)
      .flatMap(({ child, merge }) => own(child, merge.before)),
    ...(repository ? [{ ...repository, given: [isolation?.firstBase ?? before, before] }] : []),
  ];
  return [...lenders(parentIdOf(task.id)), ...own(task, base)];
}

export const ignoredNotice = (paths: readonly string[]): string =>
  `Left off the branch, because git ignores them: ${paths.join(", ")}`;

/** The delivery's step for a root that was started with a branch. A failure halts the run, and `resume` tries again. */
export async function shipWork(run: RunContext, task: TaskState, { result = "" }: DeliveryContext): Promise<void> {
  const { home, env, masker, project, stops, feed } = run;
  const plan = given(task.shipping);
  const interruption = new AbortController();
  const watching = stops.of(task.id).subscribe(() => interruption.abort());
  try {
    const repository = await openUserRepository({
      home,
      workspace: project.root,
      env,
      masker,
      signal: interruption.signal,
    });
    const { base, head } = given(task.isolation);
    const changes = unmergedOf(task) ?? (task.shipped?.commit ? { before: base, after: head } : undefined);
    const { ignored } = await ship(run, task, repository, {
      ...plan,
      changes,
      result: inParentPaths(run, task, result),
    });
    if (ignored.length > 0) feed.warn(task.id, ignoredNotice(ignored));
  } catch (cause) {
    throw new Error(`The work is done, but shipping it to ${plan.branch} did not finish. ${messageOf(cause)}`, {
      cause,
    });
  } finally {
    watching.unsubscribe();
  }
}
