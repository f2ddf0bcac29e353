import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Engine, RootSetup, SharedServices } from "@troupe/engine";
import { isPlanned, jsonSchemaOf } from "@troupe/engine";
import { given } from "@troupe/machines";
import type { Project } from "@troupe/project";
import { firstChars, foldTree, type Summary, summarise, type TreeState, UsageError } from "@troupe/protocol";
import type { ZodType } from "zod";
import { ownerOf } from "../backend.ts";
import { runOptionsOf } from "../options.ts";
import type { BatchConfig } from "../record.ts";
import type { StoredRow } from "../row.ts";
import { commandOf, scriptOf } from "../template.ts";
import type { Claim } from "./claim.ts";
import { batchGate, findStop } from "./limits.ts";

/** The lease of a worker that has died lapses well within this. */
const LEASE_WAIT_MS = 60_000;
const LEASE_POLL_MS = 200;
/** Of each result that a row is told. */
const MAX_RESULT_CHARS = 20_000;
/** The events after which a tree may need a person for something else. */
const CHANGE_WAITS = /^(call\.(asked|decided|settled)|review\.\w+|task\.(cancelled|ended))$/;

export interface RowRun {
  engine: Engine;
  /** On a worker, these have the state folder of the row's checkout. */
  services: SharedServices;
  claim: Claim;
  config: BatchConfig;
  project: Project;
  resultType?: ZodType;
  /** Stops the task at once. */
  signal: AbortSignal;
  /** Stops it before its next request. */
  handOver?: AbortSignal;
  warn(message: string): void;
  /** Makes a snapshot known to the other machines, before the row names it. */
  publish?(snapshot: string): Promise<void>;
  /** Gets a snapshot that another machine has published. */
  fetch?(snapshot: string): Promise<void>;
}

export interface TaskRun {
  summary: Summary;
  state: TreeState;
  /** It stopped because its provider is out of order. */
  outage: boolean;
}

/** Starts the row's task or resumes it, and runs it until it stops. */
export async function runTask(row: RowRun): Promise<TaskRun> {
  const { claim, config, project, signal, warn } = row;
  const { taskId, base, onto, workspace, homes, verify, schema } = claim.row;
  const options = runOptionsOf(config);
  const { mode = options.mode, model = options.model } = claim.row;

  const check = verify && { ...scriptOf(verify), shown: commandOf(verify), attempts: config.attempts };
  const setup: RootSetup = {
    services: { ...row.services, rateGate: batchGate(claim.ledger, config.requestsPerMinute) },
    partOf: ownerOf(claim.ledger.id),
    check,
    copy: { project, workspace, base, onto, homes },
    async beforeRequest(usage) {
      await claim.save({ usage });
      const stop = await findStop(claim.ledger, usage);
      return stop || row.handOver?.aborted ? { status: "interrupted", error: stop?.error } : undefined;
    },
  };
  const stored = await whenFree(row);
  const earlier = stored && foldTree(taskId, await row.services.journal.read(taskId));
  const root = earlier?.tasks.get(taskId);
  // The process that ran it to its end died before it could tell the ledger.
  if (earlier && root?.ending && root.ending.status !== "completed" && isPlanned(root, { schema, check })) {
    return { summary: summarise(earlier, taskId, { held: false }), state: earlier, outage: false };
  }
  // A row of an earlier table may have another schema.
  const type = row.resultType && isDeepStrictEqual(jsonSchemaOf(row.resultType), schema) ? row.resultType : undefined;
  const opening = stored
    ? row.engine.resume(taskId, { ...options, mode: undefined, model, schema: type, signal }, setup)
    : row.engine.start(
        { ...options, id: taskId, prompt: await promptWithResults(row), mode, model, schema: type ?? schema, signal },
        setup,
      );
  const run = await opening.catch(async (error) => {
    // A worker that has just woken from a pause can take the task first. That is no reason to pause the batch.
    if (error instanceof UsageError && (await row.services.journal.find(taskId))?.held) return undefined;
    throw error;
  });
  if (!run) return runTask(row);
  const { context } = run;

  // If one of these fails, so does the save before the next request.
  const note = (changes: Partial<StoredRow>) => void claim.save(changes).catch(() => {});
  let noted = claim.row.waiting;
  function noteWaits(state: TreeState): void {
    const { waiting } = summarise(state, taskId, { held: true });
    if (!isDeepStrictEqual(waiting, noted)) note({ waiting });
    noted = waiting;
  }
  // A resumed task does not ask its questions again.
  if (context) noteWaits(context.state);
  run.events$.subscribe((event) => {
    if (event.type === "warning") warn(event.message);
    if (context && event.type === "reply.received") note({ usage: context.state.usage });
    if (context && CHANGE_WAITS.test(event.type)) noteWaits(context.state);
  });
  const summary = await run.result;
  if (context?.log.failure) throw context.log.failure;

  const state = context?.state ?? given(earlier);
  return { summary, state, outage: summary.status === "failed" && context?.stops.halted?.isOutage === true };
}

/** Waits for an earlier owner of the task to let go. Gives the journal's record of it, if there is one. */
async function whenFree({ services: { journal }, claim, signal }: RowRun) {
  for (let waited = 0; ; waited += LEASE_POLL_MS) {
    const record = await journal.find(claim.row.taskId);
    if (!record?.held) return record;
    if (waited >= LEASE_WAIT_MS) throw new Error(`Another process is running the task ${claim.row.taskId}.`);
    await sleep(LEASE_POLL_MS, undefined, { signal });
  }
}

async function promptWithResults({ claim: { ledger, row } }: RowRun): Promise<string> {
  const reports = (row.needs ?? []).map(async (id) => {
    const { workspace, result } = given(await ledger.row(id));
    const where = workspace === row.workspace ? "Your files hold its work" : "It worked in another folder";
    const said = firstChars(result ?? "", MAX_RESULT_CHARS);
    return `The job ${JSON.stringify(id)} was done before yours. ${where}. It reported:\n${said}`;
  });
  return [row.prompt, ...(await Promise.all(reports))].join("\n\n");
}
