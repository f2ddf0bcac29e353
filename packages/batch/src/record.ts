import { BranchStart, Tag } from "@troupe/protocol";
import * as z from "zod";
import { Landing } from "./row.ts";

/** Why no more rows start. */
export const Stop = z.object({
  /** `interrupted` also stops the rows that are running; the others let what is in flight finish. */
  status: z.enum(["interrupted", "paused", "over_budget"]),
  error: z.string().optional(),
});
export type Stop = z.infer<typeof Stop>;

/** A transition of the `batch` statechart. `state` is a dotted path, as in a task's `actor.moved` events. */
export const BatchMove = z.object({
  at: z.number(),
  event: z.string(),
  via: z.array(z.string()).optional(),
  state: z.string(),
  tags: z.array(Tag).default([]),
});
export type BatchMove = z.infer<typeof BatchMove>;

/** How the batch was last told to run. */
const BatchConfig = z.object({
  /** The table's file, or the patterns. */
  source: z.string(),
  /** The machine that has the workspaces and `out`. */
  host: z.string(),
  out: z.string(),
  apply: z.boolean(),
  /** The template for the rows' branches, if they are shipped. */
  branch: z.string().optional(),
  push: z.boolean().optional(),
  pr: z.boolean().optional(),
  /** Its rows are several tries at the same work, which cannot all be merged. */
  trials: z.boolean().optional(),
  concurrency: z.int(),
  attempts: z.int(),
  requestsPerMinute: z.number().optional(),
  batchMaxCostUsd: z.number().optional(),
  /** Options for each row's task, which the runtime checks. */
  run: z.record(z.string(), z.unknown()),
});
export type BatchConfig = z.infer<typeof BatchConfig>;

/** Rows that are being written to a workspace. After a crash the next run finishes that first. */
const PendingApply = z.object({
  workspace: z.string(),
  from: z.string(),
  to: z.string(),
  rowIds: z.array(z.string()),
  /** What each of them changes, for `undo`. */
  landings: z.array(Landing).optional(),
  /** They are being taken out again. */
  undo: z.boolean().optional(),
  /** The files are in place, and only the rows are left to mark. */
  landed: z.boolean(),
});
export type PendingApply = z.infer<typeof PendingApply>;

/** All that is stored of a batch beside its rows. Each member is written by itself. */
export const BatchRecord = z.object({
  /** Absent if only the first release has run it. */
  format: z.int().optional(),
  createdAt: z.number(),
  config: BatchConfig,
  /** By workspace: the snapshot that its rows start from. */
  bases: z.record(z.string(), z.string()),
  /** By workspace: the branch that it was on when the user last asked for the rows to be applied. */
  branches: z.record(z.string(), z.string()).optional(),
  /** By workspace: the `HEAD` that its snapshot is of, if it was taken for branches. */
  starts: z.record(z.string(), BranchStart).optional(),
  /** The table is being stored, so some of its rows may be missing or out of date. */
  partial: z.literal(true).optional(),
  move: BatchMove.optional(),
  stop: Stop.optional(),
  /** The last run was not killed, so a row that still waits was cancelled, or needs one that has not succeeded. */
  ranToEnd: z.literal(true).optional(),
  landing: PendingApply.optional(),
  /** What went wrong outside any row, such as a failed check of the merged rows. */
  error: z.string().optional(),
});
export type BatchRecord = z.infer<typeof BatchRecord>;
