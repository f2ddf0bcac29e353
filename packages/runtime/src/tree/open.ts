import { realpath } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { loadProject, type Project } from "@troupe/project";
import {
  awaitsPerson,
  type EventDraft,
  foldTree,
  IMPORTED_MODEL,
  type InboxEntry,
  type Journal,
  type JournalEvent,
  type Lease,
  parentIdOf,
  rootIdOf,
  type Summary,
  summarise,
  type TaskState,
  type TreeState,
  UsageError,
} from "@troupe/protocol";
import type { Providers } from "@troupe/providers";
import { checkSandbox } from "@troupe/tools";
import type { ResumeOptions, StartOptions } from "../api.ts";
import { budgetOf, configOf, type Earlier } from "../options.ts";
import type { Traces } from "../tracing.ts";
import { namedRedis } from "../workers/url.ts";
import { assemble, type Parts } from "./assemble.ts";
import { previewCommands, readCommand, whyRejected } from "./inbox.ts";
import { Models } from "./models.ts";
import { modeOf, type Tree } from "./tree.ts";

export interface Opener extends Pick<Parts, "commons" | "env" | "tools" | "row"> {
  journal: Journal;
  traces?: Traces;
  providersFor(project: Project): Providers;
}

const ID_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789";

export const newId = (random: () => number): string =>
  Array.from({ length: 8 }, () => ID_LETTERS[Math.floor(random() * ID_LETTERS.length)]).join("");

/** All that can be wrong with a run's options or settings shows here, before anything is written. */
async function settle(opener: Opener, options: Parts["options"], earlier: Earlier) {
  const { env } = opener;
  const { workspace, trust } = options;
  const load = () => loadProject({ workspace, env, trust });
  const project = opener.row?.project ?? (await opener.commons.together(["project", workspace, trust], load));
  const config = configOf(options, project, earlier);
  const runsHere = opener.row !== undefined || namedRedis(options, env) === undefined;
  if (config.policy.sandbox && runsHere) await checkSandbox({ PATH: env.PATH });
  const providers = opener.providersFor(project);
  const needsPrice = config.budget.maxCostUsd !== undefined;
  const models = new Models({ flags: options, env, settings: project.settings, providers, needsPrice });
  return { ...opener, options, project, config, providers, models };
}

async function begin(
  parts: Parts & Opener,
  events: EventDraft[],
  past: JournalEvent[] = [],
  unread: InboxEntry[] = [],
): Promise<Tree> {
  const tree = await assemble(parts);
  parts.traces?.follow(tree, past);
  const { options, state } = parts;
  const { sandbox, denyCommands } = options;
  const limits = { budget: budgetOf(options), sandbox, denyCommands };
  tree.log.record({ type: "run.started", taskId: state.rootId, ...limits, allow: [...parts.config.policy.allow] });
  for (const entry of unread) readCommand(tree, entry);
  for (const event of events) tree.log.record(event);
  await tree.log.commit().catch(async (error) => {
    await tree.close();
    throw error;
  });
  return tree;
}

/** Gives the lease back unless a tree came of it. */
async function holding<Result>(lease: Lease, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    await lease.release().catch(() => {});
    throw error;
  }
}

export async function openNew(opener: Opener, options: StartOptions): Promise<Tree> {
  const { prompt: text, images, id: taskId = newId(opener.commons.random) } = options;
  const settled = await settle(opener, options, {});
  const { project, models } = settled;
  const { slug: mode } = modeOf(project, options.mode ?? project.settings.mode ?? "code");
  const model = models.forNewTree(mode);
  models.forSummary({ model });

  const { workspace = project.root, base } = opener.row ?? {};
  const lease = await opener.journal.create(taskId);
  return holding(lease, () =>
    begin({ ...settled, lease, state: foldTree(taskId, []) }, [
      { type: "task.created", taskId, mode, model, workspace, todos: [], base },
      { type: "message.queued", taskId, text, images },
    ]),
  );
}

export function knownTask(state: TreeState, taskId: string): TaskState {
  const task = state.tasks.get(taskId);
  if (!task) throw new UsageError(`There is no task with the id ${taskId}.`);
  return task;
}

/** Gives only the summary if the tree has completed and nobody has anything to add. */
export async function openAgain(opener: Opener, taskId: string, options: ResumeOptions): Promise<Tree | Summary> {
  const rootId = rootIdOf(taskId);
  const lease = await opener.journal.acquire(rootId);
  return holding(lease, async () => {
    const past = await opener.journal.read(rootId);
    const state = foldTree(rootId, past);
    const root = knownTask(state, rootId);
    // What was sent before this resume comes before its message.
    const unread = await opener.journal.commands(rootId, state.inboxSeq);
    const expected = unread.length > 0 ? previewCommands(foldTree(rootId, past), unread) : state;
    const told = messageEvents(expected, knownTask(expected, taskId), options);
    if (root.ending?.status === "completed" && told.length + root.queued.length + unread.length === 0) {
      const summary = summarise(state, rootId, { held: false });
      await lease.release(summary);
      return summary;
    }

    await refuseOtherWorkspace(root, options.workspace);
    const settled = await settle(opener, { ...options, workspace: root.workspace }, state);
    if (options.maxCostUsd !== undefined && state.usage.costUsd === null) {
      throw new UsageError(`A limit on cost needs a price, and ${rootId} has already used a model that has none.`);
    }
    const alive = [...state.tasks.values()].filter((task) => task === root || !task.ending);
    const switches = alive.flatMap((task) => switchEvents(settled, task));
    return begin({ ...settled, lease, state }, [...switches, ...told], past, unread);
  });
}

async function refuseOtherWorkspace({ id, workspace }: TaskState, named: string | undefined): Promise<void> {
  if (named === undefined || (await realpath(named).catch(() => named)) === workspace) return;
  throw new UsageError(`The task ${id} works in ${workspace}, and cannot be resumed in another folder.`);
}

function switchEvents({ options, project, models }: Pick<Parts, "options" | "project" | "models">, task: TaskState) {
  const { slug: mode } = modeOf(project, (parentIdOf(task.id) === undefined && options.mode) || task.mode);
  const imported = isDeepStrictEqual(task.model, IMPORTED_MODEL);
  const model = imported ? models.forNewTree(mode) : models.forResumed({ model: models.forMode(mode, task) });
  models.forSummary({ model });
  const same = mode === task.mode && isDeepStrictEqual(model, task.model);
  return same ? [] : [{ type: "task.switched", taskId: task.id, mode, model } satisfies EventDraft];
}

/** A message answers the task's own question, if it has one. Otherwise it joins the task's next turn. */
function messageEvents(state: TreeState, task: TaskState, { message: text, images }: ResumeOptions): EventDraft[] {
  if (text === undefined) return [];
  const taskId = task.id;
  const rejected = whyRejected({ type: "message", taskId, text }, state);
  if (rejected) throw new UsageError(rejected);
  const callId = task.reply?.calls.filter(awaitsPerson).find(({ ask }) => ask.reason === "question")?.call.id;
  if (callId === undefined) return [{ type: "message.queued", taskId, text, images }];
  const answer: EventDraft = { type: "call.decided", taskId, callId, decision: { type: "answer", text } };
  return images?.length ? [answer, { type: "message.queued", taskId, text: "See the images.", images }] : [answer];
}
