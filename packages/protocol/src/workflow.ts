import * as z from "zod";
import { Usage } from "./usage.ts";

const text = z.string().refine((value) => value.trim() !== "", "it is empty");

/** How a step's agent works. Anything else that a script passes, such as `label`, is no part of the step. */
export const AgentOptions = z.object({
  /** A JSON Schema. The step then gives a value that fits it, in place of text. */
  schema: z.record(z.string(), z.unknown()).optional(),
  mode: z.string().optional(),
  /** A mode, or an agent in `.claude/agents`. */
  agentType: z.string().optional(),
  /** A profile or a model. */
  model: z.string().optional(),
  effort: z.string().optional(),
  /** Keeps the agent's work out of the workspace, on a branch of its own. */
  isolation: z.literal("worktree").optional(),
  /** A command that the work has to pass. For a draft it runs once, and only reports. */
  verify: text.optional(),
});
export type AgentOptions = z.infer<typeof AgentOptions>;

/** All that a workflow can ask of the world. */
export const Step = z.discriminatedUnion("kind", [
  z.object({ kind: z.enum(["agent", "draft"]), prompt: text, options: AgentOptions }),
  z.object({ kind: z.literal("accept"), draft: z.string(), branch: text.optional() }),
  z.object({ kind: z.literal("sh"), command: text }),
  z.object({ kind: z.literal("ask"), question: text }),
  /** A statechart's `after`. Its deadline survives a restart. */
  z.object({ kind: z.literal("sleep"), ms: z.number().nonnegative() }),
]);
export type Step = z.infer<typeof Step>;

/** What `draft` gives: work that is held in a copy. */
export interface Draft<Result = unknown> {
  /** What `accept` takes. */
  id: string;
  result: Result;
  files: string[];
  patch: string;
  /** Whether its `verify` passed; `null` if it had none. */
  verified: boolean | null;
}

/** What `sh` gives. `code` is `null` if the command was refused, stopped or cut off. */
export interface ShellResult {
  code: number | null;
  output: string;
}

export interface StepDisplay {
  label?: string;
  /** By default, the last title given to `phase`. */
  phase?: string;
  /** Aborting cancels the step and its agent. The step then never settles. */
  signal?: AbortSignal;
}

export interface WorkflowHost {
  /**
   * Settles with the step's journalled result, one step at a time, in the journalled order. Rejects a malformed step.
   * An agent's result has to pass `resultType` as well as the step's schema.
   */
  step(step: Step, shown?: StepDisplay, resultType?: z.ZodType): Promise<unknown>;
  phase(title: string): void;
  log(text: string): void;
  /** A user's statechart has moved. `state` is the dotted path of each active leaf, joined by commas. For display only. */
  moved(state: string, event: string, via?: string[]): void;
  /** In output tokens. */
  budget: { total: number | null; spent(): number };
}

/**
 * A script, a user's machine or a library function, ready to run. It must have done all it can by the next macrotask
 * after a step settles. `signal` fires when the run is over: no step settles after that.
 */
export type Program = (host: WorkflowHost, args: unknown, signal: AbortSignal) => Promise<unknown>;

/** What is journalled of a workflow, so that `resume` runs the same one. */
export const WorkflowSource = z.object({
  /** `function` is a program of the library's caller, which only that caller can bring again. */
  kind: z.enum(["script", "machine", "function"]),
  name: z.string(),
  description: z.string().optional(),
  /** The titles that it announces. */
  phases: z.array(z.string()).optional(),
  path: z.string().optional(),
  text: z.string().optional(),
  /** A user's machine as plain data, to draw it from. */
  chart: z.unknown().optional(),
});
export type WorkflowSource = z.infer<typeof WorkflowSource>;

export interface LoadedWorkflow {
  source: WorkflowSource;
  program: Program;
}

/** Turns text into programs. Whatever is wrong with a workflow is a `UsageError` that names its file and line. */
export interface WorkflowLoader {
  /** `file` is a path, or the name of a saved workflow. `text` is what was read from `path`, if it has one. */
  load(
    what: { file: string } | { text: string; path?: string } | { machine: unknown },
    where: { workspace: string; trusted: boolean },
  ): Promise<LoadedWorkflow>;
  /** The program of a source that `load` gave earlier, from its stored text. */
  revive(source: WorkflowSource, where: { workspace: string; trusted: boolean }): Promise<Program>;
}

/** What a program says of itself. For display only. */
export const WorkflowNote = z.discriminatedUnion("type", [
  z.object({ type: z.literal("phase"), title: z.string() }),
  z.object({ type: z.literal("log"), text: z.string() }),
  z.object({ type: z.literal("state"), state: z.string(), event: z.string(), via: z.array(z.string()).optional() }),
]);
export type WorkflowNote = z.infer<typeof WorkflowNote>;

export const StepResult = z.object({
  /** What the program is given, unless there is an `error`, which it is thrown. */
  value: z.unknown().optional(),
  error: z.string().optional(),
  /** The program stopped waiting for it, and is given nothing. */
  cancelled: z.boolean().optional(),
  /** It did not do its work, so a later pass runs it again. */
  retry: z.boolean().optional(),
  /** What its agent spent. */
  usage: Usage.optional(),
  /** The files of the workspace that it changed. */
  files: z.array(z.string()).optional(),
});
export type StepResult = z.infer<typeof StepResult>;

/** What a workflow's latest pass took from earlier ones. Each start with the same id is a pass; a resume is not. */
export const WorkflowReport = z.object({
  name: z.string(),
  pass: z.int(),
  /** How many steps gave a stored result, and how many were run. */
  reused: z.int(),
  ran: z.int(),
  /** What the reused steps had cost. */
  saved: Usage,
  /** Steps that it no longer has, and whose changes were not undone. Known once it has completed. */
  gone: z.array(z.object({ label: z.string(), taskId: z.string().optional(), files: z.array(z.string()) })),
});
export type WorkflowReport = z.infer<typeof WorkflowReport>;

/** A workflow's args as a person or a model writes them: JSON if they parse, and otherwise text. */
export function workflowArgs(written: string): unknown {
  try {
    return JSON.parse(written);
  } catch {
    return written;
  }
}
