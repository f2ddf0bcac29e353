import * as z from "zod";
import { type Call, Image, Todo } from "./conversation.ts";
import { FailureCause, type JsonSchema, type UserCommand } from "./delivery.ts";
import type { Mode } from "./mode.ts";
import type { WorkflowSource } from "./workflow.ts";

/** When a call may run, relative to the others of its reply, and what becomes of it after a crash. */
export type CallKind =
  /** Changes nothing: starts early, runs beside other reads, and may be repeated. */
  | "read"
  /** Runs alone and in order, after its intent is journalled. */
  | "change"
  /** All subtasks of a reply run together. */
  | "subtask"
  /** Runs when the rest of the reply has settled. */
  | "completion";

/** The most characters of text in one result. */
export const MAX_RESULT_CHARS = 50_000;

export const Outcome = z.object({
  status: z.enum([
    "ok",
    /** It ran and failed. */
    "error",
    /** The model's mistake: an unknown tool, bad arguments, a tool that the mode lacks. */
    "invalid",
    /** A rule or a person said no. */
    "denied",
    /** It needed a person, and nobody was there. */
    "declined",
    /** It was stopped, or cut off by a crash, so it may have had part of its effect. */
    "interrupted",
  ]),
  /** What the model reads. */
  text: z.string(),
  images: z.array(Image).optional(),
  /** For people: a unified diff of what a file tool changed. */
  diff: z.string().optional(),
  /** The content hash of each file as the model now knows it, by workspace-relative path; `null` once deleted. */
  seen: z.record(z.string(), z.string().nullable()).optional(),
  /** The result came from something still running, so asking again is no mistake. */
  polling: z.boolean().optional(),
  /** The id of the worker that ran the call, if one did. */
  worker: z.string().optional(),
  /** How a command ended, for a call that is `forProgram`. */
  command: z.object({ code: z.int().nullable(), output: z.string() }).optional(),
  /** Replaces the task's todo list. */
  todos: z.array(Todo).optional(),
  /** Switches the task to this mode. */
  mode: z.string().optional(),
  /** It offered a result that does not fit the task's schema. */
  misfit: z.boolean().optional(),
  /** It reminded the task of its open todos, in place of completing it. */
  reminded: z.boolean().optional(),
  /** Fails the task, unless a message has come for it. */
  failure: z.object({ cause: FailureCause, error: z.string() }).optional(),
});
export type Outcome = z.infer<typeof Outcome>;

/** A file's content hash before and after a write; `null` is no file. After a crash the disk tells which holds. */
export const PlannedWrite = z.object({ path: z.string(), before: z.string().nullable(), after: z.string().nullable() });
export type PlannedWrite = z.infer<typeof PlannedWrite>;

export const Ask = z.discriminatedUnion("reason", [
  z.object({
    reason: z.literal("approval"),
    /** Why it cannot simply run, as a short sentence. */
    why: z.string(),
    diff: z.string().optional(),
    /** For a command: the allow rules that would spare it this approval. */
    prefixes: z.array(z.string()).optional(),
    /** It is an edit that asks for no other reason, so allowing edits would spare it this approval. */
    isPlainEdit: z.boolean().optional(),
    /** For a web page: the host that the approval also opens, for the rest of the tree's life. */
    host: z.string().optional(),
  }),
  z.object({
    reason: z.literal("question"),
    question: z.string(),
    suggestions: z.array(z.object({ text: z.string(), mode: z.string().optional() })),
  }),
]);
export type Ask = z.infer<typeof Ask>;

export const Decision = z.discriminatedUnion("type", [
  /** With `always`, the approval's `prefixes`, or plain edits, are allowed for the rest of the tree's life. */
  z.object({ type: z.literal("approve"), always: z.boolean().optional() }),
  z.object({ type: z.literal("deny"), reason: z.string().optional() }),
  z.object({ type: z.literal("answer"), text: z.string() }),
]);
export type Decision = z.infer<typeof Decision>;

export interface Delegation {
  /** An earlier child keeps its own by default, and a new one has its parent's. */
  mode?: string;
  /** Without one, an earlier child that has completed delivers its work again. */
  message?: string;
  todos?: Todo[];
  /** An earlier child to continue, instead of starting a new one. */
  taskId?: string;
  /** Keep its work apart, in place of merging it. */
  hold?: boolean;
  /** What its result must fit. A child that is continued without one keeps the one it had. */
  schema?: JsonSchema;
  /** The child is this workflow, and needs no message. An earlier one runs again, and reuses what it can. */
  workflow?: { source: WorkflowSource; args?: unknown };
}

/** What a call would do, once validated and authorised. Making a plan has no effect. */
export type Plan =
  | { step: "refuse"; outcome: Outcome }
  | { step: "run"; approval?: Extract<Ask, { reason: "approval" }>; writes?: PlannedWrite[] }
  | { step: "ask"; question: Extract<Ask, { reason: "question" }> }
  | { step: "delegate"; delegation: Delegation; approval?: Extract<Ask, { reason: "approval" }> }
  | { step: "review"; taskId?: string; decision: "diff" | "accept" | "discard"; path?: string }
  | { step: "complete"; result: string; givesUp?: boolean };

export const ApprovalGroup = z.enum(["edit", "command", "mcp", "web"]);
export type ApprovalGroup = z.infer<typeof ApprovalGroup>;

/** A host's name or address, or `*.name` for all that are under it, with a port or without. */
export const HostPattern = z
  .string()
  .regex(
    /^((\*\.)?[\w-]+(\.[\w-]+)*|\[[\da-fA-F:.]+\])(:\d{1,5})?$/,
    "expected a host such as example.com, *.example.com or localhost:3000",
  );

/** The ignore and protect rules for paths relative to one folder. */
export interface FolderRules {
  folder: string;
  ignore: string;
  protect: string;
  readOnly?: string;
}

/** The rules of one run. They travel with each call, so that any host can enforce them. */
export interface Policy {
  /** Groups that need no approval; `--yes` is all of them. */
  allow: readonly ApprovalGroup[];
  allowCommands: readonly string[];
  denyCommands: readonly string[];
  /** In gitignore syntax: paths that no tool may read or write. */
  ignore: string;
  /** In gitignore syntax: paths whose writes always ask. */
  protect: string;
  /** In gitignore syntax: paths that no tool may write. */
  readOnly?: string;
  /** In gitignore syntax: paths in the workspace whose reads always ask. */
  askToRead?: string;
  /** For paths outside the workspace: the folders above it, nearest first, up to the top of its repository. */
  above?: readonly FolderRules[];
  /** Paths outside the workspace need no approval of their own. */
  allowOutside?: boolean;
  /** Confine commands to the workspace, without network. */
  sandbox: boolean;
  /** The hosts that the sandbox does reach. */
  allowHosts?: readonly string[];
  /** The hosts whose pages a person has approved. */
  approvedHosts?: readonly string[];
  /** The WHATWG name of the encoding of the project's new files, and of those that are not UTF-8. */
  encoding?: string;
}

/** The part of a policy that holds for any command, the user's own too. */
export type Confinement = Pick<Policy, "sandbox" | "allowHosts" | "protect">;

export interface Folder {
  /** Where the task works: the user's folder, or a copy of it. */
  root: string;
  /** The folders that `root` is a copy of. A path under one of them means the same file under `root`. */
  originals: readonly string[];
}

/** A call with all that a host needs to know about it. Plain JSON, so that it can cross a network. */
export interface HostCall {
  taskId: string;
  call: Call;
  folder: Folder;
  mode: Mode;
  /** The slugs of the modes that exist. */
  modes: readonly string[];
  policy: Policy;
  /** The task's `Outcome.seen` entries so far. */
  seen: Readonly<Record<string, string | null>>;
  /** A workflow reads the outcome, and wants data in place of prose. */
  forProgram?: boolean;
}

export interface ClearedCall extends HostCall {
  /** A person approved this very call. */
  approved: boolean;
  /** The journalled intent. A file that no longer matches its `before` is left alone. */
  writes?: readonly PlannedWrite[];
}

/** One of the user's commands, with all that a host needs to run it. */
export interface HostCommand extends UserCommand {
  taskId: string;
  folder: Folder;
  policy: Confinement;
}
