import { Folders } from "@troupe/engine";
import { type TreeState, taskOf } from "@troupe/protocol";
import { ownerOf } from "../backend.ts";
import type { StoredRow } from "../row.ts";
import { commandOf, scriptOf } from "../template.ts";
import { recordFailedCheck } from "./check-result.ts";
import type { Copy } from "./copy.ts";
import { runTask, type TaskRun, type Turn } from "./task.ts";

export interface Work extends Turn {
  copy: Copy;
  /** Makes a snapshot known to the other machines, before the row names it. */
  publish?(snapshot: string): Promise<void>;
}

/** Runs the row's task and its `verify`, which goes back to the task while attempts are left. Gives the outcome. */
export async function attemptRow(work: Work): Promise<Partial<StoredRow>> {
  const { claim, copy, config, signal } = work;
  for (let message: string | undefined; ; ) {
    const run = await runTask(work, message, copy.masksIn(message));
    const head = await recordWork(work, run);
    const { verify, attempts } = claim.row;
    if (run.summary.status !== "completed") return unfinished(work, run);
    if (!verify) return { status: "completed", ended: true };

    await copy.show(head);
    const { script, variables } = scriptOf(verify);
    const failure = await copy.run(script, variables);
    if (signal.aborted) return { status: "interrupted" };
    if (!failure) return { status: "completed", ended: true, verified: true };
    const verifyOutput = `The check ${failure}`;
    // Rejects if another worker has taken the row over, whose task this then is.
    await claim.save({});
    if (attempts >= config.attempts) {
      await recordFailedCheck(work.services, claim.row.taskId, verifyOutput);
      return { status: "completed", ended: true, verified: false, verifyOutput };
    }

    // What the check left behind is no part of the row's work.
    await copy.show(head);
    await claim.save({});
    message = `Your work was checked with:\n${commandOf(verify)}\n\n${verifyOutput}\n\nMend that, then complete again.`;
  }
}

async function recordWork(work: Work, { summary, state }: TaskRun): Promise<string> {
  const { claim, copy, publish } = work;
  const { row } = claim;
  const attempts = 1 + taskOf(state, row.taskId).followUps.length;
  // An earlier turn may have got as far as the check, which may have written to the copy.
  const known = row.result !== null && summary.result !== null && attempts === row.attempts ? row.head : undefined;
  const head = known ?? (await headOf(work, state));
  // The row's patch outlives its task, which `gc` may remove.
  await copy.store.keep(head, { owner: ownerOf(claim.ledger.id) });
  await publish?.(head);
  const files = head === row.base ? [] : await copy.store.changes(row.base, head);
  const sum = (side: "added" | "removed") => files.reduce((lines, file) => lines + (file.lines?.[side] ?? 0), 0);
  const changes = files.length > 0 ? { files: files.length, added: sum("added"), removed: sum("removed") } : null;
  const merge = head === row.head ? row.merge : null;
  await claim.save({ head, changes, merge, attempts, result: summary.result, usage: summary.usage });
  return head;
}

async function headOf({ services, project, claim: { row } }: Work, state: TreeState): Promise<string> {
  const folders = new Folders(state, { home: services.home, workspace: project.root, env: services.env });
  if (folders.exists(row.taskId)) return folders.snapshot(row.taskId, { alongside: [row.base] });
  return taskOf(state, row.taskId).isolation?.head ?? row.base;
}

async function unfinished({ claim }: Work, { summary, state, outage }: TaskRun): Promise<Partial<StoredRow>> {
  const { status, error, waiting } = summary;
  if (outage) {
    await claim.ledger.stop({ status: "paused", error: error ?? undefined });
    return { status: "interrupted", error, outage };
  }
  const waits = waiting.map(({ tool, detail }) => `${tool}: ${detail}`).join("\n");
  const ended = taskOf(state, state.rootId).ending !== undefined;
  return { status, ended, error: error ?? (status === "blocked" ? `It waits for a person. ${waits}` : null) };
}
