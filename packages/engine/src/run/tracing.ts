import type { Env } from "@troupe/project";
import type { JournalEvent, TreeState } from "@troupe/protocol";
import { filter } from "rxjs";
import type { Feed } from "./feed.ts";
import type { Models } from "./models.ts";

export interface Traces {
  /** Called before the run's first event, with the journal of its earlier runs. */
  follow(run: { state: TreeState; feed: Feed; models: Models }, past: readonly JournalEvent[]): void;
  close(): Promise<void>;
}

/** With no collector named, nothing of OpenTelemetry is loaded. */
export async function startTraces(env: Env): Promise<Traces | undefined> {
  if (!env.OTEL_EXPORTER_OTLP_ENDPOINT?.trim() && !env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT?.trim()) return undefined;
  const tracing = (await import("@troupe/tracing")).startTracing(env);
  if (!tracing) return undefined;
  return {
    close: tracing.close,
    follow: ({ state: { rootId }, feed, models }, past) =>
      tracing.follow({
        rootId,
        past,
        events$: feed.events$.pipe(filter((event) => "seq" in event)),
        summaryModel: (task) => models.forSummary(task),
        warn: (message) => feed.warn(rootId, message),
      }),
  };
}
