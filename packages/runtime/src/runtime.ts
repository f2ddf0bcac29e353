import type { openBatches } from "@troupe/batch";
import { createEngine, type Engine, type Ports } from "@troupe/engine";
import type { Runtime, RuntimeOptions } from "./api.ts";
import { localBatches } from "./local-batches.ts";
import { createSearch } from "./search.ts";
import { openSessions } from "./session/index.ts";
import { openWorkflows } from "./workflows/index.ts";

/** BullMQ is loaded only for a run that names a Redis. */
const attachWorkers: Ports["attachWorkers"] = async (...args) =>
  (await import("@troupe/workers")).attachWorkers(...args);

const workflowLoader: Ports["workflowLoader"] = async (env) => (await import("@troupe/workflows")).workflowLoader(env);

export const createLocalEngine = (options: RuntimeOptions, ports: Ports = {}): Promise<Engine> =>
  createEngine(options, { attachWorkers, workflowLoader, ...ports });

export async function createLocalRuntime(options: RuntimeOptions, ports: Ports = {}): Promise<Runtime> {
  const engine = await createLocalEngine(options, ports);
  return runtimeOver(engine, localBatches(engine));
}

/** `engine` is this machine's. `tasks` may know others besides. */
export function runtimeOver(
  engine: Engine,
  { close: closeBatches, ...batches }: ReturnType<typeof openBatches>,
  tasks = engine.tasks,
): Runtime {
  const closed = new AbortController();
  function close() {
    closed.abort();
    return closeBatches().finally(tasks.close);
  }
  return {
    ...tasks,
    ...openSessions(tasks, batches, engine.services.home, closed.signal),
    search: createSearch(engine.tasks),
    batches,
    workflows: openWorkflows(engine),
    close,
  };
}
