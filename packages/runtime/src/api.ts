import type { Batches } from "@troupe/batch";
import type { EngineOptions, Tasks } from "@troupe/engine";
import type { Sessions } from "./session/api.ts";
import type { Workflows } from "./workflows/api.ts";

export interface RuntimeOptions extends EngineOptions {
  /** For the batches in this Redis, and to look at their rows' tasks. It runs no others. `warn` hears of outages. */
  redis?: { url: string; warn?(message: string): void };
}

export interface Runtime extends Tasks, Sessions {
  readonly batches: Batches;
  readonly workflows: Workflows;
}
