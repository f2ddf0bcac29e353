import { newId, patchPrefix } from "@troupe/engine";
import { type BatchEffects, runBatch, type Transition } from "@troupe/machines";
import { KeyedLock, messageOf } from "@troupe/protocol";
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
import type { RowRunner } from "../backend.ts";
import { report, summaryOf } from "../records.ts";
import type { BatchSummary } from "../summary.ts";
import { applyRows, finishApply } from "./apply.ts";
import type { BatchContext } from "./context.ts";
import { dueRows, storeTable } from "./prepare.ts";
import { BatchWatcher } from "./progress.ts";

const LOOK_MS = 200;

/** Runs the batch's statechart. */
export function coordinate(context: BatchContext): BatchRun {
  const { ledger, lock, services, record, detach, backend } = context;
  const progress = new BatchWatcher(ledger);
  const interruption = new AbortController();
  const warn = (error: unknown) => progress.warn(messageOf(error));
  const moves = new KeyedLock();
  let failure: string | undefined;

  const effects: BatchEffects = {
    ...rowEffects(context, progress, interruption),
    apply: () =>
      applyRows(context, {
        signal: interruption.signal,
        warn,
        // The delivery's states show as those of `applying`.
        moved: (move) =>
          moved({ ...move, state: `applying.${move.state}`, tags: move.tags.filter((tag) => tag !== "done") }),
      }),
    async report({ errors }) {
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
  };

  function moved({ event, state, tags }: Transition): void {
    const move = { at: services.clock.now(), event, state, tags };
    moves.run(() => ledger.moved(move)).catch(warn);
    progress.events$.next({ type: "batch.moved", ...move });
  }

  async function run(): Promise<BatchSummary> {
    // The caller subscribes to the run's events as soon as it has the run.
    await new Promise((resolve) => setTimeout(resolve, 0));
    if (context.warning) progress.warn(context.warning);
    const looks = interval(LOOK_MS)
      .pipe(exhaustMap(() => progress.look().catch(warn)))
      .subscribe();
    try {
      await lastValueFrom(runBatch(effects, { apply: record.config.apply, detach }, { moved }), {
        defaultValue: undefined,
      });
      await moves.idle();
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
        map((kind) => ({ type: "stop" as const, kind })),
      ),

    async prepare() {
      if (record.landing && loadWorkspaceProject) await finishApply(context, record.landing);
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
