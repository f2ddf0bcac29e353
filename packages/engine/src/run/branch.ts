// What a run with a `branch` checks and records before any model is asked.
import { type EventDraft, type ShipTarget, type TaskState, UsageError } from "@troupe/protocol";
import { checkBranches, openStore, openUserRepository, readHead, withoutUncommitted } from "@troupe/workspace";
import type { SharedServices } from "./context.ts";
import { findSecrets } from "./secrets.ts";

type Options = Partial<ShipTarget> & { signal?: AbortSignal };

/** Git and `gh` get what commands get, so no hook sees a provider's key. */
export function openRepositoryOf({ home, env }: SharedServices, workspace: string, signal?: AbortSignal) {
  const { commandEnv, masker } = findSecrets(env, {}, []);
  return openUserRepository({ home, workspace, env: commandEnv, masker, signal });
}

export function refuseMissingBranch({ branch, push, pr }: Options): void {
  if (branch === undefined && (push || pr)) throw new UsageError(`--${pr ? "pr" : "push"} needs --branch NAME.`);
}

/** The user's `HEAD`, and a snapshot of the workspace as that has it. */
export async function snapshotHead(services: SharedServices, workspace: string, owner: string) {
  const repository = await openRepositoryOf(services, workspace);
  const start = await readHead(repository);
  const files = await openStore({ home: services.home, workspace, env: services.env }).snapshot(workspace, { owner });
  return { start, base: await withoutUncommitted(repository, files, { commit: start.commit, owner }) };
}

/** Gives the snapshot that the new root works on, and the event that says where its work goes. */
export async function planBranch(services: SharedServices, taskId: string, workspace: string, options: Options) {
  const { branch, push, pr, signal } = options;
  refuseMissingBranch(options);
  if (branch === undefined) return undefined;
  await checkBranches(await openRepositoryOf(services, workspace, signal), [branch], options);
  const { start, base } = await snapshotHead(services, workspace, taskId);
  return { base, event: { type: "ship.planned", taskId, branch, push, pr, start } satisfies EventDraft };
}

/** A resume may name another branch, or add a push or a pull request. A root that has completed then ships again. */
export async function replanBranch(services: SharedServices, root: TaskState, options: Options): Promise<EventDraft[]> {
  const { id: taskId, shipping: plan, ending, workspace } = root;
  if (!plan) {
    if (options.branch === undefined && !options.push && !options.pr) return [];
    throw new UsageError(`${taskId} was not started with --branch. To put its work on one, use: troupe ship ${taskId}`);
  }
  const { branch = plan.branch, push = plan.push, pr = plan.pr, signal } = options;
  if (branch === plan.branch && push === plan.push && pr === plan.pr) return [];
  await checkBranches(await openRepositoryOf(services, workspace, signal), [branch], { push, pr, start: plan.start });
  const again: EventDraft[] =
    ending?.status === "completed" ? [{ type: "task.reopened", taskId, result: ending.result }] : [];
  return [{ type: "ship.planned", taskId, branch, push, pr, start: plan.start }, ...again];
}
