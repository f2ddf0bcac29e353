import type { openBatches } from "@troupe/batch";
import type { Engine } from "@troupe/engine";

type Opened = ReturnType<typeof openBatches>;

/** The batches of this machine. Their code is loaded at the first call, since most programs run none. */
export function localBatches(engine: Engine): Opened {
  let opened: Promise<Opened> | undefined;
  const open = () =>
    (opened ??= import("@troupe/batch").then(({ openBatches, localBackend }) =>
      openBatches(engine, localBackend(engine)),
    ));
  return {
    start: async (...args) => (await open()).start(...args),
    retry: async (...args) => (await open()).retry(...args),
    apply: async (...args) => (await open()).apply(...args),
    undo: async (...args) => (await open()).undo(...args),
    findRow: async (...args) => (await open()).findRow(...args),
    continueRow: async (...args) => (await open()).continueRow(...args),
    preview: async (...args) => (await open()).preview(...args),
    cancel: async (...args) => (await open()).cancel(...args),
    list: async () => (await open()).list(),
    status: async (...args) => (await open()).status(...args),
    patch: async (...args) => (await open()).patch(...args),
    report: async (...args) => (await open()).report(...args),
    reportPage: async (...args) => (await open()).reportPage(...args),
    remove: async (...args) => (await open()).remove(...args),
    fleet: async () => (await open()).fleet(),
    close: async () => (await opened)?.close(),
  };
}
