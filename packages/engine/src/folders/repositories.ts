// The git repository of a task's copy. It is saved whenever the files are, and comes back whenever the copy does.
import { folderOwner, type SavedRepository } from "@troupe/protocol";
import type { RunContext } from "../run/context.ts";

type Scope = Pick<RunContext, "folders" | "log" | "state">;

/** The event to record, if the copy's repository or the base of its work has changed. `head` is its newest snapshot. */
export async function takeRepository({ folders, state }: Omit<Scope, "log">, taskId: string, head: string) {
  const { id, isolation, repository: known } = folderOwner(state, taskId);
  if (!isolation || !folders.exists(id)) return undefined;
  const { root } = folders.of(id);
  const owner = state.rootId;
  const saved = await folders.store.saveRepository(root, { owner });

  const { base, firstBase, loggedAtBase: since = 0 } = isolation;
  const undiscarded = saved ? await folders.store.findOwnBase(root, { owner, base, head, firstBase, since }) : base;
  const found = await folders.store.withOriginals(undiscarded, { owner, copy: root, head, earlier: isolation.ownBase });
  const ownBase = found === base ? undefined : found;
  const repository = !saved || saved.snapshot === known?.snapshot ? known : saved;
  if (repository === known && ownBase === isolation.ownBase) return undefined;
  return { type: "repository.saved", taskId: id, repository, ownBase } as const;
}

export async function saveRepository(scope: Scope, taskId: string, head: string): Promise<void> {
  const saved = await takeRepository(scope, taskId, head);
  if (saved) scope.log.record(saved);
}

/** Takes over what git has done on a worker. A copy gets that repository; the user's folder keeps its own. */
export async function receiveRepository({ folders, log, state }: Scope, taskId: string, saved: SavedRepository) {
  const { id, isolation, repository: known } = folderOwner(state, taskId);
  const repository = { ...saved, fromWorker: true };
  if (repository.snapshot === known?.snapshot) return;
  if (isolation && folders.exists(id)) await folders.store.restoreRepository(folders.of(id).root, saved.snapshot);
  log.record({ type: "repository.saved", taskId: id, repository, ownBase: isolation?.ownBase });
}
