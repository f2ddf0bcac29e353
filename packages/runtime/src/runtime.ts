import { createTokenCounter } from "@troupe/context";
import { openJournal } from "@troupe/journal";
import { type Effects, wire } from "@troupe/machines";
import { loadEnv, locations, type Project } from "@troupe/project";
import {
  type Clock,
  Command,
  foldTree,
  type Journal,
  rootIdOf,
  type Summary,
  summarise,
  type TroupeEvent,
  UsageError,
} from "@troupe/protocol";
import { createProviders, createRateGate, type Providers } from "@troupe/providers";
import { EMPTY, Subject } from "rxjs";
import type { Run, Runtime, RuntimeOptions } from "./api.ts";
import { lazyBatches } from "./batch/lazy.ts";
import type { Engine, Site } from "./batch/site.ts";
import { effectsOf } from "./effects/index.ts";
import { parsed, parseResume, parseStart } from "./options.ts";
import { createTogether } from "./together.ts";
import { tracesOf } from "./tracing.ts";
import { importTree } from "./tree/import.ts";
import { knownTask, type Opener, openAgain, openNew } from "./tree/open.ts";
import { sendCommand } from "./tree/send.ts";
import { Slots } from "./tree/slots.ts";
import { supervise } from "./tree/supervise.ts";
import type { Tree } from "./tree/tree.ts";

/** What the simulation and workers put in place of the real thing. It is no part of the library. */
export interface Ports {
  clock?: Clock;
  random?: () => number;
  journal?: Journal;
  /** Where batches run. */
  site?(engine: Engine): Site;
}

const systemClock: Clock = {
  now: () => Date.now(),
  setTimeout: (callback, ms) => setTimeout(callback, ms),
  clearTimeout: (timer) => clearTimeout(timer as NodeJS.Timeout),
};

export async function createRuntimeWith(ports: Ports, options: RuntimeOptions): Promise<Runtime & { engine: Engine }> {
  const { clock = systemClock, random = Math.random } = ports;
  const env = await loadEnv({ ...(options.env ?? process.env), ...(options.home && { TROUPE_HOME: options.home }) });
  const { home } = locations(env);
  const journal = ports.journal ?? openJournal(home);
  const tokenCounter = createTokenCounter();
  const commons = {
    home,
    clock,
    random,
    tokenCounter,
    rateGate: createRateGate(clock),
    commandSlots: new Slots(),
    editor: options.editor,
    together: createTogether(),
  };

  // Trees with the same catalogue share their connections.
  const catalogues = new Map<string, Providers>();
  function providersFor({ settings: { models } }: Project): Providers {
    const key = JSON.stringify(models ?? {});
    const providers = catalogues.get(key) ?? createProviders({ env, models, custom: options.providers });
    catalogues.set(key, providers);
    return providers;
  }

  const traces = await tracesOf(env);
  const opener: Opener = { commons, env, journal, traces, providersFor, tools: options.tools ?? [] };
  const running = new Map<string, { tree: Tree; run: Run; effects: Map<string, Effects> }>();
  const opening = new Set<Promise<Run>>();
  const events$ = new Subject<TroupeEvent>();
  let closed = false;

  const runTree = wire((taskId) => {
    const entry = running.get(rootIdOf(taskId));
    if (!entry) throw new Error(`The task ${taskId} is not running.`);
    const effects = entry.effects.get(taskId) ?? effectsOf(entry.tree, taskId);
    entry.effects.set(taskId, effects);
    return effects;
  });

  function launch(tree: Tree): Run {
    const { rootId: id } = tree.state;
    tree.feed.events$.subscribe((event) => events$.next(event));
    const run: Run = {
      id,
      events$: tree.feed.events$.asObservable(),
      result: supervise(tree, runTree).finally(() => running.get(id)?.tree === tree && running.delete(id)),
      interrupt: () => tree.stops.halt({ status: "interrupted" }),
    };
    running.set(id, { tree, run, effects: new Map() });
    return run;
  }

  async function open(opened: () => Promise<Tree | Summary>): Promise<Run> {
    if (closed) throw new UsageError("The runtime is closed.");
    const run = opened().then((tree) => ("state" in tree ? launch(tree) : finished(tree)));
    opening.add(run);
    return run.finally(() => opening.delete(run));
  }

  const stateOf = async (rootId: string) => foldTree(rootId, await journal.read(rootId));
  const isRunning = async (taskId: string) => (await journal.find(rootIdOf(taskId)))?.held ?? false;

  async function show(taskId: string): Promise<Summary> {
    const rootId = rootIdOf(taskId);
    // Asked first: a run that ends between the two questions must not look killed.
    const held = await isRunning(rootId);
    const state = await stateOf(rootId);
    return summarise(state, knownTask(state, taskId).id, { held });
  }

  const engine = { opener, open };
  const { batches, close: closeBatches } = lazyBatches(engine, ports.site);

  return {
    engine,
    batches,
    events$: events$.asObservable(),
    start: (start) => open(() => openNew(opener, parseStart(start))),
    resume: (taskId, resume = {}) => open(() => openAgain(opener, taskId, parseResume(resume))),
    fork: (taskId, fork) => open(() => import("./review/fork.ts").then((it) => it.openFork(opener, taskId, fork))),
    diff: (...args) => import("./review/diff.ts").then((it) => it.diff(opener, ...args)),
    checkpoints: (taskId) => import("./review/diff.ts").then((it) => it.checkpoints(opener, taskId)),
    restore: (...args) => import("./review/restore.ts").then((it) => it.restore(opener, ...args)),
    gc: (...args) => import("./review/gc.ts").then((it) => it.gc(opener, ...args)),
    show,
    isRunning,
    history: (taskId, afterSeq) => journal.read(rootIdOf(taskId), afterSeq),
    importTree: (rootId, events) => importTree({ journal, env }, rootId, events),

    async list() {
      const trees = await Promise.all((await journal.list()).map(({ rootId, summary }) => summary ?? show(rootId)));
      // An imported tree is older than its place in the journal.
      return trees.sort((a, b) => b.createdAt - a.createdAt);
    },

    send: async (command) => sendCommand(journal, parsed(Command, command)),

    async close() {
      await closeBatches();
      closed = true;
      await Promise.allSettled(opening);
      const runs = [...running.values()].map(({ run }) => run);
      for (const run of runs) run.interrupt();
      await Promise.all(runs.map(({ result }) => result));
      await Promise.all([journal.close(), tokenCounter.close(), traces?.close()]);
      events$.complete();
    },
  };
}

const finished = (summary: Summary): Run => ({
  id: summary.id,
  events$: EMPTY,
  result: Promise.resolve(summary),
  interrupt() {},
});
