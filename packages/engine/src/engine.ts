import { createTokenCounter } from "@troupe/context";
import { openJournal } from "@troupe/journal";
import { wire } from "@troupe/machines";
import { loadEnv, locations, type Project } from "@troupe/project";
import {
  type Clock,
  Command,
  foldTree,
  mayBeOutdated,
  rootIdOf,
  type Summary,
  summarise,
  type TaskState,
  type TroupeEvent,
  taskOf,
  UsageError,
  type WorkflowLoader,
} from "@troupe/protocol";
import { createProviders, createRateGate, type Providers } from "@troupe/providers";
import { EMPTY, Subject } from "rxjs";
import type { EngineOptions, ResumeOptions, Run, StartOptions, Tasks } from "./api.ts";
import { compact } from "./history/compact.ts";
import { checkpoints, diff } from "./history/diff.ts";
import { openFork } from "./history/fork.ts";
import { gc, removeTask } from "./history/gc.ts";
import { importTree } from "./history/import.ts";
import { wireRequest } from "./history/request.ts";
import { restore } from "./history/restore.ts";
import { shipTask } from "./history/ship.ts";
import type { RootSetup, RunContext, SharedServices } from "./run/context.ts";
import { effects } from "./run/effects.ts";
import { knownTask, openAgain, openNew } from "./run/open.ts";
import { parsed, parseResume, parseStart } from "./run/options.ts";
import { sendCommand } from "./run/send.ts";
import { ServerRegistry } from "./run/servers.ts";
import { runShell } from "./run/shell.ts";
import { createSingleFlight } from "./run/single-flight.ts";
import { Slots } from "./run/slots.ts";
import { supervise } from "./run/supervise.ts";
import { startTraces } from "./run/tracing.ts";

/** What a caller may put in place of the usual adapters. It is no part of the library. */
export type Ports = Partial<Pick<SharedServices, "clock" | "random" | "journal" | "attachWorkers">> & {
  workflowLoader?(env: SharedServices["env"]): Promise<WorkflowLoader>;
};

/** A run, with what its caller needs to judge how it ended. */
export interface EngineRun extends Run {
  /** Absent if there was nothing left to run. */
  context?: Pick<RunContext, "state" | "stops" | "log">;
}

export interface Engine {
  services: SharedServices;
  /** The part that the library offers. */
  tasks: Tasks;
  start(options: StartOptions, setup: RootSetup): Promise<EngineRun>;
  resume(taskId: string, options: ResumeOptions, setup: RootSetup): Promise<EngineRun>;
}

const systemClock: Clock = {
  now: () => Date.now(),
  setTimeout: (callback, ms) => setTimeout(callback, ms),
  clearTimeout: (timer) => clearTimeout(timer as NodeJS.Timeout),
};

export async function createEngine(options: EngineOptions, ports: Ports = {}): Promise<Engine> {
  const { clock = systemClock, random = Math.random } = ports;
  const env = await loadEnv({ ...(options.env ?? process.env), ...(options.home && { TROUPE_HOME: options.home }) });
  const { home } = locations(env);
  const journal = ports.journal ?? openJournal(home);
  const tokenCounter = createTokenCounter();
  // Trees with the same catalogue share their connections.
  const catalogues = new Map<string, Providers>();
  function providersFor({ settings: { models, headers } }: Project): Providers {
    const key = JSON.stringify([models, headers]);
    const providers = catalogues.get(key) ?? createProviders({ env, models, headers, home, custom: options.providers });
    catalogues.set(key, providers);
    return providers;
  }

  const traces = await startTraces(env);
  const services: SharedServices = {
    ...{ home, env, journal, clock, random, traces, tokenCounter, providersFor },
    tools: options.tools ?? [],
    editor: options.editor,
    attachWorkers: ports.attachWorkers,
    async workflowLoader() {
      if (!ports.workflowLoader) throw new UsageError("This process cannot load workflows.");
      return ports.workflowLoader(env);
    },
    rateGate: createRateGate(clock),
    commandSlots: new Slots(),
    servers: new ServerRegistry(),
    singleFlight: createSingleFlight(),
  };
  const running = new Map<string, { context: RunContext; run: Run }>();
  const opening = new Set<Promise<Run>>();
  const events$ = new Subject<TroupeEvent>();
  let closed = false;

  const runTask = wire(effects, ({ taskId }): [RunContext, TaskState] => {
    const context = running.get(rootIdOf(taskId))?.context;
    if (!context) throw new Error(`The task ${taskId} is not running.`);
    return [context, taskOf(context.state, taskId)];
  });

  function launch(context: RunContext): EngineRun {
    const { rootId: id } = context.state;
    context.feed.events$.subscribe((event) => events$.next(event));
    const run: EngineRun = {
      id,
      context,
      events$: context.feed.events$.asObservable(),
      result: supervise(context, runTask).finally(() => running.get(id)?.run === run && running.delete(id)),
      interrupt: () => context.stops.halt({ status: "interrupted" }),
    };
    running.set(id, { context, run });
    return run;
  }

  async function open(opened: () => Promise<RunContext | Summary>): Promise<EngineRun> {
    if (closed) throw new UsageError("The runtime is closed.");
    const run = opened().then((context) => ("state" in context ? launch(context) : finished(context)));
    opening.add(run);
    return run.finally(() => opening.delete(run));
  }

  const start: Engine["start"] = (input, setup) =>
    open(() => openNew({ ...services, ...setup.services }, parseStart(input), setup));
  const resume: Engine["resume"] = (taskId, input, setup) =>
    open(() => openAgain({ ...services, ...setup.services }, taskId, parseResume(input), setup));

  const stateOf = async (rootId: string) => foldTree(rootId, await journal.read(rootId));
  const isRunning = async (taskId: string) => (await journal.find(rootIdOf(taskId)))?.held ?? false;

  async function show(taskId: string): Promise<Summary> {
    const rootId = rootIdOf(taskId);
    // Asked first: a run that ends between the two questions must not look killed.
    const held = await isRunning(rootId);
    const state = await stateOf(rootId);
    return summarise(state, knownTask(state, taskId).id, { held });
  }

  const tasks: Tasks = {
    events$: events$.asObservable(),
    servers: services.servers,
    start: <Output>(input: StartOptions<Output>) => start(input, {}).then(withoutContext<Output>),
    resume: <Output>(taskId: string, input: ResumeOptions<Output> = {}) =>
      resume(taskId, input, {}).then(withoutContext<Output>),
    fork: (taskId, input) => open(() => openFork(services, taskId, input)).then(withoutContext),
    diff: (...args) => diff(services, ...args),
    checkpoints: (taskId) => checkpoints(services, taskId),
    restore: (...args) => restore(services, ...args),
    compact: (...args) => compact(services, ...args),
    shell: (...args) => runShell(services, ...args),
    ship: (...args) => shipTask(services, ...args),
    remove: (...args) => removeTask(services, ...args),
    wireRequest: (...args) => wireRequest(services, ...args),
    gc: (...args) => gc(services, ...args),
    show,
    isRunning,
    history: (taskId, afterSeq) => journal.read(rootIdOf(taskId), afterSeq),
    importTree: (rootId, events) => importTree({ journal, env }, rootId, events),

    async list() {
      const trees: Summary[] = [];
      for (const { rootId, summary } of await journal.list()) {
        trees.push(summary && !mayBeOutdated(summary) ? summary : await show(rootId));
      }
      // An imported tree is older than its place in the journal.
      return trees.sort((a, b) => b.createdAt - a.createdAt);
    },

    send: async (command) => sendCommand(journal, parsed(Command, command)),

    async close() {
      closed = true;
      await Promise.allSettled(opening);
      const runs = [...running.values()].map(({ run }) => run);
      for (const run of runs) run.interrupt();
      await Promise.all(runs.map(({ result }) => result));
      await Promise.all([services.servers.close(), journal.close(), tokenCounter.close(), traces?.close()]);
      events$.complete();
    },
  };
  return { services, tasks, start, resume };
}

/** The output has its type because a task completes only with one that fits its schema. */
const withoutContext = <Output>({ context, ...run }: EngineRun) => run as Run<Output>;

const finished = (summary: Summary): Run => ({
  id: summary.id,
  events$: EMPTY,
  result: Promise.resolve(summary),
  interrupt() {},
});
