import { foldTree, type JournalEvent, type Lease, type PastEvent, summarise } from "@troupe/protocol";
import { Masker } from "@troupe/workspace";
import { Folders } from "../files/folders.ts";
import { TreeLog } from "../tree/log.ts";
import { knownTask, type Opener } from "../tree/open.ts";
import type { Tree } from "../tree/tree.ts";

/** A tree as its journal has it, with no actors running. */
export interface IdleTree extends Pick<Tree, "folders" | "log" | "state"> {
  events: JournalEvent[];
}

type Writer = Pick<Lease, "append">;

export function idleTreeOf(opener: Opener, rootId: string, events: JournalEvent[], writer: Writer): IdleTree {
  const { home, clock } = opener.commons;
  const state = foldTree(rootId, events);
  const log = new TreeLog(state, writer, clock, new Masker([]));
  log.recorded$.subscribe((event) => events.push(event));
  const { workspace } = knownTask(state, rootId);
  return { state, events, log, folders: new Folders(state, { home, workspace, env: opener.env }) };
}

/** Needs no lease, because what is recorded in it is never stored. */
export async function readTree(opener: Opener, rootId: string): Promise<IdleTree> {
  return idleTreeOf(opener, rootId, await opener.journal.read(rootId), { append: async () => {} });
}

/** Works on a tree under its lease. Rejects with a `UsageError` if it is running. */
export async function holdTree<Result>(
  opener: Opener,
  rootId: string,
  work: (idle: IdleTree) => Promise<Result>,
): Promise<Result> {
  const lease = await opener.journal.acquire(rootId);
  try {
    const idle = idleTreeOf(opener, rootId, await opener.journal.read(rootId), lease);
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
export function endKilledRun({ state, log }: IdleTree): void {
  const ended: PastEvent = { type: "run.ended", taskId: state.rootId, status: "interrupted", at: state.lastEventAt };
  if (state.inRun) log.record(ended);
}
