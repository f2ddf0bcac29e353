import { isAbsolute } from "node:path";
import {
  type ClearedCall,
  firstChars,
  type HostCall,
  type HostEvent,
  MAX_RESULT_CHARS,
  messageOf,
  type Outcome,
  type Plan,
} from "@troupe/protocol";
import type { LocalToolHost } from "@troupe/tools";
import { Observable } from "rxjs";
import type { Broker } from "../../redis/broker.ts";
import type { WorkerAssignment } from "./assignments.ts";
import type { JobOutcome, Watch } from "./job-client.ts";
import { OutageError } from "./registry.ts";
import { type RemoteCallOptions, RemoteCalls } from "./remote-calls.ts";

const READS_OUTPUT = "read_command_output";
const NOT_BEGUN: Outcome = { status: "interrupted", text: "Interrupted before it began." };
const LOST: Outcome = {
  status: "interrupted",
  text:
    "The worker was lost during this call, so its outcome is unknown. It was not run again. " +
    "None of its changes to files reached the workspace, but it may have had other effects.",
};

export interface RemoteHostOptions extends RemoteCallOptions {
  /** Says which tools exist, asks for approval, and runs what needs no workspace. */
  local: LocalToolHost;
  /** Tools that exist only in this process. */
  ownTools(): readonly string[];
  /** Does work with a signal that fires when the task has to stop. */
  during<Result>(taskId: string, work: (signal: AbortSignal) => Promise<Result>): Promise<Result>;
}

/** It rejects only for an outage: Redis is gone, or no worker comes. */
export interface RemoteToolHost extends LocalToolHost {
  close(): Promise<void>;
}

/** Runs the workspace calls of one tree on workers. The caller's folder stays the truth: a worker's changes are merged into it after each call. */
export async function createRemoteHost(broker: Broker, options: RemoteHostOptions): Promise<RemoteToolHost> {
  const { local, ownTools } = options;
  const calls = new RemoteCalls(broker, options);
  await calls.open();

  const isRemote = (tool: string) => !ownTools().includes(tool) && (local.usesFolder(tool) || tool === READS_OUTPUT);
  const during = <Result>(taskId: string, work: (signal: AbortSignal) => Promise<Result>) =>
    options.during(taskId, (signal) => calls.unlessCutOff(signal, () => work(signal)));

  const stepOf = async (type: "plan" | "run", call: ClearedCall) =>
    ({ type, call, scratch: await calls.sync.sendScratch(local.scratchDir(call.taskId)) }) as const;

  async function receiveChanges(result: JobOutcome, taskId: string, root: string): Promise<string | undefined> {
    if (typeof result === "string") return undefined;
    const conflict = await calls.sync.receive(result, { taskId, root, scratch: local.scratchDir(taskId) });
    const problem = conflict ?? (result.background && result.failure);
    if (problem) broker.warn(problem);
    return problem;
  }

  async function outcomeOf(
    result: JobOutcome,
    { taskId, folder }: HostCall,
    assignment?: WorkerAssignment,
  ): Promise<Outcome> {
    if (typeof result === "string") return result === "lost" ? LOST : NOT_BEGUN;
    if (!result.outcome) return { status: "error", text: result.failure ?? "The worker gave no result." };
    const problem = await receiveChanges(result, taskId, folder.root);
    const outcome: Outcome = problem ? { ...result.outcome, status: "error", seen: undefined } : result.outcome;
    return withNotes({ ...outcome, ...(assignment && { worker: assignment.worker }) }, [
      ...(assignment?.notes.splice(0) ?? []),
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
      const { result } = await calls.run({ folder: call.folder, step, signal });
      const theirs = typeof result === "string" ? undefined : result.plan;
      if (!theirs) return { step: "refuse", outcome: await outcomeOf(result, call) };
      return theirs.step === "run" && own.step === "run" ? { ...own, ...theirs } : theirs;
    }).catch((error) => ({ step: "refuse", outcome: failure(error) }));
  }

  async function run(call: ClearedCall, watch: Watch): Promise<Outcome> {
    const { name } = call.call;
    const step = await stepOf("run", call);
    if (name === READS_OUTPUT) {
      const assignment = await calls.assignments.current(call.folder.root);
      const result = assignment ? await calls.send(assignment, { step, ...watch }) : "lost";
      if (typeof result !== "string" || watch.signal.aborted) return outcomeOf(result, call, assignment);
      return { status: "error", text: "No worker has that output. If a worker had it, it has gone." };
    }
    const kind = { once: local.startsProcess(name) ? call : undefined, isRead: local.kindOf(name) === "read" };
    const { result, assignment } = await calls.run({ folder: call.folder, step, ...kind, ...watch });
    return outcomeOf(result, call, assignment);
  }

  /** Also fetches what the task's background commands have changed. */
  async function check(taskId: string, stop: boolean) {
    const ofTask = (assignment: WorkerAssignment) =>
      assignment.background.filter((command) => command.taskId === taskId);
    const assignment = calls.assignments.all.find((one) => ofTask(one).length > 0);
    if (!assignment) return [];
    await during(taskId, async () => {
      const result = await calls.send(assignment, { step: { type: "check", taskId, stop }, signal: neverAborted() });
      if (typeof result === "string" || !result.background) assignment.background = [];
      const problem = await receiveChanges(result, taskId, assignment.root);
      if (problem) assignment.notes.push(problem);
    });
    return ofTask(assignment).map(({ artifactId, command }) => ({ artifactId, command }));
  }

  return {
    ...local,
    plan,
    close: () => calls.close(),
    background: async (taskId) => [...(await local.background(taskId)), ...(await check(taskId, false))],
    release: async (taskId) => void (await Promise.all([local.release(taskId), check(taskId, true)])),

    run: (call, signal) =>
      isRemote(call.call.name)
        ? eventsOf(signal, (watch) => calls.unlessCutOff(watch.signal, () => run(call, watch)).catch(failure))
        : local.run(call, signal),

    // What a file tool did on a worker counts only once it is in the folder, so there the disk decides.
    async recover(call) {
      if (!isRemote(call.call.name) || !local.startsProcess(call.call.name)) return local.recover(call);
      return during(call.taskId, async (signal) => {
        const result = await calls.resume(call, { signal });
        if (result === "lost") return local.recover(call);
        return result === "withdrawn" ? undefined : outcomeOf(result, call);
      }).catch(failure);
    },

    async runCommand(placed, signal) {
      // A hook may name the user's own scripts, which no worker has, and a guard that is missing would let all through.
      if (placed.stdin !== undefined) return local.runCommand(placed, signal);
      const { command, variables, folder, taskId } = placed;
      const step = { type: "command", command, variables, taskId } as const;
      const { result } = await calls.unlessCutOff(signal, () => calls.run({ folder, step, signal }));
      if (typeof result !== "string" && result.result) return result.result;
      if (signal.aborted) return { exit: "aborted", output: "" };
      throw new OutageError(
        typeof result === "string" ? `Each worker that ran \`${command}\` was lost.` : result.failure,
      );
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
