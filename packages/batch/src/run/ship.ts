// Puts a batch's successful rows on their branches. It happens here and not on a worker, since the repository is here.
import { copiesOf, ignoredNotice, openRepositoryOf } from "@troupe/engine";
import { given } from "@troupe/machines";
import { foldTree, messageOf, type Shipped } from "@troupe/protocol";
import {
  checkBranches,
  commitMessage,
  commitWork,
  publishBranch,
  type UserRepository,
  type Work,
} from "@troupe/workspace";
import { ownerOf } from "../backend.ts";
import { rowsToDeliver } from "../choose.ts";
import type { BatchConfig, BatchRecord } from "../record.ts";
import type { RowOutline, RowSpec, StoredRow } from "../row.ts";
import type { BatchContext } from "./context.ts";

const MOST_PROBLEMS = 10;

type Message = Work["message"];

interface ShipOptions {
  signal: AbortSignal;
  warn(message: string): void;
}

function byWorkspace<Row extends Pick<RowSpec, "workspace">>(rows: Iterable<Row>): Map<string, Row[]> {
  const groups = new Map<string, Row[]>();
  for (const row of rows) {
    if (!groups.has(row.workspace)) groups.set(row.workspace, []);
    groups.get(row.workspace)?.push(row);
  }
  return groups;
}

/** Branches are made by a run of the rows, on the machine that has the workspaces. */
export const isShipping = (
  run: Pick<BatchContext, "action" | "loadWorkspaceProject"> & { config: BatchConfig },
): boolean => run.config.branch !== undefined && run.action === "run" && run.loadWorkspaceProject !== undefined;

/** Finds what would keep the rows from their branches, before any of them runs. */
export async function checkRowBranches(
  services: BatchContext["services"],
  rows: Iterable<Pick<RowSpec, "workspace" | "branch">>,
  { push, pr }: BatchConfig,
  starts: BatchRecord["starts"],
): Promise<void> {
  for (const [workspace, own] of byWorkspace(rows)) {
    const branches = own.flatMap(({ branch }) => branch ?? []);
    await checkBranches(await openRepositoryOf(services, workspace), branches, {
      push,
      pr,
      start: starts?.[workspace],
    });
  }
}

/** Does only what is still missing, so the next run finishes what a kill cut off. Gives what went wrong. */
export async function shipRows(context: BatchContext, options: ShipOptions): Promise<string[]> {
  const { ledger, services } = context;
  const due = rowsToDeliver(await ledger.outlines(), context).filter(({ branch }) => branch !== undefined);
  const problems: string[] = [];
  for (const [workspace, own] of byWorkspace(due)) {
    const repository = await openRepositoryOf(services, workspace, options.signal);
    const { branches, failures } = await commitRows(context, repository, own, options);
    problems.push(...failures, ...(await publishBranches(context, repository, branches, options)));
  }
  if (options.signal.aborted) return [`Shipping was interrupted. To finish it, run: troupe batch retry ${ledger.id}`];
  const more = problems.length - MOST_PROBLEMS;
  return more > 0 ? [...problems.slice(0, MOST_PROBLEMS), `There are ${more} more such problems.`] : problems;
}

/** `rows` come after those that they need. */
async function commitRows(context: BatchContext, repository: UserRepository, rows: RowOutline[], options: ShipOptions) {
  const { ledger } = context;
  const branches = new Map<string, { rowId: string; message: Message }[]>();
  /** By row: the branches that hold its work and all that it builds on. */
  const holders = new Map<string, string[]>();
  const failures = new Map<string, string>();
  for (const { id, needs = [] } of rows) {
    if (options.signal.aborted) break;
    const row = given(await ledger.row(id));
    const branch = given(row.branch);
    const below = [...new Set(needs.flatMap((need) => holders.get(need) ?? []))];
    const message = commitMessage(row);
    try {
      const missing = needs.find((need) => failures.has(need));
      if (missing !== undefined) throw new Error(`It builds on the row ${JSON.stringify(missing)}.`);
      const stackOn = below.filter((other) => other !== branch);
      const shipped = await commitRow(context, repository, row, { ...options, message, stackOn });
      await ledger.update(id, (stored) => stored && { ...stored, shipped });
      holders.set(id, shipped ? [branch] : below);
      if (shipped) branches.set(branch, [...(branches.get(branch) ?? []), { rowId: id, message }]);
    } catch (error) {
      failures.set(id, `The row ${JSON.stringify(id)} was not shipped. ${messageOf(error)}`);
    }
  }
  return { branches, failures: failures.values() };
}

async function commitRow(
  { ledger, backend, record }: BatchContext,
  repository: UserRepository,
  row: StoredRow,
  { message, stackOn, warn }: ShipOptions & { message: Message; stackOn: string[] },
): Promise<Shipped | undefined> {
  const { id, taskId, workspace, base, ownBase = base, head = base, shipped } = row;
  const branch = given(row.branch);
  const earlier = shipped?.branch === branch ? shipped : undefined;
  // What it has done since is to fit its work to the user's folder, which is nothing for the branch.
  if (earlier && (row.sentBackAt !== undefined || row.onto !== undefined)) return earlier;
  if (row.onto !== undefined) throw new Error("Its task has a conflict that it did not resolve.");
  if (!row.changes && !earlier) return undefined;

  await backend.fetchSnapshots(row);
  // `gc` may have removed its task, and with that its own commits.
  const state = foldTree(taskId, (await backend.journal.find(taskId)) ? await backend.journal.read(taskId) : []);
  const task = state.tasks.get(taskId);
  const copies = task ? copiesOf(state, task, ownBase) : [];
  for (const snapshot of new Set(copies.flatMap((copy) => [copy.snapshot, ...copy.given]))) {
    await backend.fetchSnapshots({ workspace, taskId, base: snapshot });
  }
  const owner = ownerOf(ledger.id);
  const work = { source: `${owner} ${record.createdAt} ${id}`, owner, base: ownBase, head, copies, message };
  const { commit, ignored } = await commitWork(repository, work, {
    branch,
    stackOn,
    start: record.starts?.[workspace],
  });
  if (ignored.length > 0) warn(`Row ${JSON.stringify(id)}: ${ignoredNotice(ignored)}`);
  if (commit === null) return undefined;
  return commit === earlier?.commit ? earlier : { branch, commit, url: earlier?.url ?? null };
}

async function publishBranches(
  { ledger, record }: BatchContext,
  repository: UserRepository,
  branches: Map<string, { rowId: string; message: Message }[]>,
  { signal }: ShipOptions,
): Promise<string[]> {
  const { push, pr } = record.config;
  const problems: string[] = [];
  for (const [branch, rows] of push || pr ? branches : []) {
    if (signal.aborted) break;
    try {
      const url = await publishBranch(repository, { branch, push, pr }, summaryOf(rows.map(({ message }) => message)));
      for (const { rowId } of rows) {
        await ledger.update(rowId, (row) => row?.shipped && { ...row, shipped: { ...row.shipped, url, pushed: true } });
      }
    } catch (error) {
      problems.push(`The branch ${branch} is made, but not published. ${messageOf(error)}`);
    }
  }
  return problems;
}

/** For the pull request of a branch with a commit a row. */
function summaryOf(messages: Message[]): Message {
  const first = given(messages[0]);
  if (messages.length === 1) return first;
  const body = messages.map(({ subject }) => `- ${subject}`).join("\n");
  return { subject: `${first.subject}, and ${messages.length - 1} more`, body };
}
