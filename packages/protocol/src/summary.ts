import * as z from "zod";
import { Shipped } from "./shipping.ts";
import { Usage } from "./usage.ts";
import { WorkflowReport } from "./workflow.ts";

/** How a run ends. Every one of these can be resumed. */
export const EndStatus = z.enum(["completed", "failed", "blocked", "over_budget", "interrupted"]);
export type EndStatus = z.infer<typeof EndStatus>;

/** `cancelled` is a child whose finished work was discarded. */
export const Status = z.enum([...EndStatus.options, "running", "cancelled"]);
export type Status = z.infer<typeof Status>;

const CallRef = z.object({ taskId: z.string(), callId: z.string(), tool: z.string() });

/** Something that only a person can settle. */
export const Wait = CallRef.extend({ reason: z.enum(["approval", "question", "review"]), detail: z.string() });
export type Wait = z.infer<typeof Wait>;

const TaskFacts = z.object({
  id: z.string(),
  mode: z.string(),
  status: Status,
  result: z.string().nullable(),
  output: z.unknown().default(null),
  error: z.string().nullable(),
  /** Of the whole subtree, like `waiting` and `declined`. */
  usage: Usage,
  waiting: z.array(Wait),
  declined: z.array(CallRef),
  /** The start of the task's first message. */
  title: z.string(),
  workspace: z.string(),
  provider: z.string(),
  model: z.string(),
  /** The number of its newest checkpoint. */
  checkpoints: z.int(),
  /** It has work of its own copy that has not been merged. */
  unmerged: z.boolean(),
  /** Its work waits for its parent to accept or discard it. */
  held: z.boolean().default(false),
  /** Where its work was last shipped to. */
  shipped: Shipped.optional(),
  /** Only a workflow has this. */
  workflow: WorkflowReport.optional(),
  /** The task that it was forked from. */
  forkOf: z.string().optional(),
  /** The larger job that it belongs to, such as `batch nightly`. */
  partOf: z.string().optional(),
  createdAt: z.number(),
  updatedAt: z.number(),
});

/** A task and its subtree, as `run`, `resume`, `list` and `show` report it. */
export interface Summary<Output = unknown> extends z.infer<typeof TaskFacts> {
  /** The value that `result` spells, if the task has a schema. */
  output: Output | null;
  children: Summary[];
}
// Annotated, because an inferred recursive type is lost in declaration files.
export const Summary: z.ZodType<Summary> = TaskFacts.extend({ children: z.lazy(() => z.array(Summary)) });
