import { foldTree, type JournalEvent, type Lease, type PastEvent, summarise } from "@troupe/protocol";
import { Masker } from "@troupe/workspace";
import { Folders } from "../folders/folders.ts";
import type { RunContext, SharedServices } from "../run/context.ts";
import { TreeLog } from "../run/log.ts";
import { knownTask } from "../run/open.ts";

/** A tree as its journal has it, with no actors running. */
export interface IdleTree extends Pick<RunContext, "folders" | "log" | "state"> {
  events: JournalEvent[];
  /** By checkpoint: the paths in it that other trees changed, once `loadClaims` has looked. */
  claimed: Map<string, string[]>;
}

type Writer = Pick<Lease, "append">;

export function createIdleTree(
  services: SharedServices,
  rootId: string,
  events: JournalEvent[],
  writer: Writer,
): IdleTree {
  const { home, clock } = services;
  const state = foldTree(rootId, events);
  const log = new TreeLog(state, writer, clock, new Masker([]));
  log.recorded$.subscribe((event) => events.push(event));
  const { workspace } = knownTask(state, rootId);
  return {
    state,
    events,
    log,
    claimed: new Map(),
    folders: new Folders(state, { home, workspace, env: services.env }),
  };
}

/** Needs no lease, because what is recorded in it is never stored. */
export async function readTree(services: SharedServices, rootId: string): Promise<IdleTree> {
  return createIdleTree(services, rootId, await services.journal.read(rootId), { append: async () => {} });
}

/** Works on a tree under its lease. Rejects with a `UsageError` if it is running. */
export async function withIdleTree<Result>(
  services: SharedServices,
  rootId: string,
  work: (idle: IdleTree) => Promise<Result>,
): Promise<Result> {
  const lease = await services.journal.acquire(rootId);
  try {
    const idle = createIdleTree(services, rootId, await services.journal.read(rootId), lease);
    const result = await work(idle);
    await idle.log.commit();
    await lease.release(summarise(idle.state, rootId, { held: false }));
    return result;
  } catch (error) {
    await lease.release().catch(() => {});
    throw error;
  }
}

/** A run that was killed ended with its last event. Otherwise all the time since would count as running time. */
export function endKilledRun({ state, log }: Pick<IdleTree, "state" | "log">): void {
  const ended: PastEvent = { type: "run.ended", taskId: state.rootId, status: "interrupted", at: state.lastEventAt };
  if (state.inRun) log.record(ended);
}
