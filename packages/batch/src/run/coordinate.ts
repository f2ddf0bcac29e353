import { join } from "node:path";
import { newId, patchPrefix, type SharedServices } from "@troupe/engine";
import { type BatchEffects, runBatch } from "@troupe/machines/batch";
import { type Lease, messageOf } from "@troupe/protocol";
import { openStore } from "@troupe/workspace";
import {
  distinctUntilChanged,
  exhaustMap,
  filter,
  fromEvent,
  interval,
  lastValueFrom,
  map,
  merge,
  startWith,
  tap,
} from "rxjs";
import type { BatchRun } from "../api.ts";
import { type BatchBackend, ownerOf, type ProjectLoader, type RowRunner } from "../backend.ts";
import type { Ledger } from "../ledger.ts";
import { runOptionsOf } from "../options.ts";
import type { BatchRecord } from "../record.ts";
import { report, summaryOf } from "../records.ts";
import type { RowSpec } from "../row.ts";
import { Copy } from "../rows/copy.ts";
import type { BatchSummary } from "../summary.ts";
import { type Applying, checkMerged, landRows, mergeRows } from "./apply.ts";
import { dueRows, storeTable } from "./prepare.ts";
import { BatchWatcher } from "./progress.ts";

const LOOK_MS = 200;

/** A batch whose options are sound, whose head is stored and whose lock is held. */
export interface BatchContext {
  services: SharedServices;
  backend: BatchBackend;
  ledger: Ledger;
  lock: Lease;
  record: BatchRecord;
  /** The table, unless this is a retry. */
  specs: RowSpec[] | undefined;
  /** What the user should know about the table. */
  warning?: string;
  loadWorkspaceProject: ProjectLoader | undefined;
  detach: boolean;
  /** How it stood before this run. */
  summary: BatchSummary;
}

/** Runs the batch's statechart. */
export function coordinate(context: BatchContext): BatchRun {
  const { ledger, lock, services, record, detach, backend } = context;
  const progress = new BatchWatcher(ledger);
  const interruption = new AbortController();
  const warn = (error: unknown) => progress.warn(messageOf(error));
  let moves = Promise.resolve();
  let failure: string | undefined;

  const effects: BatchEffects = {
    ...rowEffects(context, progress, interruption),
    ...applyEffects(context, progress, interruption.signal),
    async report(errors) {
      try {
        await ledger.note({ error: errors.join("\n") || undefined });
        const summary = await summaryOf(ledger, false);
        await report(backend, summary, record.config.out);
        return summary.status === "running" ? "interrupted" : summary.status;
      } catch (error) {
        failure = [...errors, `Could not write the results: ${messageOf(error)}`].join("\n");
        await ledger.note({ error: failure });
        return "failed";
      }
    },
    moved({ event, state }) {
      const move = { at: services.clock.now(), event, state };
      moves = moves.then(() => ledger.moved(move)).catch(warn);
      progress.events$.next({ type: "batch.moved", ...move });
    },
  };

  async function run(): Promise<BatchSummary> {
    // The caller subscribes to the run's events as soon as it has the run.
    await new Promise((resolve) => setTimeout(resolve, 0));
    if (context.warning) progress.warn(context.warning);
    const looks = interval(LOOK_MS)
      .pipe(exhaustMap(() => progress.look().catch(warn)))
      .subscribe();
    try {
      await lastValueFrom(runBatch(effects, { apply: record.config.apply, detach }), { defaultValue: undefined });
      await moves;
      return await summaryOf(ledger, detach && (await backend.isBusy(ledger.id)));
    } catch (error) {
      return { ...(progress.summary ?? context.summary), status: "failed", error: failure ?? messageOf(error) };
    } finally {
      looks.unsubscribe();
      // A lock that cannot be given back lapses with this process.
      await lock.release().catch(() => {});
      progress.events$.complete();
    }
  }

  return {
    id: ledger.id,
    events$: progress.events$.asObservable(),
    result: run(),
    interrupt: () => interruption.abort(),
  };
}

function rowEffects(context: BatchContext, progress: BatchWatcher, interruption: AbortController) {
  const { ledger, backend, services, record, loadWorkspaceProject } = context;
  const { signal } = interruption;
  const warn = (message: string) => progress.warn(message);
  const preparation = {
    ...{ ledger, remote: backend.remote, journal: backend.journal },
    randomId: () => newId(services.random),
    findPrefix: (workspace: string) => patchPrefix(workspace, services.env),
  };
  let rowIds: string[] = [];
  let runner: RowRunner | undefined;

  return {
    stops: () =>
      merge(
        progress.stops$.pipe(tap((status) => status === "interrupted" && interruption.abort())),
        fromEvent(signal, "abort").pipe(startWith(undefined)),
      ).pipe(
        map((status) => (signal.aborted ? "interrupted" : status)),
        filter((status) => typeof status === "string"),
        distinctUntilChanged(),
      ),

    async prepare() {
      if (record.landing && loadWorkspaceProject) await landRows(applyingOf(context), record.landing);
      // Taken out, so that a large table is not in memory for the whole run.
      const specs = context.specs?.splice(0);
      if (specs) await storeTable(preparation, specs);
      rowIds = await dueRows(preparation);
    },
    async dispatch() {
      runner = await backend.dispatch({ ledger, rowIds: signal.aborted ? [] : rowIds, loadWorkspaceProject, warn });
    },
    async rows() {
      await runner?.done();
      await progress.look();
    },
    holdRows: () => runner?.hold(),
    interruptRows() {
      void ledger
        .stop({ status: "interrupted" })
        .catch((error) => warn(messageOf(error)))
        .then(() => runner?.interrupt());
    },
  } satisfies Partial<BatchEffects>;
}

const applyingOf = ({ ledger, backend, services: { home, env } }: BatchContext): Applying => ({
  ...{ ledger, backend, owner: ownerOf(ledger.id) },
  storeOf: (workspace) => openStore({ home, workspace, env }),
});

function applyEffects(context: BatchContext, progress: BatchWatcher, signal: AbortSignal) {
  const { ledger, lock, record, services, loadWorkspaceProject } = context;
  const applying = applyingOf(context);
  const { home } = services;
  return {
    merge: (options) => mergeRows(applying, options),
    async check(candidate) {
      const project = await loadWorkspaceProject?.(candidate.workspace);
      if (!project?.settings.verify) return undefined;
      const options = runOptionsOf(record.config);
      const warn = (message: string) => progress.warn(message);
      const surroundings = { project, home, env: services.env, options, signal, warn };
      const copy = new Copy(join(home, "batches", `${ledger.id}.merged`), applying.owner, surroundings);
      return checkMerged(copy, candidate, project.settings.verify);
    },
    async land(candidate) {
      // Rejects if another coordinator has taken over meanwhile.
      await lock.append([], { sync: false });
      return landRows(applying, { ...candidate, landed: false });
    },
  } satisfies Partial<BatchEffects>;
}
