import type { Engine } from "@troupe/engine";
import { openStore } from "@troupe/workspace";
import type { BatchBackend } from "./backend.ts";
import { startLocalRunner, wakeLocalRow } from "./local-runner.ts";
import { openSqliteStore } from "./sqlite-store.ts";

/** Batches in SQLite, whose rows run in this process. */
export function localBackend(engine: Engine): BatchBackend {
  const { journal, env, home } = engine.services;
  const store = openSqliteStore(home);
  return {
    remote: false,
    store,
    journal,
    dispatch: (dispatch) => startLocalRunner(engine, dispatch),
    wake: wakeLocalRow,
    isBusy: async () => false,
    withdraw: async () => {},
    fetchSnapshots: async ({ workspace }) => openStore({ home, workspace, env }),
    close: () => store.close(),
  };
}
