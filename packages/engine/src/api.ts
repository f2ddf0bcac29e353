import type {
  ApprovalGroup,
  Budget,
  Command,
  CommandRun,
  EditorView,
  Image,
  JournalEvent,
  ModelChoice,
  PastEvent,
  Provider,
  Shipped,
  ShipTarget,
  Summary,
  TroupeEvent,
} from "@troupe/protocol";
import type { Tool } from "@troupe/tools";
import type { Server } from "@troupe/workspace";
import type { Observable } from "rxjs";
import type { ResultSchema } from "./delivery/schema.ts";
import type { History } from "./history/api.ts";
import type { GivenMcpServer } from "./run/given-servers.ts";

/** How a tree runs. What is left out comes from the environment, then the project's settings, then the user's. */
export interface RunOptions extends Partial<ModelChoice>, Budget {
  /** The folder to work in; the current one by default. A resumed task keeps the one it had. */
  workspace?: string;
  mode?: string;
  /** A provider profile from the settings. */
  profile?: string;
  /** Models or profiles that take over, in order and for this run, from a model that has used up its retries. */
  fallbackModels?: string[];
  /** Approve every group. Deny rules, protected paths and paths outside the workspace still hold. */
  yes?: boolean;
  allow?: ApprovalGroup[];
  allowCommands?: string[];
  denyCommands?: string[];
  /**
   * What happens when a call needs a person. `block`, the default, ends the run once nothing else can go on;
   * `decline` tells the model that nobody is there; `wait` waits for a `decide` command.
   */
  onAsk?: "block" | "decline" | "wait";
  /** A reply with no call hands the root task's turn to the person, who answers with a `message` command. */
  interactive?: boolean;
  /** What commands leave running in the user's own folder outlives the task, as one of the runtime's `servers`. */
  keepServers?: boolean;
  /** The machine is the task's: `yes` covers paths outside the workspace, and servers outlive even this process. */
  throwaway?: boolean;
  /** Let the project's own files start programs and grant approvals, for this run. */
  trust?: boolean;
  /** Confine commands to the workspace, without network. */
  sandbox?: boolean;
  /** The hosts that the sandbox does reach, such as `registry.npmjs.org` or `*.github.com`. */
  allowHosts?: string[];
  /** Each child works in a copy, and a person reviews its work before it is merged. It stays with the task. */
  review?: boolean;
  maxParallel?: number;
  maxCommands?: number;
  maxDepth?: number;
  maxRetries?: number;
  streamTimeoutSeconds?: number;
}

export interface EngineOptions {
  /** Where keys, settings and `PATH` come from; `process.env` by default. */
  env?: Record<string, string | undefined>;
  /** The folder for all state, in place of `TROUPE_HOME`. */
  home?: string;
  /** Tools of your own, made with `defineTool`. */
  tools?: readonly Tool[];
  /** Providers of your own, by the name that the `provider` option takes. */
  providers?: Record<string, Provider>;
  /** What the person's editor shows now, for the environment details and `@problems`. */
  editor?(): EditorView | undefined;
}

export interface Interruptible {
  /** Interrupts the run, even while it is still starting. */
  signal?: AbortSignal;
}

export interface RedisOption {
  /** The URL of a Redis whose workers run the workspace's tool calls; `TROUPE_REDIS_URL` by default. */
  redis?: string;
}

export interface McpOptions {
  /** MCP servers for this run, beside those of the settings. */
  mcpServers?: GivenMcpServer[];
}

/** What the root's completion has to pass. Both stay with the task until a resume names others. */
export interface ResultOptions<Output = unknown> {
  /** A JSON Schema or a zod type. The value that fits it is the summary's `output`, as the model gave it. */
  schema?: ResultSchema<Output>;
  /** A command. Its failure goes back to the task, and the third fails it. */
  verify?: string;
}

/** With a `branch`, the task works in a copy of `HEAD`, and its work is shipped whenever it completes. */
export interface StartOptions<Output = unknown>
  extends RunOptions,
    ResultOptions<Output>,
    Interruptible,
    RedisOption,
    McpOptions,
    Partial<ShipTarget> {
  prompt: string;
  images?: Image[];
  /** What `shell` gave, for the model to read before the prompt. */
  commands?: CommandRun[];
  id?: string;
}

export interface WorkflowStart<Output = unknown> extends Omit<StartOptions<Output>, "prompt" | "images"> {
  /** Any JSON value. */
  args?: unknown;
}

export interface ResumeOptions<Output = unknown>
  extends RunOptions,
    ResultOptions<Output>,
    Interruptible,
    RedisOption,
    McpOptions,
    Partial<ShipTarget> {
  /** Answers the task's open question if it has one, and otherwise joins its next turn. */
  message?: string;
  images?: Image[];
  /** What `shell` gave, for the model to read before the message. */
  commands?: CommandRun[];
}

export interface ForkOptions extends Omit<ResumeOptions, keyof ShipTarget | "commands"> {
  /** A checkpoint's number. */
  at?: number;
  /** In place of `at`: the moment just after this event of the journal. */
  seq?: number;
  /** The new task's id. */
  id?: string;
  /** Joins the next turn, in place of any message that was waiting for it: at checkpoint 0, the prompt. */
  message?: string;
  /** As for `restore`. Without it such files stay as they are, and the run warns of them. */
  force?: boolean;
}

export interface ShellOptions {
  /** The folder to run in; the current one by default. */
  workspace?: string;
  /** Stops the command. It has no other time limit. */
  signal?: AbortSignal;
  onOutput?(text: string): void;
}

export interface ShipOptions extends ShipTarget {
  /** Stops a push, or a call of `gh`. */
  signal?: AbortSignal;
}

export interface ShipResult extends Shipped {
  /** Files that the task changed and that are in no commit, because git ignores them. */
  ignored: string[];
}

/** A tree that this process is running. */
export interface Run<Output = unknown> {
  /** The root task's id. */
  readonly id: string;
  /** Complete if subscribed to as soon as the run is returned. It ends when the run does. */
  readonly events$: Observable<TroupeEvent>;
  /** Never rejects: a failure is a status. */
  readonly result: Promise<Summary<Output>>;
  /** Stops the tree so that it can be resumed. `result` settles when its processes are gone. */
  interrupt(): void;
}

/** The servers of one runtime. They end when it closes, or its process dies. */
export interface Servers {
  /** Those that still run, oldest first. */
  list(): Server[];
  /** Resolves when its processes are gone. Does nothing if they are gone already. */
  stop(id: string): Promise<void>;
  /** Each server that ends other than by `stop`. */
  readonly ended$: Observable<Server>;
}

/** Methods reject with a `UsageError` when the caller's input or the settings are wrong; then nothing has run. */
export interface Tasks extends History {
  start<Output = unknown>(options: StartOptions<Output>): Promise<Run<Output>>;
  /** Continues the tree of any task. A completed one with no new message ends at once, with its old result. */
  resume<Output = unknown>(taskId: string, options?: ResumeOptions<Output>): Promise<Run<Output>>;
  /** Starts a new root task from an earlier point of any task, in the same folder. The original stays as it is. */
  fork(taskId: string, options: ForkOptions): Promise<Run>;
  /** Puts what `diff` shows on a branch, or what is new of it. Rejects with a `ShipConflictError` if that does not fit. */
  ship(taskId: string, options: ShipOptions): Promise<ShipResult>;
  /** Reaches the task whichever process runs it, now or after its next resume. */
  send(command: Command): Promise<void>;
  /** Runs a command of the user's own, under no rule or sandbox. What it leaves running becomes one of `servers`. */
  shell(command: string, options?: ShellOptions): Promise<CommandRun>;
  /** Root tasks, newest first. */
  list(): Promise<Summary[]>;
  show(taskId: string): Promise<Summary>;
  /** The journal of the task's whole tree, or only what follows a sequence number. */
  history(taskId: string, afterSeq?: number): Promise<JournalEvent[]>;
  /** Whether a live process, this one or another, runs the task's tree. */
  isRunning(taskId: string): Promise<boolean>;
  /** Stores a tree that ran elsewhere under a new id, whole or not at all. It can then be shown and resumed. */
  importTree(rootId: string, events: readonly PastEvent[]): Promise<Summary>;
  /** The events of every tree that this runtime runs. */
  readonly events$: Observable<TroupeEvent>;
  /** What runs with `keepServers` have left running. */
  readonly servers: Servers;
  /** Interrupts what is running, stops the servers, and closes the journal. */
  close(): Promise<void>;
}
