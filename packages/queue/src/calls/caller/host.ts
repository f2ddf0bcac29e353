import { isAbsolute } from "node:path";
import {
  type ClearedCall,
  type Folder,
  firstChars,
  type HostCall,
  type HostEvent,
  MAX_RESULT_CHARS,
  messageOf,
  type Outcome,
  type Plan,
} from "@troupe/protocol";
import type { LocalToolHost } from "@troupe/tools";
import type { CommandResult } from "@troupe/workspace";
import { Observable } from "rxjs";
import type { Broker } from "../../redis/broker.ts";
import type { Fate, Watch } from "./courier.ts";
import { type ErrandOptions, Errands } from "./errands.ts";
import { OutageError } from "./roster.ts";
import type { Seat } from "./seats.ts";

const READS_OUTPUT = "read_command_output";
const NOT_BEGUN: Outcome = { status: "interrupted", text: "Interrupted before it began." };
const LOST: Outcome = {
  status: "interrupted",
  text:
    "The worker was lost during this call, so its outcome is unknown. It was not run again. " +
    "None of its changes to files reached the workspace, but it may have had other effects.",
};

export interface RemoteHostOptions extends ErrandOptions {
  /** Says which tools exist, asks for approval, and runs what needs no workspace. */
  local: LocalToolHost;
  /** Tools that exist only in this process. */
  ownTools: readonly string[];
  /** Does work with a signal that fires when the task has to stop. */
  during<Result>(taskId: string, work: (signal: AbortSignal) => Promise<Result>): Promise<Result>;
}

/** It rejects only for an outage: Redis is gone, or no worker comes. */
export interface RemoteToolHost extends LocalToolHost {
  /** Runs one of the project's own commands where the folder's dependencies are. */
  runCommand(command: string, options: { folder: Folder; signal: AbortSignal }): Promise<CommandResult>;
  close(): Promise<void>;
}

/** Runs the workspace calls of one tree on workers. The caller's folder stays the truth: changes come home at once. */
export async function createRemoteHost(broker: Broker, options: RemoteHostOptions): Promise<RemoteToolHost> {
  const { local, ownTools } = options;
  const errands = new Errands(broker, options);
  await errands.open();

  const isRemote = (tool: string) => !ownTools.includes(tool) && (local.usesFolder(tool) || tool === READS_OUTPUT);
  const during = <Result>(taskId: string, work: (signal: AbortSignal) => Promise<Result>) =>
    options.during(taskId, (signal) => errands.unlessCutOff(signal, () => work(signal)));

  const stepOf = async (type: "plan" | "run", call: ClearedCall) =>
    ({ type, call, scratch: await errands.freight.sendScratch(local.scratchDir(call.taskId)) }) as const;

  async function bringHome(fate: Fate, taskId: string, root: string): Promise<string | undefined> {
    if (typeof fate === "string") return undefined;
    const conflict = await errands.freight.receive(fate, { taskId, root, scratch: local.scratchDir(taskId) });
    const problem = conflict ?? (fate.background && fate.failure);
    if (problem) broker.warn(problem);
    return problem;
  }

  async function outcomeOf(fate: Fate, { taskId, folder }: HostCall, seat?: Seat): Promise<Outcome> {
    if (typeof fate === "string") return fate === "lost" ? LOST : NOT_BEGUN;
    if (!fate.outcome) return { status: "error", text: fate.failure ?? "The worker gave no result." };
    const problem = await bringHome(fate, taskId, folder.root);
    const outcome: Outcome = problem ? { ...fate.outcome, status: "error", seen: undefined } : fate.outcome;
    return withNotes({ ...outcome, ...(seat && { worker: seat.worker }) }, [
      ...(seat?.notes.splice(0) ?? []),
      ...(problem ? [problem] : []),
    ]);
  }

  async function plan(call: HostCall): Promise<Plan> {
    const { name } = call.call;
    const own = await local.plan(call);
    if (!isRemote(name) || local.kindOf(name) !== "change" || local.startsProcess(name) || holdsAnywhere(own))
      return own;
    return during<Plan>(call.taskId, async (signal) => {
      const step = await stepOf("plan", { ...call, approved: false });
      const { fate } = await errands.run({ folder: call.folder, step, signal });
      const theirs = typeof fate === "string" ? undefined : fate.plan;
      if (!theirs) return { step: "refuse", outcome: await outcomeOf(fate, call) };
      return theirs.step === "run" && own.step === "run" ? { ...own, ...theirs } : theirs;
    }).catch((error) => ({ step: "refuse", outcome: failure(error) }));
  }

  async function run(call: ClearedCall, watch: Watch): Promise<Outcome> {
    const { name } = call.call;
    const step = await stepOf("run", call);
    if (name === READS_OUTPUT) {
      const seat = await errands.seats.current(call.folder.root);
      const fate = seat ? await errands.send(seat, { step, ...watch }) : "lost";
      if (typeof fate !== "string" || watch.signal.aborted) return outcomeOf(fate, call, seat);
      return { status: "error", text: "No worker has that output. If a worker had it, it has gone." };
    }
    const kind = { once: local.startsProcess(name) ? call : undefined, isRead: local.kindOf(name) === "read" };
    const { fate, seat } = await errands.run({ folder: call.folder, step, ...kind, ...watch });
    return outcomeOf(fate, call, seat);
  }

  /** Also fetches what the task's background commands have changed. */
  async function check(taskId: string, stop: boolean) {
    const ofTask = (seat: Seat) => seat.background.filter((command) => command.taskId === taskId);
    const seat = errands.seats.all.find((one) => ofTask(one).length > 0);
    if (!seat) return [];
    await during(taskId, async () => {
      const fate = await errands.send(seat, { step: { type: "check", taskId, stop }, signal: neverAborted() });
      if (typeof fate === "string" || !fate.background) seat.background = [];
      const problem = await bringHome(fate, taskId, seat.root);
      if (problem) seat.notes.push(problem);
    });
    return ofTask(seat).map(({ artifactId, command }) => ({ artifactId, command }));
  }

  return {
    ...local,
    plan,
    close: () => errands.close(),
    background: async (taskId) => [...(await local.background(taskId)), ...(await check(taskId, false))],
    release: async (taskId) => void (await Promise.all([local.release(taskId), check(taskId, true)])),

    run: (call, signal) =>
      isRemote(call.call.name)
        ? eventsOf(signal, (watch) => errands.unlessCutOff(watch.signal, () => run(call, watch)).catch(failure))
        : local.run(call, signal),

    // What a file tool did on a worker counts only once it is in the folder, so there the disk decides.
    async recover(call) {
      if (!isRemote(call.call.name) || !local.startsProcess(call.call.name)) return local.recover(call);
      return during(call.taskId, async (signal) => {
        const fate = await errands.resume(call, { signal });
        if (fate === "lost") return local.recover(call);
        return fate === "withdrawn" ? undefined : outcomeOf(fate, call);
      }).catch(failure);
    },

    async runCommand(command, { folder, signal }) {
      const step = { type: "command", command } as const;
      const { fate } = await errands.unlessCutOff(signal, () => errands.run({ folder, step, signal }));
      if (typeof fate !== "string" && fate.result) return fate.result;
      if (signal.aborted) return { exit: "aborted", output: "" };
      throw new OutageError(typeof fate === "string" ? `Each worker that ran \`${command}\` was lost.` : fate.failure);
    },
  };
}

const neverAborted = (): AbortSignal => new AbortController().signal;

/** A rule's refusal holds on any machine, and so does a change to files that are here. Others may exist only there. */
function holdsAnywhere(plan: Plan): boolean {
  if (plan.step === "refuse") return plan.outcome.status !== "error";
  if (plan.step !== "run" || !plan.writes?.length) return false;
  return plan.writes.every(({ path, before }) => before !== null && !isAbsolute(path));
}

function failure(error: unknown): Outcome {
  if (error instanceof OutageError) throw error;
  return { status: "error", text: messageOf(error) };
}

function withNotes(outcome: Outcome, notes: readonly string[]): Outcome {
  if (notes.length === 0) return outcome;
  const tail = notes.map((note) => `\n[${note}]`).join("");
  const text = firstChars(firstChars(outcome.text, MAX_RESULT_CHARS - tail.length) + tail, MAX_RESULT_CHARS);
  return { ...outcome, text: text.replace(/\p{Surrogate}/gu, "\uFFFD") };
}

/** Unsubscribing cancels, as the signal does. */
const eventsOf = (signal: AbortSignal, work: (watch: Watch) => Promise<Outcome>): Observable<HostEvent> =>
  new Observable((subscriber) => {
    const left = new AbortController();
    const output = (text: string) => subscriber.next({ type: "output", text });
    work({ signal: AbortSignal.any([signal, left.signal]), output }).then(
      (outcome) => {
        subscriber.next({ type: "outcome", outcome });
        subscriber.complete();
      },
      (error) => subscriber.error(error),
    );
    return () => left.abort();
  });
