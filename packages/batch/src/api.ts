import type { Removal, RemoveOptions, ResultSchema, RunOptions } from "@troupe/engine";
import type { Observable } from "rxjs";
import type { BatchMove } from "./record.ts";
import type { Row, RowCategory, RowSpec } from "./row.ts";
import type { BatchSummary } from "./summary.ts";

/** How a batch runs. `RunOptions`, budgets included, are for each row's task. */
export interface BatchRunOptions extends Omit<RunOptions, "interactive" | "review"> {
  /** Rows at once, across all workers; 4 by default. */
  concurrency?: number;
  /** How often a row's task may complete before a failing `verify` fails the row; once by default. */
  attempts?: number;
  requestsPerMinute?: number;
  /** For all rows, over the batch's whole life. */
  batchMaxCostUsd?: number;
  /** The folder for results, patches and reports; by default one under Troupe's home. */
  out?: string;
  /** Merge the successful rows into their workspace. */
  apply?: boolean;
  /** Push the rows' branches to `origin`, never by force. */
  push?: boolean;
  /** Push them, and open a pull request for each that has none. */
  pr?: boolean;
  /** With Redis: end the run as soon as the workers have the rows. */
  detach?: boolean;
}

export interface BatchOptions extends BatchRunOptions {
  /** With the id of an earlier batch, only rows that have changed or not yet succeeded run. */
  id?: string;
  /** CSV, TSV, JSON, JSON Lines or YAML. */
  file?: string;
  /** In place of `file`: a row for each of the workspace's files that matches, with the column `file`. */
  glob?: string[];
  /** A template with `{{column}}` in it, in place of the column `prompt`. */
  prompt?: string;
  /** A command, and likewise a template, that decides whether a row has succeeded. */
  verify?: string;
  /** What each row's result must fit. A zod type with refinements cannot go to workers. */
  schema?: ResultSchema;
  /** The branch for each successful row, also a template. Rows then work on `HEAD`, without uncommitted changes. */
  branch?: string;
  /** Each row runs with each of these, `repeat` times. */
  models?: string[];
  repeat?: number;
}

/** Rows by their ids. Among repeats and models, the id in the table names every try at that row. */
export interface RowChoice {
  only?: string[];
  except?: string[];
}

/** The other options are for the tasks of rows that conflict, and go over those that the batch had. */
export interface ApplyOptions extends RowChoice, Omit<BatchRunOptions, "apply" | "push" | "pr" | "detach"> {}

export type BatchEvent =
  | ({ type: "batch.moved" } & BatchMove)
  | { type: "batch.progress"; summary: BatchSummary }
  | { type: "row.ended"; row: Row }
  | { type: "warning"; message: string };

/** A batch that this process is running, or handing to workers. */
export interface BatchRun {
  readonly id: string;
  /** Complete if subscribed to as soon as the run is returned. It ends when the run does. */
  readonly events$: Observable<BatchEvent>;
  /** Never rejects: a failure is a status. If the run was for some rows only, its `status` is about those. */
  readonly result: Promise<BatchSummary>;
  /** Stops the rows so that they can be resumed. */
  interrupt(): void;
}

export interface RowRef {
  batchId: string;
  rowId: string;
}

/** A row has to pass all that are given. */
export interface RowFilter {
  category?: RowCategory;
  /** Words that are all in the row's id, prompt, result or problem, in any case. */
  search?: string;
  id?: string;
  /** A row's id: its repeats and models, itself included. */
  triesAt?: string;
}

export interface BatchStatus extends BatchSummary {
  /** One page, in the table's order. */
  rows: Row[];
  /** The `offset` of the next page, if there may be one. */
  next?: number;
  /** Every transition of the `batch` statechart, over all runs. */
  moves: BatchMove[];
}

export interface FleetWorker {
  id: string;
  host: string;
  pid: number;
  startedAt: number;
  concurrency: number;
  /** It takes nothing new. */
  draining: boolean;
  /** A job is a row, or a call of a task. */
  jobs: { label: string; startedAt: number; row?: RowRef; taskId?: string }[];
}

export interface Fleet {
  /** The Redis, without its password. */
  address: string;
  /** Those that are alive, oldest first. */
  workers: FleetWorker[];
  /** Those that fell silent within the last hour without signing off, as they were last seen. The latest comes first. */
  dead: (FleetWorker & { seenAt: number })[];
  /** Rows that their batch would let run, and that no worker has taken yet. */
  queuedRows: number;
}

/** Many tasks from a table. A batch can be read and cancelled whichever process runs it. */
export interface Batches {
  /** Checks the table and gives its rows. Nothing runs, and nothing is stored. */
  preview(options: BatchOptions, onWarning?: (message: string) => void): Promise<RowSpec[]>;
  start(options: BatchOptions): Promise<BatchRun>;
  /** Runs the rows that have not succeeded, without the table. These options go over those that the batch had. */
  retry(id: string, options?: BatchRunOptions & RowChoice): Promise<BatchRun>;
  /** Merges successful rows, and starts no others. One that conflicts goes back to its task. */
  apply(id: string, options?: ApplyOptions): Promise<BatchRun>;
  /** Takes applied rows out of the workspace again, and keeps all other edits. */
  undo(id: string, rows?: RowChoice): Promise<BatchRun>;
  /** Interrupts the batch, or only some of its rows. */
  cancel(id: string, rows?: RowChoice): Promise<void>;
  /** The row that a task or subtask works for, unless that row has ended or the task is being run outside its batch. */
  findRow(taskId: string): Promise<RowRef | undefined>;
  /**
   * Has a row go on after a decision was sent to its task. A run that is under way takes it up. Otherwise this gives a
   * new run, of that row and those that wait for it, which applies and ships just those, as the last one would have.
   */
  continueRow(row: RowRef): Promise<BatchRun | undefined>;
  /** Newest first. */
  list(): Promise<BatchSummary[]>;
  /** `limit` is 100 by default. */
  status(id: string, page?: RowFilter & { offset?: number; limit?: number }): Promise<BatchStatus>;
  /** For `git apply`; empty if the row has changed nothing. */
  patch(id: string, rowId: string): Promise<Uint8Array>;
  /** Writes the results, patches and reports as they stand. */
  report(id: string, out: string): Promise<void>;
  /** The text of `report.html` as the batch stands, piece by piece. */
  reportPage(id: string): Promise<AsyncIterable<string>>;
  /** Removes a batch that is not running, with its rows' tasks. `unmerged` names rows. What it wrote to `out` stays. */
  remove(id: string, options?: RemoveOptions): Promise<Removal>;
  /** Who runs the rows; `undefined` without Redis. */
  fleet(): Promise<Fleet | undefined>;
}
