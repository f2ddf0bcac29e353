import {
  type Decision,
  type Image,
  KeyedLock,
  type Summary,
  type TaskState,
  type TroupeEvent,
  UsageError,
} from "@troupe/protocol";
import type { RunOptions, Runtime, Session } from "@troupe/runtime";
import { doingOf, Recording } from "@troupe/view";
import { type ModelFlags, withModel } from "../models.ts";

export interface Listener {
  event(event: TroupeEvent): void;
  /** A run is over, other than to be continued at once. */
  ended(summary: Summary): void;
  failed(error: unknown): void;
}

/** The tree that the person is working with: its session, its events so far, and the options for its next run. */
export class Conversation {
  runtime: Runtime;
  recording: Recording | undefined;
  options: RunOptions;
  /** What was chosen for the next run. */
  next: { mode?: string; model?: ModelFlags } = {};
  readonly #listener: Listener;
  /** Keeps a message from reaching a tree that is being restored, or left for another. */
  readonly #lock = new KeyedLock();
  #session: Session;
  #following = new AbortController();
  /** A command is on its way, and may begin a run. */
  starting = false;

  /** `id` is for the first task that it starts. */
  constructor(runtime: Runtime, { id, ...options }: RunOptions & { id?: string }, listener: Listener) {
    this.runtime = runtime;
    this.options = { ...options, interactive: true };
    this.#session = runtime.createSession(id);
    this.#listener = listener;
  }

  get root(): TaskState | undefined {
    return this.recording?.head.tasks.get(this.recording.rootId);
  }

  get running(): boolean {
    return this.#session.run !== undefined;
  }

  /** Running, and not merely waiting for the person's next message. */
  get busy(): boolean {
    const { recording, root } = this;
    if (!this.running || !recording || !root) return this.running || this.starting;
    return doingOf(recording, root, recording.head.seq).reason !== "message";
  }

  /** Not running, though it has work left that needs no message. */
  get stopped(): boolean {
    const { root } = this;
    if (!root || this.running) return false;
    const hasAnswered = root.ending ? root.ending.status === "completed" : root.reply?.calls.length === 0;
    return !hasAnswered || root.queued.length > 0;
  }

  say(text: string, taskId?: string, images?: Image[]): Promise<void> {
    return this.#send(async (options) => {
      // Only a new run can take another mode or model.
      if (this.running && !this.busy && Object.keys(this.next).length > 0) await this.#session.stop();
      await this.#session.say({ text, taskId, images }, options);
    });
  }

  goOn(): Promise<void> {
    return this.#send((options) => this.#session.resume(options));
  }

  decide(taskId: string, callId: string, decision: Decision): Promise<void> {
    return this.#send(async (options) => {
      const { notResumed } = await this.#session.decide({ taskId, callId, decision }, options);
      if (notResumed) this.#listener.failed(new UsageError(notResumed));
    });
  }

  interrupt(): void {
    this.#session.interrupt();
  }

  /** Stops the tree, does something to it or replaces the runtime, and reads what that added to the journal. */
  atRest<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#lock.run(async () => {
      await this.#session.stop();
      this.#following.abort();
      try {
        return await work();
      } finally {
        const { runtime, recording } = this;
        const { id } = this.#session;
        this.#session = recording ? runtime.openSession(id) : runtime.createSession(id);
        if (recording) this.#take(recording, await runtime.history(id, recording.head.seq));
        this.#follow();
      }
    });
  }

  /** Turns to another tree without running it, or to none. */
  open(taskId: string | undefined): Promise<void> {
    return this.#lock.run(async () => {
      const { runtime } = this;
      const session = taskId ? runtime.openSession((await runtime.show(taskId)).id) : runtime.createSession();
      await this.#session.stop();
      this.recording = taskId ? new Recording(session.id, await runtime.history(session.id)) : undefined;
      this.#session = session;
      this.#follow();
    });
  }

  #send(command: (options: RunOptions) => Promise<void>): Promise<void> {
    return this.#lock.run(async () => {
      const { run, id } = this.#session;
      const options = withModel(this.options, this.next.model);
      // A task that has run keeps its folder and its mode.
      const { workspace, mode } = this.recording ? ({} as RunOptions) : options;
      this.starting = true;
      await command({ ...options, workspace, mode: this.next.mode ?? mode }).finally(() => {
        this.starting = false;
      });
      if (this.#session.run && this.#session.run !== run) [this.options, this.next] = [options, {}];
      if (this.recording) return;
      this.recording = new Recording(id);
      this.#follow();
    });
  }

  #follow(): void {
    const { recording } = this;
    this.#following.abort();
    this.#following = new AbortController();
    if (!recording) return;
    const frames = this.#session.follow({ after: recording.head.seq, signal: this.#following.signal });
    const read = async () => {
      for await (const { events, ended } of frames) {
        this.#take(recording, events);
        if (ended) this.#listener.ended(ended);
      }
    };
    read().catch((error) => this.#listener.failed(error));
  }

  #take(recording: Recording, events: readonly TroupeEvent[]): void {
    for (const event of events) {
      recording.add(event);
      this.#listener.event(event);
    }
  }
}
