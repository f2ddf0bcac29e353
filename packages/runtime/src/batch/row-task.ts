import { setTimeout as sleep } from "node:timers/promises";
import type { Terms } from "@troupe/batch";
import type { Project } from "@troupe/project";
import { foldTree, type Summary, type TreeState } from "@troupe/protocol";
import { type Opener, openAgain, openNew } from "../tree/open.ts";
import type { Tree } from "../tree/tree.ts";
import { clearFailedCheck } from "./check-result.ts";
import type { Claim } from "./claim.ts";
import { batchGate, stopOf } from "./limits.ts";
import { runOptionsOf } from "./options.ts";
import type { Engine } from "./site.ts";

/** The lease of a worker that has died lapses well within this. */
const LEASE_WAIT_MS = 60_000;
const LEASE_POLL_MS = 200;

export interface Turn extends Engine {
  claim: Claim;
  terms: Terms;
  project: Project;
  /** Stops the task at once. */
  signal: AbortSignal;
  /** Stops it before its next request. */
  handOver?: AbortSignal;
  warn(message: string): void;
}

export interface TaskRun {
  summary: Summary;
  state: TreeState;
  /** It stopped because its provider is out of order. */
  outage: boolean;
}

/** Starts the row's task or resumes it, with `message` if there is one, and runs it until it stops. */
export async function runTask(turn: Turn, message?: string, masks?: readonly string[]): Promise<TaskRun> {
  const { claim, terms, project, signal, warn } = turn;
  const { taskId, prompt, base, workspace, homes } = claim.row;
  const options = runOptionsOf(terms);
  const { mode = options.mode, model = options.model } = claim.row;
  let tree: Tree | undefined;
  let lost: Error | undefined;

  async function beforeRequest(): Promise<void> {
    if (!tree) return;
    const { usage } = tree.state;
    await claim.save({ usage });
    const stop = await stopOf(claim.ledger, usage);
    if (stop || turn.handOver?.aborted) tree.stops.pause ??= { status: "interrupted", error: stop?.error };
  }

  const rateGate = batchGate(claim.ledger, { requestsPerMinute: terms.requestsPerMinute, beforeRequest });
  const opener: Opener = {
    ...turn.opener,
    commons: { ...turn.opener.commons, rateGate },
    row: { project, workspace, base, homes, masks },
  };
  const stored = await whenFree(turn);
  if (stored?.summary) await clearFailedCheck(turn.opener, stored.summary);
  const run = await turn.open(async () => {
    const opened = stored
      ? await openAgain(opener, taskId, { ...options, mode: undefined, model, message })
      : await openNew(opener, { ...options, id: taskId, prompt, mode, model });
    tree = "state" in opened ? opened : undefined;
    return opened;
  });

  tree?.log.failed$.subscribe((error) => {
    lost = error;
  });
  run.events$.subscribe((event) => {
    if (event.type === "warning") warn(event.message);
    // If this fails, so does the save before the next request.
    if (event.type === "reply.received" && tree) claim.save({ usage: tree.state.usage }).catch(() => {});
  });
  signal.addEventListener("abort", run.interrupt);
  if (signal.aborted) run.interrupt();
  const summary = await run.result.finally(() => signal.removeEventListener("abort", run.interrupt));
  if (lost) throw lost;

  const state = tree?.state ?? foldTree(taskId, await opener.journal.read(taskId));
  const { pause, halted } = tree?.stops ?? {};
  return { summary, state, outage: summary.status === "failed" && pause?.status === "failed" && halted === pause };
}

/** Waits for an earlier owner of the task to let go. Gives the journal's record of it, if there is one. */
async function whenFree({ opener: { journal }, claim, signal }: Turn) {
  for (let waited = 0; ; waited += LEASE_POLL_MS) {
    const record = await journal.find(claim.row.taskId);
    if (!record?.held) return record;
    if (waited >= LEASE_WAIT_MS) throw new Error(`Another process is running the task ${claim.row.taskId}.`);
    await sleep(LEASE_POLL_MS, undefined, { signal });
  }
}
