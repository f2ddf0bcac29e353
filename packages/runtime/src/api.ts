import type { Batches } from "@troupe/batch";
import type { EngineOptions, Tasks } from "@troupe/engine";
import type { Summary } from "@troupe/protocol";
import type { Sessions } from "./session/api.ts";
import type { Workflows } from "./workflows/api.ts";

export interface RuntimeOptions extends EngineOptions {
  /**
   * Batches are those in this Redis, and `gc` clears it. Tasks are its rows' and this machine's, and the calls of a new
   * one run on its workers. `warn` hears of outages.
   */
  redis?: { url: string; warn?(message: string): void };
}

export interface Found extends Summary {
  /** The text around a word that is not in its title. */
  excerpt?: string;
}

export interface Runtime extends Tasks, Sessions {
  /**
   * This machine's root tasks, less the rows of batches, that have each word somewhere in their tree: in a prompt,
   * message, answer or result, or in an id, status, folder, mode or model. Newest first.
   */
  search(words: string): Promise<Found[]>;
  readonly batches: Batches;
  readonly workflows: Workflows;
}
