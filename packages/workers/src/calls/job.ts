// What crosses Redis for one tool call: a job goes to a worker, and a result comes back.
import {
  ApprovalGroup,
  Ask,
  Call,
  type ClearedCall,
  CommandResult,
  Mode,
  Outcome,
  PlannedWrite,
  SavedRepository,
  UserCommand,
} from "@troupe/protocol";
import * as z from "zod";
import { keyOf } from "../redis/broker.ts";

const words = z.array(z.string()).readonly();
/** These name folders on a worker. */
const id = z.string().regex(/^[\w-][\w.-]*$/);

/** Strict, so that a worker refuses a rule that it is too old to enforce. */
const Policy = z.strictObject({
  allow: z.array(ApprovalGroup).readonly(),
  allowCommands: words,
  denyCommands: words,
  ignore: z.string(),
  protect: z.string(),
  readOnly: z.string().optional(),
  askToRead: z.string().optional(),
  above: z
    .array(z.object({ folder: z.string(), ignore: z.string(), protect: z.string(), readOnly: z.string().optional() }))
    .readonly()
    .optional(),
  sandbox: z.boolean(),
  allowHosts: words.optional(),
  approvedHosts: words.optional(),
  encoding: z.string().optional(),
});

const Cleared: z.ZodType<ClearedCall> = z.object({
  taskId: id,
  call: Call,
  folder: z.object({ root: z.string(), originals: words }),
  mode: Mode,
  modes: words,
  policy: Policy,
  seen: z.record(z.string(), z.string().nullable()),
  forProgram: z.boolean().optional(),
  approved: z.boolean(),
  writes: z.array(PlannedWrite).readonly().optional(),
});

/** The caller's scratch folder, and what it holds, if anything. */
const Scratch = z.object({ path: z.string(), files: z.object({ snapshot: z.string(), names: words }).optional() });
export type Scratch = z.infer<typeof Scratch>;

const Step = z.discriminatedUnion("type", [
  z.object({ type: z.literal("plan"), call: Cleared, scratch: Scratch }),
  z.object({ type: z.literal("run"), call: Cleared, scratch: Scratch }),
  /** One of the user's commands. */
  UserCommand.extend({ type: z.literal("command"), taskId: id }),
  /** Reports on a task's background commands, after ending them if `stop` is set. */
  z.object({ type: z.literal("check"), taskId: id, stop: z.boolean() }),
]);
export type Step = z.infer<typeof Step>;

/** A snapshot of the caller's folder. Jobs can arrive out of sequence, so a worker keeps the highest `version` of a run. */
const FolderVersion = z.object({
  snapshot: z.string(),
  run: z.string(),
  version: z.int(),
  /** What git has done with these files on a worker so far, for the next worker to go on from. */
  repository: z.string().optional(),
});
export type FolderVersion = z.infer<typeof FolderVersion>;

/** Enough to answer a job, even one that cannot be understood. */
export const Envelope = z.object({ record: z.string(), attempt: z.string(), tree: id });
export type Envelope = z.infer<typeof Envelope>;

export const Job = Envelope.extend({
  project: id,
  /** Its path on the caller's machine, which links and paths in its files may name. */
  workspace: z.string(),
  /** Which of the tree's folders it is. Each time that folder is given to a worker, it gets a new `assignment`. */
  folder: id,
  assignment: id,
  /** Absent for a step that needs the folder only as the worker has it. */
  files: FolderVersion.optional(),
  /** Present only if the caller trusts it. */
  setup: z.string().optional(),
  /** For the project's own commands. A call brings its whole policy. */
  confinement: Policy.pick({ sandbox: true, allowHosts: true, protect: true }),
  step: Step,
});
export type Job = z.infer<typeof Job>;

export const JobResult = z
  .object({
    /** Why the step could not be carried out. */
    failure: z.string(),
    plan: z.discriminatedUnion("step", [
      z.object({ step: z.literal("refuse"), outcome: Outcome }),
      z.object({
        step: z.literal("run"),
        approval: Ask.options[0].optional(),
        writes: z.array(PlannedWrite).optional(),
      }),
    ]),
    outcome: Outcome,
    result: CommandResult,
    /** The caller's snapshot that the step began from. */
    base: z.string(),
    /** After a step that may change files: what the folder holds, and what still runs there. */
    head: z.string(),
    repository: SavedRepository,
    background: z.array(z.object({ taskId: z.string(), artifactId: z.string(), command: z.string() })),
    warnings: z.array(z.string()),
    /** The masks in this report that stand for secrets of the worker's. */
    masks: z.array(z.string()),
  })
  .partial();
export type JobResult = z.infer<typeof JobResult>;

export const JobUpdate = z.object({ attempt: z.string(), output: z.string().optional(), report: JobResult.optional() });
export type JobUpdate = z.infer<typeof JobUpdate>;

/** Checks have a queue of their own, because they must not wait for a free place. */
export const queueOf = (worker: string, type: Step["type"]): string =>
  `${type === "check" ? "checks" : "calls"}-${worker}`;

/** What a tree's snapshots are kept for in Redis. No task has such an id. */
export const ownerOf = (tree: string): string => `run ${tree}`;

export const updatesChannel = (tree: string): string => keyOf("news", tree);
export const cancelChannel = (worker: string): string => keyOf("cancel", worker);

/** Holds `WORKER ASSIGNMENT` for as long as the caller wants its folder kept there. */
export const assignmentKey = (folder: string): string => keyOf("seat", folder);
/** How often a caller renews its assignments. */
export const ASSIGNMENT_RENEWAL_MS = 5000;
