import {
  type CommandRun,
  type Decision,
  type Image,
  KeyedLock,
  type Summary,
  summarise,
  type TaskState,
  type TroupeEvent,
  UsageError,
} from "@troupe/protocol";
import type { ResumeOptions, RunOptions, Runtime, Session } from "@troupe/runtime";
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
  /** Another process runs the tree. */
  runsElsewhere = false;
  /** The person's own commands, which go with their next message. */
  readonly commands: CommandRun[] = [];

  /** `id` is for the first task that it starts. */
  constructor(runtime: Runtime, { id, ...options }: RunOptions & { id?: string }, listener: Listener) {
    this.runtime = runtime;
    this.options = { ...options, interactive: true, keepServers: true };
    this.#session = runtime.createSession(id);
    this.#listener = listener;
  }

  get root(): TaskState | undefined {
    return this.recording?.head.tasks.get(this.recording.rootId);
  }

  get running(): boolean {
    return this.#session.run !== undefined || this.runsElsewhere;
  }

  /** Running, and not merely waiting for the person's next message. */
  get busy(): boolean {
    const { recording, root } = this;
    if (!this.running || !recording || !root) return this.running || this.starting;
    return doingOf(recording, root, recording.head.seq).reason !== "message";
  }

  /** A command or another change is under way, which a stop would cut off. */
  get isChanging(): boolean {
    const calls = [...(this.recording?.head.tasks.values() ?? [])].flatMap(({ reply }) => reply?.calls ?? []);
    return this.running && calls.some(({ intent, childId, outcome }) => intent && !childId && !outcome);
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
      const commands = [...this.commands];
      await this.#session.say({ text, taskId, images, ...(commands.length > 0 && { commands }) }, options);
      this.commands.splice(0, commands.length);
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

  /** Whichever process runs the tree. */
  async interrupt(): Promise<void> {
    this.#session.interrupt();
    if (this.runsElsewhere) await this.runtime.send({ type: "cancel", taskId: this.#session.id });
  }

  /** Stops this process's run and leaves the tree. Gives the options with which another process would go on alone. */
  async close(): Promise<ResumeOptions> {
    this.#session.interrupt();
    await this.open(undefined);
    const { workspace, mode, interactive, keepServers, ...options } = withModel(this.options, this.next.model);
    return { ...options, mode: this.next.mode };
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
      // Asked first: a run that ends between the two questions must not look killed.
      this.runsElsewhere = taskId !== undefined && (await runtime.isRunning(session.id));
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
      for await (const { events, held, ended } of frames) {
        this.#take(recording, events);
        if (held === undefined) continue;
        const endedElsewhere = this.runsElsewhere && !held;
        // A run of this process that has only just ended is still held for one frame, so only a start counts.
        const started = events.some(({ type }) => type === "run.started");
        this.runsElsewhere = held && !this.#session.run && (this.runsElsewhere || (started && recording.head.inRun));
        const summary = ended ?? (endedElsewhere ? summarise(recording.head, recording.rootId, { held }) : undefined);
        if (summary) this.#listener.ended(summary);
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
