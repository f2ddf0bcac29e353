import { newId, patchPrefix } from "@troupe/engine";
import type { Transition } from "@troupe/machines";
import { type BatchEffects, runBatch } from "@troupe/machines/batch";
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
import { landingsOf } from "../row.ts";
import { type BatchSummary, statusOf } from "../summary.ts";
import { figuresOf, type Tally, tallyChange } from "../tally.ts";
import { applyRows } from "./apply.ts";
import type { BatchContext } from "./context.ts";
import type { DeliveryOptions } from "./deliver-rows.ts";
import { dueRows, storeTable } from "./prepare.ts";
import { BatchWatcher } from "./progress.ts";
import { isShipping, shipRows } from "./ship.ts";
import { undoRows } from "./undo.ts";

const LOOK_MS = 200;

/** Runs the batch's statechart. */
export function coordinate(context: BatchContext): BatchRun {
  const { ledger, lock, services, record, detach, backend } = context;
  const progress = new BatchWatcher(ledger);
  const interruption = new AbortController();
  const warn = (error: unknown) => progress.warn(messageOf(error));
  const moves = new KeyedLock();
  let failure: string | undefined;
  let chosenStatus: BatchSummary["status"] | undefined;

  const effects: BatchEffects = {
    ...rowEffects(context, progress, interruption, (move) =>
      // The delivery's states show as those of `applying`.
      moved({ ...move, state: `applying.${move.state}`, tags: move.tags.filter((tag) => tag !== "done") }),
    ),
    ship: () => shipRows(context, { signal: interruption.signal, warn }),
    async report({ errors }) {
      try {
        await ledger.note({ error: errors.join("\n") || undefined, ranToEnd: true });
        const summary = await summaryOf(ledger, false);
        await report(services, backend, summary, record.config.out);
        chosenStatus = await statusOfChosen(context);
        const status = chosenStatus ?? summary.status;
        return status === "running" ? "interrupted" : status;
      } catch (error) {
        failure = [...errors, `Could not write the results: ${messageOf(error)}`].join("\n");
        await ledger.note({ error: failure });
        return "failed";
      }
    },
  };

  function moved({ event, via, state, tags }: Transition): void {
    const move = { at: services.clock.now(), event, via, state, tags };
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
      const apply = record.config.apply || context.action !== "run";
      const ship = isShipping({ ...context, config: record.config });
      await lastValueFrom(runBatch(effects, { apply, ship, detach }, { moved }), {
        defaultValue: undefined,
      });
      await moves.idle();
      const summary = await summaryOf(ledger, detach && (await backend.isBusy(ledger.id)));
      return { ...summary, status: chosenStatus ?? summary.status };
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

/** How a run went that was about some rows only. */
async function statusOfChosen({ ledger, chosen, action }: BatchContext): Promise<BatchSummary["status"] | undefined> {
  if (!chosen) return undefined;
  const record = await ledger.record();
  const tally: Tally = {};
  let applied = 0;
  for await (const row of ledger) {
    if (!chosen.has(row.id)) continue;
    applied += landingsOf(row).length;
    for (const [key, n] of Object.entries(tallyChange(undefined, row))) tally[key] = (tally[key] ?? 0) + n;
  }
  if (action === "undo") return record.error ? "failed" : applied > 0 ? "interrupted" : "completed";
  const config = { ...record.config, apply: record.config.apply || action === "apply" };
  return statusOf({ ...record, config }, figuresOf(tally).counts);
}

function rowEffects(
  context: BatchContext,
  progress: BatchWatcher,
  interruption: AbortController,
  moved: DeliveryOptions["moved"],
) {
  const { ledger, backend, services, loadWorkspaceProject, resultType, action, chosen } = context;
  const { signal } = interruption;
  const warn = (message: string) => progress.warn(message);
  const preparation = {
    ...{ ledger, remote: backend.remote, journal: backend.journal, chosen, isApplying: action === "apply" },
    startsOnly: context.startsOnly,
    randomId: () => newId(services.random),
    findPrefix: (workspace: string) => patchPrefix(workspace, services.env),
  };
  let rowIds: string[] = [];
  let runner: RowRunner | undefined;
  const returns = new Map<string, number>();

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
      // Taken out, so that a large table is not in memory for the whole run.
      const specs = context.specs?.splice(0);
      if (specs) await storeTable(preparation, specs);
      if (action !== "undo") rowIds = await dueRows(preparation);
    },
    async dispatch() {
      runner = await backend.dispatch({
        ledger,
        rowIds: signal.aborted ? [] : rowIds,
        loadWorkspaceProject,
        resultType,
        warn,
      });
      if (context.detach) await ledger.note({ ranToEnd: true });
    },
    async rows() {
      await runner?.done();
      await progress.look();
    },
    async apply() {
      if (action === "undo") return { errors: await undoRows(context, { signal, warn, moved }), sentBack: false };
      const { errors, sentBack } = await applyRows(context, { signal, warn, moved, returns });
      rowIds = sentBack;
      return { errors, sentBack: sentBack.length > 0 };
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
