import { join } from "node:path";
import type { BatchSummary, Head, Ledger, RowSpec } from "@troupe/batch";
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
import { patchPrefix } from "../files/patch-prefix.ts";
import { newId, type Opener } from "../tree/open.ts";
import type { BatchRun } from "./api.ts";
import { type Applying, checkMerged, landRows, mergeRows } from "./apply.ts";
import { Copy } from "./copy.ts";
import { runOptionsOf } from "./options.ts";
import { dueRows, storeTable } from "./prepare.ts";
import { Progress } from "./progress.ts";
import { report, summaryOf } from "./records.ts";
import { type Crew, ownerOf, type ProjectOf, type Site } from "./site.ts";

const LOOK_MS = 200;

/** A batch whose options are sound, whose head is stored and whose lock is held. */
export interface Commission {
  opener: Opener;
  site: Site;
  ledger: Ledger;
  lock: Lease;
  head: Head;
  /** The table, unless this is a retry. */
  specs: RowSpec[] | undefined;
  /** What the user should know about the table. */
  warning?: string;
  projectOf: ProjectOf | undefined;
  detach: boolean;
  /** How it stood before this run. */
  summary: BatchSummary;
}

/** Runs the batch's statechart. */
export function coordinate(commission: Commission): BatchRun {
  const { ledger, lock, opener, head, detach, site } = commission;
  const progress = new Progress(ledger);
  const interruption = new AbortController();
  const warn = (error: unknown) => progress.warn(messageOf(error));
  let moves = Promise.resolve();
  let failure: string | undefined;

  const effects: BatchEffects = {
    ...rowEffects(commission, progress, interruption),
    ...applyEffects(commission, progress, interruption.signal),
    async report(errors) {
      try {
        await ledger.note({ error: errors.join("\n") || undefined });
        const summary = await summaryOf(ledger, false);
        await report(site, summary, head.terms.out);
        return summary.status === "running" ? "interrupted" : summary.status;
      } catch (error) {
        failure = [...errors, `Could not write the results: ${messageOf(error)}`].join("\n");
        await ledger.note({ error: failure });
        return "failed";
      }
    },
    moved({ event, state }) {
      const move = { at: opener.commons.clock.now(), event, state };
      moves = moves.then(() => ledger.moved(move)).catch(warn);
      progress.events$.next({ type: "batch.moved", ...move });
    },
  };

  async function run(): Promise<BatchSummary> {
    // The caller subscribes to the run's events as soon as it has the run.
    await new Promise((resolve) => setTimeout(resolve, 0));
    if (commission.warning) progress.warn(commission.warning);
    const looks = interval(LOOK_MS)
      .pipe(exhaustMap(() => progress.look().catch(warn)))
      .subscribe();
    try {
      await lastValueFrom(runBatch(effects, { apply: head.terms.apply, detach }), { defaultValue: undefined });
      await moves;
      return await summaryOf(ledger, detach && (await site.isBusy(ledger.id)));
    } catch (error) {
      return { ...(progress.summary ?? commission.summary), status: "failed", error: failure ?? messageOf(error) };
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

function rowEffects(commission: Commission, progress: Progress, interruption: AbortController) {
  const { ledger, site, opener, head, projectOf } = commission;
  const { signal } = interruption;
  const warn = (message: string) => progress.warn(message);
  const preparation = {
    ...{ ledger, remote: site.remote, journal: site.journal },
    randomId: () => newId(opener.commons.random),
    prefixOf: (workspace: string) => patchPrefix(workspace, opener.env),
  };
  let rowIds: string[] = [];
  let crew: Crew | undefined;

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
      if (head.landing && projectOf) await landRows(applyingOf(commission), head.landing);
      // Taken out, so that a large table is not in memory for the whole run.
      const specs = commission.specs?.splice(0);
      if (specs) await storeTable(preparation, specs);
      rowIds = await dueRows(preparation);
    },
    async dispatch() {
      crew = await site.dispatch({ ledger, rowIds: signal.aborted ? [] : rowIds, projectOf, warn });
    },
    async rows() {
      await crew?.done();
      await progress.look();
    },
    holdRows: () => crew?.hold(),
    interruptRows() {
      void ledger
        .stop({ status: "interrupted" })
        .catch((error) => warn(messageOf(error)))
        .then(() => crew?.interrupt());
    },
  } satisfies Partial<BatchEffects>;
}

const applyingOf = ({ ledger, site, opener: { commons, env } }: Commission): Applying => ({
  ...{ ledger, site, owner: ownerOf(ledger.id) },
  storeOf: (workspace) => openStore({ home: commons.home, workspace, env }),
});

function applyEffects(commission: Commission, progress: Progress, signal: AbortSignal) {
  const { ledger, lock, head, opener, projectOf } = commission;
  const applying = applyingOf(commission);
  const { home } = opener.commons;
  return {
    merge: (options) => mergeRows(applying, options),
    async check(candidate) {
      const project = await projectOf?.(candidate.workspace);
      if (!project?.settings.verify) return undefined;
      const options = runOptionsOf(head.terms);
      const warn = (message: string) => progress.warn(message);
      const surroundings = { project, home, env: opener.env, options, signal, warn };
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
