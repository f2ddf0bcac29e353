import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { wire } from "@troupe/machines";
import { foldTree, isHeld, summarise } from "@troupe/protocol";
import { createProviders, createRateGate } from "@troupe/providers";
import { Masker } from "@troupe/workspace";
import { copyFolder } from "../../src/folders/folders.ts";
import { Activity } from "../../src/run/activity.ts";
import { effects } from "../../src/run/effects.ts";
import { Feed } from "../../src/run/feed.ts";
import { TreeLog } from "../../src/run/log.ts";
import { resolveConfig } from "../../src/run/options.ts";
import { Slots } from "../../src/run/slots.ts";
import { Stops } from "../../src/run/stops.ts";
import { supervise } from "../../src/run/supervise.ts";
import { dice as diceFor } from "./dice.ts";
import { Disk } from "./disk.ts";
import { simulatedFolders, WORKSPACE } from "./files.ts";
import { simulatedHost } from "./host.ts";
import { checkFiles, checkJournal, checkRecoverable } from "./invariants.ts";
import { simulatedProvider } from "./model.ts";
import { SimulatedProcess } from "./process.ts";
import { simulatedProgram } from "./program.ts";

const MODEL = { provider: "simulated", model: "simulated" };
const MODE = { slug: "code", name: "Code", roleDefinition: "Work.", groups: [] };
const PROJECT = {
  root: WORKSPACE,
  ignore: "",
  settings: {},
  modes: [MODE],
  rules: [],
  skills: [],
  commands: [],
  hooks: [],
  askRules: [],
};
/** After this many requests or runs the faults stop, and then the tree has to finish. */
const STORMY_REQUESTS = 30;
const STORMY_RUNS = 8;
const MAX_RUNS = 40;
const MAX_STEPS = 100_000;

/** As in the engine, the machines are wired once. So only one seed can be played at a time. */
let running = null;
const runTask = wire(effects, ({ taskId }) => [running, running.state.tasks.get(taskId)]);

/** The real runtime, with everything that would touch the world simulated. */
function treeIn(world, process) {
  const { dice, disk, options } = world;
  const { clock } = process;
  const state = foldTree("t", disk.read());
  const lease = disk.leaseFor(process, dice, () => maybeKill(world, process, 0.015));
  const masker = new Masker([]);
  const log = new TreeLog(state, lease, clock, masker);
  return {
    ...{ state, lease, clock, random: dice.random, masker, project: { ...PROJECT, settings: world.settings }, env: {} },
    config: resolveConfig(options, PROJECT, {}),
    log,
    activity: new Activity(clock, log),
    feed: new Feed(clock, masker.redact),
    stops: new Stops(state),
    providers: createProviders({ env: {}, custom: { simulated: simulatedProvider(world, process) } }),
    models: { forMode: () => MODEL, forSummary: () => MODEL, isOverloaded: () => false, fallbackFor: () => undefined },
    rateGate: createRateGate(clock),
    tokenCounter: { count: async () => 0 },
    requestSlots: new Slots(),
    commandSlots: new Slots(),
    host: simulatedHost(world, process, state),
    folders: simulatedFolders(state, world.folders, process, dice),
    singleFlight: async ([what], work) => (what === "overview" ? { files: [] } : work()),
    program: world.program,
    close: async () => {},
  };
}

/** The model knows no ids, so most completions of a task that holds work stand for a decision on that work. */
function decideOnHeldWork({ host, state }) {
  const { plan } = host;
  host.plan = async (placed) => {
    const { name, args } = placed.call;
    const taskId = state.tasks.get(placed.taskId).childIds.find((id) => isHeld(state.tasks.get(id)));
    if (name !== "attempt_completion" || !taskId || args.again) return plan(placed);
    return { step: "review", taskId, decision: args.accept ? "accept" : "discard" };
  };
}

function maybeKill({ calm, dice }, process, odds) {
  if (!calm && dice.chance(odds)) process.alive = false;
}

/** A person, who goes by what is stored. */
function answerAll({ dice, disk }) {
  if (disk.events.length === 0) return;
  for (const { taskId, callId, reason } of summarise(disk.fold(), "t", { held: true }).waiting) {
    const yes = reason === "question" ? { type: "answer", text: "This." } : { type: "approve" };
    const no = { type: "deny", reason: dice.pick([undefined, "Not so."]) };
    disk.post({ type: "decide", taskId, callId, decision: dice.chance(0.8) ? yes : no });
  }
}

function meddle(world, process, tree) {
  const { dice, disk } = world;
  maybeKill(world, process, 0.002);
  if (world.calm || !dice.chance(0.02)) return;
  const taskId = dice.pick([...tree.state.tasks.keys()]);
  const act = dice.pick(["cancel", "message", "answer", "answer"]);
  if (act === "answer") answerAll(world);
  else disk.post({ type: act, taskId, text: "A word." });
}

/** One run of the tree. Gives its summary, or nothing if it was killed. */
async function live(world, sabotage) {
  const { disk, options } = world;
  const process = Object.assign(new SimulatedProcess(world.now), { inFlight: 0, busy: new Set() });
  const tree = treeIn(world, process);
  // Only the diff that a parent is shown of held work needs these.
  Object.assign(tree.folders.store, { pick: async (snapshot) => snapshot, patch: async () => "" });
  decideOnHeldWork(tree);
  sabotage?.(tree);
  tree.log.record({
    type: "run.started",
    taskId: "t",
    review: world.review,
    budget: { maxRequests: options.maxRequests },
  });
  if (disk.events.length === 0) {
    const created = { type: "task.created", taskId: "t", mode: "code", model: MODEL, workspace: WORKSPACE, todos: [] };
    tree.log.record({ ...created, base: world.isRow ? "" : undefined });
    if (world.isRow)
      tree.log.record({ type: "delivery.planned", taskId: "t", check: { command: "check", attempts: 2 } });
    const source = { kind: "function", name: "simulated" };
    const first = world.program ? { type: "workflow.started", source } : { type: "message.queued", text: "depth 0" };
    tree.log.record({ ...first, taskId: "t" });
  }
  tree.log.recorded$.subscribe(({ type, taskId }) => {
    if (type === "task.ended") world.check(() => assert.ok(!process.busy.has(taskId), "a task outlives its commands"));
  });

  const steps = () => [...(tree.state.tasks.get("t").workflow?.steps.values() ?? [])];
  world.endedSteps = () => steps().flatMap(({ call, result }) => (result ? [call.id] : []));
  let workflowState = "";
  const isDeciding = () => workflowState === "running.deciding";
  tree.log.recorded$.subscribe(({ machine, state }) => {
    if (machine === "workflow") workflowState = state;
  });

  let summary = null;
  running = tree;
  void supervise(tree, runTask).then((result) => {
    summary = result;
  });
  for (let steps = 0; !summary && process.alive; steps++) {
    world.calm ||= world.requests > STORMY_REQUESTS;
    assert.ok(steps < MAX_STEPS, "the run ends");
    // A program takes its results in macrotasks, in no simulated time.
    if (!isDeciding() && !process.step()) {
      assert.equal(options.onAsk, "wait", "only a run that waits for a person stands still");
      assert.ok(summarise(tree.state, "t", { held: true }).waiting.length > 0, "every wait has a reason");
      answerAll(world);
    }
    meddle(world, process, tree);
    // Every promise that can settle does so before the next timer fires.
    await setImmediate();
    if (world.violation) throw world.violation;
  }
  process.alive = false;
  // No timer of a dead process fires, but its program goes on until it waits for one.
  for (let seq = -1; seq !== tree.state.seq || isDeciding(); ) {
    seq = tree.state.seq;
    await setImmediate();
  }
  world.now = process.clock.now();
  if (summary) assert.deepEqual([process.inFlight, process.busy.size], [0, 0], "nothing outlives the run");
  if (tree.stops.halted?.status === "failed") assert.match(tree.stops.halted.error, /^(No\.|The (stream|model))/);
  return summary;
}

/** Plays one seed to its end, every fourth as a workflow, and throws at the first broken promise. `sabotage` may plant a fault in each run's tree. */
export async function simulate(seed, sabotage, { isWorkflow = seed % 4 === 0 } = {}) {
  const dice = diceFor(seed);
  const world = {
    ...{ dice, disk: new Disk(), now: 0, marks: 0, requests: 0, lostRequests: 0, calm: false },
    folders: new Map([[WORKSPACE, new Set()]]),
    effects: new Map(),
    // As a batch runs one: the root works in a copy, has a check, and its work is held.
    isRow: dice.chance(0.3),
    review: dice.chance(0.3),
    settings: dice.pick([{}, { verify: "verify" }, { verify: "verify", setup: "setup" }]),
    options: { maxParallel: 1 + dice.below(4), maxCommands: 1 + dice.below(2), maxDepth: 3, maxRetries: dice.below(3) },
    /** The runtime would take a throw inside a port for that port's failure. */
    check(assertion) {
      try {
        assertion();
      } catch (error) {
        world.violation ??= error;
      }
    },
  };
  if (isWorkflow) Object.assign(world, { isRow: false, program: simulatedProgram(world, seed) });
  const { disk, options } = world;
  const sent = () => disk.events.filter(({ type }) => type === "request.sent").length;
  options.maxRequests = dice.pick([3, 10, 1000]);

  for (let run = 1; ; run++) {
    assert.ok(run <= MAX_RUNS, "the tree ends");
    world.calm ||= run > STORMY_RUNS;
    options.onAsk = dice.pick(["block", "wait", "wait", "decline"]);
    options.yes = dice.chance(0.3);
    const summary = await live(world, sabotage);
    const state = checkJournal(disk.events);
    assert.ok(world.requests - world.lostRequests <= sent(), "every request is counted");
    if (summary?.status === "completed") {
      checkFiles(state, world);
      return disk.events;
    }
    if (summary?.status === "blocked") answerAll(world);
    if (summary?.status === "over_budget") options.maxRequests *= 3;
    if (!summary && disk.events.length > 0 && dice.chance(0.4)) {
      world.lostRequests += sent();
      disk.cutPower(dice);
      world.lostRequests -= sent();
    }
    // A row that has stopped in good order may go on where there is only its journal and its snapshots.
    if (world.isRow && summary && dice.chance(0.5)) world.folders.delete(copyFolder("/home", "t"));
    checkRecoverable(disk.fold(), world);
  }
}
