import type { Tally } from "./tally.ts";

/**
 * `order` has the table's row ids, `ended` those of rows as they end, and `cancelled` those that this run is to leave.
 * `woken` has those that a person has answered during this run, and `moves` has the statechart's transitions.
 */
export type ListName = "order" | "ended" | "cancelled" | "woken" | "moves";

export interface Swap {
  key: string;
  /** The stored row must have the version before this one. A row that is not there has version 0. */
  version: number;
  json: string;
  tally: Tally;
}

/** Where batches are kept: in SQLite, or in Redis. It knows nothing of what they mean, which is `Ledger`'s part. */
export interface BatchStore {
  ids(): Promise<string[]>;
  fields(batchId: string, names: readonly string[]): Promise<(string | undefined)[]>;
  /** All or none, and durably. `null` deletes. */
  setFields(batchId: string, fields: Record<string, string | null>): Promise<void>;
  setIfAbsent(batchId: string, name: string, value: string): Promise<void>;

  rows(batchId: string, keys: readonly string[]): Promise<(string | undefined)[]>;
  /** Writes a row and adds to the tally in one step. False if someone else has written; repeating a swap is harmless. */
  swap(batchId: string, swap: Swap): Promise<boolean>;
  tally(batchId: string): Promise<Tally>;

  slice(batchId: string, list: ListName, offset: number, limit: number): Promise<string[]>;
  append(batchId: string, list: ListName, item: string): Promise<void>;
  replace(batchId: string, list: ListName, items: readonly string[]): Promise<void>;

  /** Books the next free moment, at least `afterMs` from now, and keeps `gapMs` clear after it. Gives the wait for it. */
  book(batchId: string, turn: { afterMs: number; gapMs: number }): Promise<number>;
  remove(batchId: string): Promise<void>;
  close(): Promise<void>;
}
