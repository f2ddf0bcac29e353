import type { TokenCounter } from "@troupe/context";
import type { Env, Project } from "@troupe/project";
import {
  type Clock,
  type DeliveryPlan,
  type EditorView,
  type Journal,
  type Lease,
  type LoadedWorkflow,
  type Mode,
  messageOf,
  type Program,
  type ToolHost,
  type TreeState,
  type Usage,
  UsageError,
  type WorkflowLoader,
} from "@troupe/protocol";
import type { Providers, RateGate } from "@troupe/providers";
import type { McpServers, Tool } from "@troupe/tools";
import type { Masker } from "@troupe/workspace";
import type { Folders } from "../folders/folders.ts";
import type { Activity } from "./activity.ts";
import type { Feed } from "./feed.ts";
import type { TreeLog } from "./log.ts";
import type { Models } from "./models.ts";
import type { RunConfig } from "./options.ts";
import type { ServerRegistry } from "./servers.ts";
import type { SingleFlight } from "./single-flight.ts";
import type { Slots } from "./slots.ts";
import type { Halt, Stops } from "./stops.ts";
import type { Traces } from "./tracing.ts";

/** What all runs of an engine share. */
export interface SharedServices {
  home: string;
  /** With provider keys. */
  env: Env;
  journal: Journal;
  traces?: Traces;
  tools: readonly Tool[];
  providersFor(project: Project): Providers;
  /** Gives the same run, with its workspace calls sent to the workers of a Redis. `ownTools` stay in this process. */
  attachWorkers?(
    run: RunContext,
    options: { url: string; ownTools(): readonly string[]; maxCommands: number | undefined },
  ): Promise<RunContext>;
  /** Loaded only when a workflow needs it. */
  workflowLoader(): Promise<WorkflowLoader>;
  clock: Clock;
  random(): number;
  rateGate: RateGate;
  commandSlots: Slots;
  servers: ServerRegistry;
  tokenCounter: TokenCounter;
  editor?(): EditorView | undefined;
  singleFlight: SingleFlight;
}

/** For a caller that runs trees as parts of a larger job, and so decides more than a run's options can. */
export interface RootSetup {
  /** In place of the engine's own. */
  services?: Partial<SharedServices>;
  /** Names that job. */
  partOf?: string;
  /** The root works in its own copy of a snapshot, and its work is held when it completes. */
  copy?: {
    base: string;
    /**
     * Newer files that the work is merged with first, in its own copy. A conflict goes back to the root, even if it
     * had completed.
     */
    onto?: string;
    workspace: string;
    /** The workspace's project, which on another machine is read from a checkout of it. */
    project: Project;
    /** The state folders that the tree has run in. Its model may still name paths there. */
    homes: readonly string[];
  };
  /** The root's work has to pass this. If it is new, a root that has completed is checked again. */
  check?: DeliveryPlan["check"];
  /** The root is this workflow, and takes no prompt. One that has run before begins a new pass. */
  workflow?: LoadedWorkflow & { args: unknown };
  /** Asked before each request. A reason pauses the run. */
  beforeRequest?(usage: Usage): Promise<Halt | undefined>;
}

/** All that one run of a tree works with. */
export interface RunContext
  extends Omit<SharedServices, "env" | "journal" | "traces" | "tools" | "providersFor" | "attachWorkers">,
    Pick<RootSetup, "beforeRequest"> {
  state: TreeState;
  log: TreeLog;
  feed: Feed;
  stops: Stops;
  activity: Activity;
  config: RunConfig;
  project: Project;
  /** What commands inherit. */
  env: Env;
  providers: Providers;
  models: Models;
  requestSlots: Slots;
  host: ToolHost & { scratchDir(taskId: string): string };
  /** Absent if the project has no MCP servers. */
  mcp?: McpServers;
  /** The host has folders of its own, on workers, and runs the project's `setup` there by itself. */
  hostSetsUp?: boolean;
  folders: Folders;
  /** As in `RootSetup`. */
  onto?: string;
  /** The root's program, if its caller brought one. Any other is made from its stored text. */
  program?: Program;
  /** The tree is held only to condense a task at a person's wish, which keeps no turn but the last. */
  compaction?: { focus?: string };
  lease: Lease;
  masker: Masker;
  /** Ends what was started for the whole tree, such as MCP servers. */
  close(): Promise<void>;
}

/** Something broke that no model can mend. The tree stops, and can be resumed once a person has. */
export const crash = ({ stops }: Pick<RunContext, "stops">, error: unknown): void =>
  stops.halt({ status: "failed", error: messageOf(error) });

export function modeOf({ modes }: Project, slug: string): Mode {
  const mode =
    modes.find((candidate) => candidate.slug === slug) ??
    modes.find((candidate) => candidate.slug.toLowerCase() === slug.toLowerCase());
  if (mode) return mode;
  throw new UsageError(
    `Unknown mode ${JSON.stringify(slug)}. Choose from: ${modes.map(({ slug }) => slug).join(", ")}.`,
  );
}
