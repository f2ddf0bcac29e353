import type { ResumeOptions, Run } from "@troupe/engine";
import type { Command, CommandRun, Image, Summary, TroupeEvent } from "@troupe/protocol";

/** For the run that a session begins, if it has to begin one. A run that is under way keeps its own options. */
export type SessionOptions = Omit<ResumeOptions, "message" | "images" | "commands" | "signal">;

/** What has happened in a tree since the frame before. */
export interface Frame {
  /** Stored events in order with no gap, then the live events that have come since. */
  events: TroupeEvent[];
  /** Whether a live process runs the tree. Only a frame that reaches the journal's end has it. */
  held?: boolean;
  /** How the session's own run ended, unless `stop` ended it or another run followed at once. */
  ended?: Summary;
}

/** A conversation with one tree, through any number of runs, whichever process holds them. */
export interface Session {
  /** The root task's id. */
  readonly id: string;
  /** The run that this session began, while it lasts. */
  readonly run: Run | undefined;
  /** Starts the tree, sends the message to its run, or resumes it with the message. It is for the root by default. */
  say(
    message: { text: string; images?: Image[]; commands?: CommandRun[]; taskId?: string },
    options?: SessionOptions,
  ): Promise<void>;
  /** Stores a decision, and has the tree go on, in its batch if it is a row. If that fails, the decision stands and this says why. */
  decide(
    decision: Omit<Extract<Command, { type: "decide" }>, "type">,
    options?: SessionOptions,
  ): Promise<{ notResumed?: string }>;
  /** Continues the tree with nothing new to tell it. */
  resume(options?: SessionOptions): Promise<void>;
  /** The tree's events after a sequence number, until `signal` aborts or the runtime closes. */
  follow(from?: { after?: number; signal?: AbortSignal }): AsyncGenerator<Frame, void>;
  /** Interrupts this session's run, even one that is still starting. It leaves anyone else's alone. */
  interrupt(): void;
  /** Interrupts, and resolves when the run's processes are gone. */
  stop(): Promise<void>;
}

export interface Sessions {
  /** A session whose first message starts a new root task, with this id or a random one. */
  createSession(id?: string): Session;
  /** A session with the tree of an existing task. Opening it runs nothing. */
  openSession(taskId: string): Session;
}
