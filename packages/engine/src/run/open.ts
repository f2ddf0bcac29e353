import { isDeepStrictEqual } from "node:util";
import { loadProject } from "@troupe/project";
import {
  attachmentsOf,
  awaitsPerson,
  type EventDraft,
  foldTree,
  IMPORTED_MODEL,
  type InboxEntry,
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
import { checkSandbox } from "@troupe/tools";
import type { ResumeOptions, StartOptions } from "../api.ts";
import { locateWorkspace, moveTree } from "../folders/moved.ts";
import { passEvents } from "../workflow/passes.ts";
import { assemble, type Parts, workersFor } from "./assemble.ts";
import { planBranch, replanBranch } from "./branch.ts";
import { modeOf, type RootSetup, type RunContext, type SharedServices } from "./context.ts";
import { previewCommands, readCommand, whyRejected } from "./inbox.ts";
import { Models } from "./models.ts";
import { budgetOf, type Earlier, recordedOptions, resolveConfig } from "./options.ts";
import { firstPlanEvents, planEvents, renewedCheckEvents, requireResultType } from "./root-plan.ts";

const ID_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789";

export const newId = (random: () => number): string =>
  Array.from({ length: 8 }, () => ID_LETTERS[Math.floor(random() * ID_LETTERS.length)]).join("");

function checkThrowaway({ yes }: Parts["options"], { policy }: Parts["config"], runsHere: boolean): void {
  if (!yes) throw new UsageError("--throwaway widens what --yes approves, so it needs --yes too.");
  if (policy.sandbox) throw new UsageError("--throwaway cannot go with --sandbox, which confines a task.");
  if (!runsHere) throw new UsageError("--throwaway is about this machine, and with --redis the calls run on others.");
}

/** All that can be wrong with a run's options or settings shows here, before anything is written. */
async function resolveRun(services: SharedServices, setup: RootSetup, options: Parts["options"], earlier: Earlier) {
  const { env } = services;
  const { workspace, trust } = options;
  const load = () => loadProject({ workspace, env, trust });
  const project = setup.copy?.project ?? (await services.singleFlight(["project", workspace, trust], load));
  const config = resolveConfig(options, project, earlier);
  const runsHere = workersFor({ services, setup, options }) === undefined;
  if (options.throwaway) checkThrowaway(options, config, runsHere);
  if (config.policy.sandbox && runsHere) await checkSandbox({ PATH: env.PATH });
  const providers = services.providersFor(project);
  const needsPrice = config.budget.maxCostUsd !== undefined;
  const models = new Models({ flags: options, env, settings: project.settings, providers, needsPrice });
  return { services, setup, options, project, config, providers, models };
}

async function begin(
  parts: Parts,
  events: EventDraft[],
  past: JournalEvent[] = [],
  unread: InboxEntry[] = [],
): Promise<RunContext> {
  const run = await assemble(parts);
  parts.services.traces?.follow(run, past);
  const { options, state } = parts;
  const { sandbox, review, denyCommands } = options;
  const limits = { budget: budgetOf(options), sandbox, review, denyCommands };
  const recorded = recordedOptions({ ...options, redis: workersFor(parts) });
  const allow = [...parts.config.policy.allow];
  run.log.record({ type: "run.started", taskId: state.rootId, ...limits, allow, options: recorded });
  for (const entry of unread) readCommand(run, entry);
  for (const event of events) run.log.record(event);
  await run.log.commit().catch(async (error) => {
    await run.close();
    throw error;
  });
  return run;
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

export async function openNew(
  services: SharedServices,
  options: StartOptions,
  setup: RootSetup = {},
): Promise<RunContext> {
  const { prompt: text, images, commands, id: taskId = newId(services.random) } = options;
  const resolved = await resolveRun(services, setup, options, {});
  const { project, models } = resolved;
  const { slug: mode } = modeOf(project, options.mode ?? project.settings.mode ?? "code");
  const model = models.forNewTree(mode);
  models.forSummary({ model });

  const planned = await firstPlanEvents(taskId, options, setup);
  requireResultType(taskId, planned, resolved.config);
  const branch = await planBranch(services, taskId, project.root, options);
  const { workspace = project.root, base = branch?.base } = setup.copy ?? {};
  const lease = await services.journal.create(taskId);
  return holding(lease, () =>
    begin({ ...resolved, lease, state: foldTree(taskId, []) }, [
      { type: "task.created", taskId, mode, model, workspace, todos: [], base, partOf: setup.partOf ?? null },
      ...planned,
      ...(branch ? [branch.event] : []),
      ...(setup.workflow
        ? passEvents(taskId, undefined, setup)
        : [{ type: "message.queued", taskId, text, images, commands } as const]),
    ]),
  );
}

export function knownTask(state: TreeState, taskId: string): TaskState {
  const task = state.tasks.get(taskId);
  if (!task) throw new UsageError(`There is no task with the id ${taskId}.`);
  return task;
}

/** Gives only the summary if the tree has completed and nobody has anything to add. */
export async function openAgain(
  services: SharedServices,
  taskId: string,
  options: ResumeOptions,
  setup: RootSetup = {},
): Promise<RunContext | Summary> {
  const rootId = rootIdOf(taskId);
  const lease = await services.journal.acquire(rootId);
  return holding(lease, async () => {
    const past = await services.journal.read(rootId, 0, { forFold: !services.traces });
    const state = foldTree(rootId, past);
    const root = knownTask(state, rootId);
    // What was sent before this resume comes before its message.
    const unread = await services.journal.commands(rootId, state.inboxSeq);
    const expected = unread.length > 0 ? previewCommands(foldTree(rootId, past), unread) : state;
    const planned = await planEvents(root, options, setup);
    const told = [
      ...passEvents(rootId, root, setup),
      ...(await replanBranch(services, root, options)),
      ...planned,
      ...messageEvents(expected, knownTask(expected, taskId), options),
    ];
    if (root.ending?.status === "completed" && told.length + root.queued.length + unread.length === 0) {
      const summary = summarise(state, rootId, { held: false });
      await lease.release(summary);
      return summary;
    }

    // A row's workspace is its batch's to find, and may be on another machine.
    const workspace = setup.copy?.workspace ?? (await locateWorkspace(root, options.workspace));
    const resolved = await resolveRun(services, setup, { ...options, workspace }, state);
    requireResultType(rootId, planned, resolved.config, root);
    if (options.maxCostUsd !== undefined && state.usage.costUsd === null) {
      throw new UsageError(`A limit on cost needs a price, and ${rootId} has already used a model that has none.`);
    }
    const alive = [...state.tasks.values()].filter((task) => task === root || !task.ending);
    const switches = alive.flatMap((task) => switchEvents(resolved, task));
    const moved = workspace === root.workspace ? [] : await moveTree(services, state, root.workspace, workspace);
    const renewed = planned.length > 0 ? [] : renewedCheckEvents(root);
    return begin({ ...resolved, lease, state }, [...moved, ...switches, ...renewed, ...told], past, unread);
  });
}

/** Holds a tree with all that a run has, but begins none. The caller closes it and releases its lease. */
export async function openAtRest(
  services: SharedServices,
  taskId: string,
  options: ResumeOptions,
): Promise<RunContext> {
  const rootId = rootIdOf(taskId);
  const lease = await services.journal.acquire(rootId);
  return holding(lease, async () => {
    const state = foldTree(rootId, await services.journal.read(rootId, 0, { forFold: true }));
    const task = knownTask(state, taskId);
    const resolved = await resolveRun(services, {}, { ...options, workspace: task.workspace }, state);
    const switches = switchEvents(resolved, task);
    const run = await assemble({ ...resolved, lease, state });
    for (const event of switches) run.log.record(event);
    return run;
  });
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
function messageEvents(
  state: TreeState,
  task: TaskState,
  { message: text, images, commands }: ResumeOptions,
): EventDraft[] {
  if (text === undefined) return [];
  const taskId = task.id;
  const callId = task.reply?.calls.filter(awaitsPerson).find(({ ask }) => ask.reason === "question")?.call.id;
  const rejected =
    callId === undefined || task.cancelled ? whyRejected({ type: "message", taskId, text }, state) : undefined;
  if (rejected) throw new UsageError(rejected);
  if (callId === undefined) return [{ type: "message.queued", taskId, text, images, commands }];
  const answer: EventDraft = { type: "call.decided", taskId, callId, decision: { type: "answer", text } };
  const attachments = task.workflow ? undefined : attachmentsOf({ taskId, images, commands });
  return attachments ? [answer, { type: "message.queued", ...attachments }] : [answer];
}
