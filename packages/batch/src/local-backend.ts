import type { Engine } from "@troupe/engine";
import { UsageError } from "@troupe/protocol";
import { openStore, reuseCopies } from "@troupe/workspace";
import { expand, from, lastValueFrom, mergeAll } from "rxjs";
import type { BatchBackend, Dispatch, RowRunner } from "./backend.ts";
import { isReady, readyAfter } from "./needs.ts";
import { type RowEnvironment, runRow } from "./rows/run-row.ts";
import { openSqliteStore } from "./sqlite-store.ts";

/** Batches in SQLite, whose rows run in this process. */
export function localBackend(engine: Engine): BatchBackend {
  const { journal, env, home } = engine.services;
  const store = openSqliteStore(home);
  return {
    remote: false,
    store,
    journal,
    async dispatch(dispatch) {
      const { concurrency } = (await dispatch.ledger.record()).config;
      return localRunner(engine, dispatch, concurrency);
    },
    isBusy: async () => false,
    withdraw: async () => {},
    fetchSnapshots: async ({ workspace }) => openStore({ home, workspace, env }),
    close: () => store.close(),
  };
}

function localRunner(
  engine: Engine,
  { ledger, rowIds, loadWorkspaceProject, warn }: Dispatch,
  concurrency: number,
): RowRunner {
  if (!loadWorkspaceProject) throw new UsageError(`The batch ${ledger.id} was started on another machine.`);
  const environment: RowEnvironment = async ({ workspace }, work) =>
    work({ engine, services: engine.services, project: await loadWorkspaceProject(workspace), warn });
  const interruption = new AbortController();
  const errors: unknown[] = [];
  const started = new Set<string>();
  let held = false;

  /** Gives the rows that were waiting for this one. */
  async function work(rowId: string): Promise<string[]> {
    if (held || errors.length > 0 || !(await isReady(ledger, rowId)) || started.has(rowId)) return [];
    started.add(rowId);
    await runRow(environment, ledger, rowId, { signal: interruption.signal });
    return readyAfter(ledger, rowId);
  }

  // The other rows come to rest before an error ends the run.
  const noteError = (error: unknown): string[] => {
    errors.push(error);
    return [];
  };
  const rows$ = from(rowIds).pipe(expand((rowId) => from(work(rowId).catch(noteError)).pipe(mergeAll()), concurrency));
  const dropSpares = reuseCopies();
  const worked = lastValueFrom(rows$, { defaultValue: undefined }).finally(dropSpares);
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
