import { addUsage, JsonSchema, NO_USAGE, Shipped, Status, Usage, Wait } from "@troupe/protocol";
import * as z from "zod";

/** A `verify` command with its placeholders, and the cells that they name. */
const Check = z.object({ command: z.string(), cells: z.array(z.tuple([z.string(), z.string()])) });
export type Check = z.infer<typeof Check>;

/** What the table says of one row. */
export const RowSpec = z.object({
  id: z.string(),
  prompt: z.string(),
  workspace: z.string(),
  mode: z.string().optional(),
  model: z.string().optional(),
  verify: Check.optional(),
  /** The branch that its work is for. */
  branch: z.string().optional(),
  schema: JsonSchema.optional(),
  /** The ids of the rows that have to succeed first, and whose work it starts from. */
  needs: z.array(z.string()).optional(),
});
export type RowSpec = z.infer<typeof RowSpec>;

/** A row and what has come of it. */
export const Row = RowSpec.extend({
  /** There is such a task once the row has started. */
  taskId: z.string(),
  status: z.enum([...Status.options, "pending"]),
  result: z.string().nullable(),
  /** The value that `result` spells, if the row has a schema. */
  output: z.unknown().default(null),
  error: z.string().nullable(),
  /** What its task, or a subtask, needs a person for. */
  waiting: z.array(Wait).default([]),
  verified: z.boolean().nullable(),
  /** Why `verify` failed. */
  verifyOutput: z.string().nullable(),
  attempts: z.int(),
  /** Of all its tasks, those that a retry has replaced included. */
  usage: Usage,
  durationMs: z.number(),
  /** The size of its patch, if it has one. */
  changes: z.object({ files: z.int(), added: z.int(), removed: z.int() }).nullable(),
  /** What `apply` made of it. */
  merge: z.enum(["applied", "conflict", "unchanged"]).nullable(),
  conflicts: z.array(z.string()),
  /** Where its work is, once that is on a branch. */
  shipped: Shipped.optional(),
});
export type Row = z.infer<typeof Row>;

/** What one merge of a row changed in its workspace. `index` is its place among the rows that were merged `at` once. */
export const Landing = z.object({ before: z.string(), after: z.string(), at: z.number(), index: z.int() });
export type Landing = z.infer<typeof Landing>;

const CurrentRow = Row.extend({
  /** Of its present task only. */
  usage: Usage,
  /** Grows with each write, and each write names the version that it replaces. */
  version: z.int(),
  /** False once it has left the table. It is kept, so that it is not merged again if it returns. */
  listed: z.boolean(),
  /** The snapshots of its files before and after. */
  base: z.string(),
  head: z.string().optional(),
  /** `base` less the uncommitted work that its git commands discarded, if they did. Its patch starts from this. */
  ownBase: z.string().optional(),
  /** The `head` that was last merged. If its task goes on, only what came after is left to merge. */
  merged: z.string().optional(),
  /** Its merges that have not been undone, those of its earlier tasks included. Read it with `landingsOf`. */
  landings: z.array(Landing).optional(),
  /** The workspace's files, with which it has a conflict that its task was sent back for and has not resolved. */
  onto: z.string().optional(),
  /** When it was last sent back. Once it has resolved that, its `base` holds the rows that were merged by then. */
  sentBackAt: z.number().optional(),
  /** The tasks of the rows that it needs, once its `base` holds their work. */
  builtOn: z.array(z.string()).optional(),
  /** The workspace's path in its repository, which `git apply` wants before each of a patch's paths. */
  prefix: z.string().optional(),
  /** A random token of the process that is running the row. It changes when another takes the row over. */
  claim: z.string().optional(),
  /** Each `TROUPE_HOME` that it has run in. Its model may still name paths there. */
  homes: z.array(z.string()),
  /** Its task has ended, so another try needs a new one. */
  ended: z.boolean(),
  /** It met an outage, and so goes last: a row that always does must not hold up the others. */
  outage: z.boolean(),
  /** What each of its earlier tasks used, and the model that the row named then. */
  earlier: z.array(z.object({ model: z.string().optional(), usage: Usage })),
});

/** The first release stored only the cost of a row's earlier tasks. */
const FirstReleaseRow = CurrentRow.omit({ earlier: true })
  .extend({ earlierCostUsd: z.number() })
  .transform(
    ({ earlierCostUsd: costUsd, ...row }): z.infer<typeof CurrentRow> => ({
      ...row,
      earlier: costUsd > 0 ? [{ model: row.model, usage: { ...NO_USAGE, costUsd } }] : [],
    }),
  );

export const StoredRow = z.union([CurrentRow, FirstReleaseRow]);
export type StoredRow = z.infer<typeof StoredRow>;

/** A row less its long texts, of which a whole batch fits in memory. */
export type RowOutline = Omit<StoredRow, "prompt" | "result" | "verify" | "verifyOutput" | "error">;

export const outlineOf = ({ prompt, result, verify, verifyOutput, error, ...outline }: StoredRow): RowOutline =>
  outline;

/** The first release stored only the `head` that was merged. */
export function landingsOf({ landings, base, ownBase = base, merged }: RowOutline): Landing[] {
  if (landings?.length) return landings;
  return merged === undefined ? [] : [{ before: ownBase, after: merged, at: 0, index: 0 }];
}

/** What each of a row's tasks has used, the present one last. */
export const spendingOf = ({ earlier, model, usage }: StoredRow): StoredRow["earlier"] => [
  ...earlier,
  { model, usage },
];

/** The row as it is shown, with the usage of all its tasks. */
export const withTotalUsage = (row: StoredRow): StoredRow => ({
  ...row,
  usage: spendingOf(row).reduce((sum, { usage }) => addUsage(sum, usage), NO_USAGE),
  earlier: [],
});

/** A `blocked` row needs a person. A `waiting` one needs only its turn, or the batch's next run. */
export const RowCategory = z.enum(["succeeded", "failed", "running", "blocked", "waiting"]);
export type RowCategory = z.infer<typeof RowCategory>;

type Verdict = Pick<Row, "status" | "verified" | "waiting">;

/** A blocked row with no `waiting` is in the totals as failed, until `upgradeRows` has given it one. */
export function categoryOf({ status, verified, waiting }: Verdict): RowCategory {
  if (waiting.length > 0 && (status === "running" || status === "blocked")) return "blocked";
  if (status === "running") return status;
  if (status === "pending" || status === "interrupted") return "waiting";
  return status === "completed" && verified !== false ? "succeeded" : "failed";
}

export const hasSucceeded = (row: Verdict | undefined): boolean => row !== undefined && categoryOf(row) === "succeeded";

export const PENDING = {
  status: "pending",
  error: null,
  waiting: [],
  verified: null,
  verifyOutput: null,
} satisfies Partial<Row>;

export const INTERRUPTED = { status: "interrupted", waiting: [] } satisfies Partial<Row>;

export const newRow = (spec: RowSpec, taskId: string, base: string, earlier?: StoredRow): StoredRow => ({
  ...spec,
  ...PENDING,
  ...{ taskId, base, result: null, output: null, attempts: 0, usage: NO_USAGE, durationMs: 0 },
  ...{ changes: null, merge: null, conflicts: [] },
  ...{ version: 0, listed: true, homes: [], ended: false, outage: false },
  shipped: earlier?.shipped,
  landings: earlier && landingsOf(earlier),
  earlier: earlier ? spendingOf(earlier).filter(({ usage }) => usage.requests > 0 || usage.costUsd) : [],
});
