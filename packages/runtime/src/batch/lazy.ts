import { UsageError } from "@troupe/protocol";
import type { Batches } from "./api.ts";
import type { openBatches } from "./batches.ts";
import type { Engine, Site } from "./site.ts";

/** Loads and opens nothing until a batch is first asked for. */
export function lazyBatches(
  engine: Engine,
  siteOf?: (engine: Engine) => Site,
): { batches: Batches; close(): Promise<void> } {
  let opened: Promise<ReturnType<typeof openBatches>> | undefined;
  let closed = false;

  async function real(): Promise<Batches> {
    if (closed) throw new UsageError("The runtime is closed.");
    opened ??= import("./batches.ts").then(({ openBatches }) => openBatches(engine, siteOf?.(engine)));
    return opened;
  }

  return {
    batches: {
      preview: async (options, onWarning) => (await real()).preview(options, onWarning),
      start: async (options) => (await real()).start(options),
      retry: async (id, options) => (await real()).retry(id, options),
      cancel: async (id) => (await real()).cancel(id),
      list: async () => (await real()).list(),
      fleet: async () => (await real()).fleet(),
      status: async (id, page) => (await real()).status(id, page),
      patch: async (id, rowId) => (await real()).patch(id, rowId),
      report: async (id, out) => (await real()).report(id, out),
      remove: async (id) => (await real()).remove(id),
    },
    async close() {
      closed = true;
      await (await opened?.catch(() => undefined))?.close();
    },
  };
}
