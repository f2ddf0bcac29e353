import {
  type Checkpoint,
  conversationAt,
  folderOwner,
  type JournalEvent,
  type Lease,
  NO_TOKENS,
  parentIdOf,
  RootId,
  rootIdOf,
  type Span,
  type Summary,
  summarise,
  type TaskState,
  type TreeState,
  taskOf,
  UsageError,
  unmergedOf,
} from "@troupe/protocol";
import * as z from "zod";
import type { ForkOptions, ResumeOptions } from "../api.ts";
import { finishUpdate } from "../folders/updates.ts";
import type { SharedServices } from "../run/context.ts";
import { crash, type RunContext } from "../run/context.ts";
import { knownTask, newId, openAgain } from "../run/open.ts";
import { parsed, parseResume } from "../run/options.ts";
import { changedDuringCommands } from "./claims.ts";
import { closeOpenCalls } from "./conversation.ts";
import { findRelatedTrees } from "./family.ts";
import { createIdleTree, type IdleTree } from "./idle-tree.ts";
import { checkedSeq, seqOfCheckpoint, stateAt } from "./points.ts";
import { previewTask } from "./preview.ts";
import { removeTree } from "./remove.ts";
import { type Rework, requireWorkspace, rework } from "./rework.ts";
import { ownSpans, reversed } from "./spans.ts";

const Options = z
  .looseObject({ at: z.int().nonnegative(), seq: z.int().positive(), id: RootId, force: z.boolean() })
  .partial()
  .refine(({ at, seq }) => (at === undefined) !== (seq === undefined), "give either a checkpoint or an event");

interface Origin {
  idle: IdleTree;
  /** The tree and the task as they were at the point of the fork. */
  state: TreeState;
  task: TaskState;
  /** What takes the workspace back to that point. */
  spans: Span[];
  /** The paths in which those may revert a person's edit too. */
  duringCommands: Set<string>;
}

export async function openFork(
  services: SharedServices,
  taskId: string,
  input: ForkOptions,
): Promise<RunContext | Summary> {
  const { at = 0, seq, id = newId(services.random), force, ...rest } = parsed(Options, input);
  const options = parseResume(rest);
  const origin = await originOf(services, taskId, (idle, task) => {
    if (task.workflow) {
      throw new UsageError(
        `${taskId} is a workflow. Fork one of its agents, or edit it and start it with the same id.`,
      );
    }
    return seq === undefined ? seqOfCheckpoint(idle, task, at) : checkedSeq(idle, task, seq);
  });

  const lease = await services.journal.create(id);
  const label = `fork from ${taskId} at ${seq === undefined ? at : `event ${seq}`}`;
  const draft = { id, label, force, hasMessage: options.message !== undefined };
  const discard = async (error: unknown) => {
    await lease.release();
    await removeTree(services, id, origin.task.workspace);
    throw error;
  };
  const warnings = await writeFork(services, lease, origin, draft).catch(discard);
  // No file has changed yet, so options or settings that turn out to be wrong leave nothing behind.
  const run = await openAgain(services, id, confinedAs(origin.idle.state, options)).catch(discard);
  if ("state" in run) await changeFiles(run, warnings).catch((error) => crash(run, error));
  return run;
}

/** A fork may do no more than the original, unless its caller says so. */
const confinedAs = ({ sandbox, review, denyCommands }: TreeState, options: ResumeOptions): ResumeOptions => ({
  ...options,
  sandbox: options.sandbox ?? sandbox,
  review: options.review ?? review,
  denyCommands: [...denyCommands, ...(options.denyCommands ?? [])],
});

async function originOf(
  services: SharedServices,
  taskId: string,
  pointOf: (idle: IdleTree, task: TaskState) => number,
): Promise<Origin> {
  const relatives = await findRelatedTrees(services, rootIdOf(taskId));
  const { idle, task: now } = await previewTask(services, taskId);
  const state = stateAt(idle, pointOf(idle, now));
  const task = knownTask(state, taskId);
  requireWorkspace(idle);

  // Other forks have worked in the same folder since, and this one is an alternative to them too.
  const since: Checkpoint[] = taskOf(idle.state, state.rootId).delivered.filter(({ seq }) => seq > state.seq);
  for (const id of relatives) {
    since.push(...(await previewTask(services, id)).task.delivered.filter(({ at }) => at > state.lastEventAt));
  }
  since.sort((a, b) => a.at - b.at);
  const spans = [...reversed(await ownSpans(idle, since)), ...workInCopies(state, taskId)];
  return { idle, state, task, spans, duringCommands: await changedDuringCommands(idle, since) };
}

/** What the task's files held that the workspace did not, from the outermost copy inwards. */
function workInCopies(state: TreeState, taskId: string | undefined): Span[] {
  if (taskId === undefined) return [];
  const owner = folderOwner(state, taskId);
  return [...workInCopies(state, parentIdOf(owner.id)), unmergedOf(owner) ?? []].flat();
}

interface Draft {
  id: string;
  label: string;
  force: boolean | undefined;
  hasMessage: boolean;
}

/** Stores the new tree, with the change to the workspace planned, in one append. Gives what to warn of. */
async function writeFork(services: SharedServices, lease: Lease, origin: Origin, draft: Draft): Promise<string[]> {
  const { id: taskId, label, force } = draft;
  const { task, state, spans } = origin;
  const copied = copyOfConversation(origin, draft, services.clock.now());
  const fork = createIdleTree(services, taskId, copied, { append: async () => {} });
  fork.log.record({ type: "task.forked", taskId, from: task.id, fromSeq: state.seq });
  // A check that was meant for a copy is not run in the user's folder.
  const plan = { schema: task.delivery.schema, check: task.isolation ? undefined : task.delivery.check };
  if (plan.schema || plan.check) fork.log.record({ type: "delivery.planned", taskId, ...plan });
  closeOpenCalls(fork, taskOf(fork.state, taskId));
  if (folderOwner(state, task.id).isolation) {
    const text = `Your workspace is now ${task.workspace}, in place of ${origin.idle.folders.of(task.id).root}.`;
    fork.log.record({ type: "message.queued", taskId, text });
  }

  // The original's events tell which markers to keep out.
  const planned =
    spans.length > 0 ? await rework({ ...fork, events: origin.idle.events }, spans, { force }) : undefined;
  if (planned && planned.from !== planned.to) {
    fork.log.record({
      type: "move.planned",
      taskId,
      move: { kind: "restore", from: planned.from, to: planned.to, label },
    });
  }
  await fork.log.commit();
  await lease.append(fork.events, { sync: true });
  await lease.release(summarise(fork.state, taskId, { held: false }));
  return planned ? warningsOf(origin, taskId, planned) : [];
}

async function warningsOf({ idle, duringCommands }: Origin, forkId: string, { from, to, conflicts }: Rework) {
  const reverted = (await idle.folders.store.changedPaths(from, to)).filter((path) => duringCommands.has(path));
  const warnings: string[] = [];
  if (conflicts.length > 0) {
    warnings.push(`These were not taken back, because the same lines have changed since: ${conflicts.join(", ")}`);
  }
  if (reverted.length > 0) {
    warnings.push(
      `These changed while a command ran, and were taken back: ${reverted.join(", ")}. ` +
        `If you edited one meanwhile, get it back with: troupe restore ${forkId} --file FILE`,
    );
  }
  return warnings;
}

/** The task's conversation as events of the new tree, which has spent nothing on them. */
function copyOfConversation({ task, state }: Origin, { id: taskId, hasMessage }: Draft, at: number): JournalEvent[] {
  const events = conversationAt(task, state.seq).filter(
    ({ type }) => type !== "task.ended" && type !== "task.reopened",
  );
  const messages = events.filter(({ type }) => type === "message.queued");
  const replaced = hasMessage ? messages.slice(messages.length - task.queued.length) : [];
  return events
    .filter((event) => !replaced.includes(event))
    .map((event, index) => ({
      ...event,
      ...{ seq: index + 1, at, taskId },
      ...(event.type === "task.created" && { base: undefined, partOf: undefined }),
      ...(event.type === "reply.received" && { tokens: NO_TOKENS, costUsd: 0 }),
    }));
}

async function changeFiles(run: RunContext, warnings: readonly string[]): Promise<void> {
  const { rootId } = run.state;
  const blocked = await finishUpdate(run, taskOf(run.state, rootId));
  if (blocked) throw new Error(`The files were not taken back, because of: ${blocked.join(", ")}`);
  for (const warning of warnings) run.feed.warn(rootId, warning);
}
