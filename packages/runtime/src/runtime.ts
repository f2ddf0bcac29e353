import { type BatchBackend, localBackend, openBatches } from "@troupe/batch";
import { createEngine, type Engine, type Ports } from "@troupe/engine";
import type { Runtime, RuntimeOptions } from "./api.ts";
import { openSessions } from "./session/index.ts";
import { openWorkflows } from "./workflows/index.ts";

/** BullMQ is loaded only for a run that names a Redis. */
const attachWorkers: Ports["attachWorkers"] = async (...args) =>
  (await import("@troupe/workers")).attachWorkers(...args);

const workflowLoader: Ports["workflowLoader"] = async (env) => (await import("@troupe/workflows")).workflowLoader(env);

export async function createLocalRuntime(options: RuntimeOptions, ports: Ports = {}): Promise<Runtime> {
  const engine = await createEngine(options, { attachWorkers, workflowLoader, ...ports });
  return runtimeOver(engine, localBackend(engine));
}

export function runtimeOver(engine: Engine, backend: BatchBackend, tasks = engine.tasks): Runtime {
  const { close: closeBatches, ...batches } = openBatches(engine, backend);
  const closed = new AbortController();
  function close() {
    closed.abort();
    return closeBatches().finally(tasks.close);
  }
  return {
    ...tasks,
    ...openSessions(tasks, engine.services.home, closed.signal),
    batches,
    workflows: openWorkflows(engine),
    close,
  };
}
