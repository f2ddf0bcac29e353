import type { Engine } from "@troupe/engine";
import { UsageError } from "@troupe/protocol";
import { reuseCopies } from "@troupe/workspace";
import { firstValueFrom, merge, Subject, timer } from "rxjs";
import type { Dispatch, RowRunner } from "./backend.ts";
import type { Ledger } from "./ledger.ts";
import { isReady, readyAfter } from "./needs.ts";
import { type RowEnvironment, runRow } from "./rows/run-row.ts";

const POLL_MS = 200;

/**
 * In the ledger while a runner reads the woken rows. The runner takes it away before its last read, and whoever wakes
 * a row looks for it afterwards. So either the runner sees the row, or its sender sees that the runner has left.
 */
export const LISTENING = "listening";

export async function wakeLocalRow(ledger: Ledger, rowId: string): Promise<boolean> {
  const isListening = async () => (await ledger.attachment(LISTENING)) !== undefined;
  if (!(await isListening())) return false;
  await ledger.wakeRow(rowId);
  return isListening();
}

/** Runs rows in this process, so many at once. */
export async function startLocalRunner(engine: Engine, dispatch: Dispatch): Promise<RowRunner> {
  const { ledger, rowIds, loadWorkspaceProject, resultType, warn } = dispatch;
  if (!loadWorkspaceProject) throw new UsageError(`The batch ${ledger.id} was started on another machine.`);
  const environment: RowEnvironment = async ({ workspace }, work) =>
    work({ engine, services: engine.services, project: await loadWorkspaceProject(workspace), resultType, warn });
  const { concurrency } = (await ledger.record()).config;
  const interruption = new AbortController();
  const errors: unknown[] = [];
  const [woken, due] = [new Set<string>(), new Set(rowIds)];
  const [started, running] = [new Set<string>(), new Set<string>()];
  const idle$ = new Subject<void>();
  let wokenRead = 0;
  let held = false;

  async function work(rowId: string): Promise<void> {
    if (!(await isReady(ledger, rowId))) return;
    started.add(rowId);
    await runRow(environment, ledger, rowId, { signal: interruption.signal });
    for (const next of await readyAfter(ledger, rowId)) if (!started.has(next)) due.add(next);
  }

  function fillPlaces(): void {
    for (const queue of [woken, due]) {
      for (const rowId of queue) {
        // The other rows come to rest before an error ends the run.
        if (held || errors.length > 0 || running.size >= concurrency) return;
        // It may be about to block without having read its answer, so it goes again afterwards.
        if (running.has(rowId)) continue;
        queue.delete(rowId);
        running.add(rowId);
        void work(rowId)
          .catch((error) => errors.push(error))
          .then(() => {
            running.delete(rowId);
            fillPlaces();
            if (running.size === 0) idle$.next();
          });
      }
    }
  }

  async function takeWoken(): Promise<void> {
    const rowIds = await ledger.wokenRows(wokenRead);
    wokenRead += rowIds.length;
    for (const rowId of rowIds) woken.add(rowId);
    fillPlaces();
  }

  async function workAll(): Promise<void> {
    const noteError = (error: unknown) => errors.push(error);
    fillPlaces();
    while (running.size > 0) {
      await ledger.attach(LISTENING, {}).catch(noteError);
      while (running.size > 0) {
        await firstValueFrom(merge(idle$, timer(POLL_MS)));
        await takeWoken().catch(noteError);
      }
      await ledger.attach(LISTENING, undefined).catch(noteError);
      await takeWoken().catch(noteError);
    }
  }

  const dropSpares = reuseCopies(engine.services.home);
  const worked = workAll().finally(dropSpares);
  return {
    async done() {
      await worked;
      if (errors.length > 0) throw errors[0];
    },
    hold() {
      held = true;
    },
    interrupt: () => interruption.abort(),
  };
}
