import type { Call, CallKind, HostCall, Mode, ModelChoice, Outcome, Plan, Policy, ToolGroup } from "@troupe/protocol";
import type * as z from "zod";
import type { Commands } from "./commands/commands.ts";
import type { CopyResources } from "./copy-resources.ts";
import type { Place } from "./files/places.ts";

export type EditTool = "edit" | "apply_diff" | "apply_patch";

/** What a call would touch, in the model's own words. It is authorised before the tool does anything else. */
export interface Needs {
  reads?: readonly string[];
  writes?: readonly string[];
  /** A shell command, and the folder that it runs in. */
  command?: { text: string; cwd: string };
  /** The tool's group needs no approval for this call. Every other rule still holds. */
  preapproved?: boolean;
}

/** Why a person must approve a page, and the host that the approval opens. */
export interface HostApproval {
  why: string;
  host: string;
}

export interface ToolContext {
  call: HostCall;
  /** The real path of the folder that the task works in. */
  root: string;
  /** Where a path of the call's `Needs` leads. Any other path is an error, since nobody authorised it. */
  place(path: string): Place;
  /** Whether the ignore rules hide this absolute path. A folder's path ends in `/`. */
  isIgnored(path: string): boolean;
  /** Whether a read of this absolute path needs an approval that the call does not have. */
  asksToRead(path: string): boolean;
}

export interface RunContext extends ToolContext {
  signal: AbortSignal;
  /** Shows people progress. The model reads only the outcome. */
  output(text: string): void;
  commands: Commands;
  resources: CopyResources;
}

/** One file's content before and after a call; `null` is no file. */
export interface FileChange {
  place: Place;
  before: Buffer | null;
  after: Buffer | null;
  /** `after` does not build on `before`, so the change is refused if the model saw an older version. */
  overwrites?: boolean;
  /** The file whose mode it takes. */
  movedFrom?: Place;
}

interface Description<Args> {
  name: string;
  /** Of an MCP tool, the name by which hooks and rules know it, even where its own had to end in a hash. */
  plainName?: string;
  /** Other names that run it. They are never offered. */
  aliases?: readonly string[];
  description: string;
  /** Parses the arguments. They are mended to fit it first, and one that it does not know is refused. */
  parameters: z.ZodType<Args>;
  /** What the model is shown, if not `parameters`. */
  jsonSchema?: Record<string, unknown>;
  /**
   * For a tool that validates its own arguments: the schema to mend them by, in place of `parameters`. With `open`, it
   * takes parameters that the schema does not forbid.
   */
  checks?: { schema: Record<string, unknown>; open: boolean };
  /** Mends what the schema alone cannot tell. The arguments are not yet validated. */
  mend?(args: Call["args"]): Call["args"];
  kind: CallKind;
  /** Without a group, a tool is in every mode and needs no approval. */
  group?: ToolGroup;
  /** True unless stated. */
  usesFolder?: boolean;
  startsProcess?: boolean;
  /** A change that alters only the task's own state, so that it may run again after a crash. */
  repeatable?: boolean;
  /** Narrows where it is offered. A tool that is not offered still runs when it is called. */
  offered?(to: { mode: Mode; model: ModelChoice | undefined; editTool: EditTool }): boolean;
  needs?(args: Args): Needs;
  /** For a tool that is approved host by host, in place of its group's rule. It may throw a `ToolError`. */
  hostApproval?(args: Args, policy: Policy): Promise<HostApproval | undefined>;
}

/** A tool acts in one of three ways. Each may throw a `ToolError`. */
type Action<Args> =
  | { run(args: Args, context: RunContext): Outcome | Promise<Outcome> }
  /** Works out new contents and writes nothing. The host previews, journals and writes them, all or none. */
  | { changes(args: Args, context: ToolContext): Promise<FileChange[]> }
  /** Leaves the rest to the task: a question, a subtask or completion. */
  | { plan(args: Args, context: ToolContext): Plan | Promise<Plan> };

export type Tool<Args = unknown> = Description<Args> & Action<Args>;

/** Infers the type of the arguments from `parameters`. */
export const tool = <Args>(definition: Tool<Args>): Tool => definition;
