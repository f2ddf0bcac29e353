import { applyEvent, foldTree, type JournalEvent, type TreeState, type TroupeEvent } from "@troupe/protocol";
import { countUpTo, type Interval, Lanes } from "./lanes.ts";
import { addToTranscript, foldTranscript, forgetDeltas, type Transcript } from "./transcript.ts";

/** A tree's events so far, which can be asked how things stood at any sequence number. */
export class Recording {
  readonly rootId: string;
  readonly events: JournalEvent[] = [];
  readonly lanes = new Lanes();
  /** The tree after the last event. */
  readonly head: TreeState;
  readonly #tasks = new Map<string, { events: JournalEvent[]; transcript: Transcript }>();
  #past: TreeState;

  constructor(rootId: string, events: Iterable<TroupeEvent> = []) {
    this.rootId = rootId;
    this.head = foldTree(rootId, []);
    this.#past = foldTree(rootId, []);
    for (const event of events) this.add(event);
  }

  /** Ignores a stored event that it has already, and throws rather than leave a gap. */
  add(event: TroupeEvent): void {
    const task = this.#taskOf(event.taskId);
    if ("seq" in event) {
      if (event.seq <= this.head.seq) return;
      if (event.seq > this.head.seq + 1) throw new Error(`Event ${this.head.seq + 1} of ${this.rootId} is missing.`);
      applyEvent(this.head, event);
      this.events.push(event);
      this.lanes.add(event);
      if (event.type !== "actor.moved") task.events.push(event);
      if (event.type === "run.started" || event.type === "run.ended") this.forgetDeltas();
    }
    addToTranscript(task.transcript, event);
  }

  forgetDeltas(): void {
    for (const { transcript } of this.#tasks.values()) forgetDeltas(transcript);
  }

  /** The result is good until the next call: going forward continues the same fold. */
  treeAt(seq: number): TreeState {
    if (seq >= this.head.seq) return this.head;
    if (seq < this.#past.seq) this.#past = foldTree(this.rootId, []);
    for (const event of this.events.slice(this.#past.seq, seq)) applyEvent(this.#past, event);
    return this.#past;
  }

  transcriptAt(taskId: string, seq: number): Transcript {
    const { events, transcript } = this.#taskOf(taskId);
    if (seq >= this.head.seq) return transcript;
    return foldTranscript(events.filter((event) => event.seq <= seq));
  }

  /** A task's own events, without the moves of its actors. */
  eventsOf(taskId: string): readonly JournalEvent[] {
    return this.#taskOf(taskId).events;
  }

  /** The intervals of a task's actors that had begun by then. */
  intervalsAt(taskId: string, seq: number): Interval[] {
    const intervals = this.lanes.intervals.get(taskId) ?? [];
    const begun = countUpTo(intervals, seq, ({ move }) => move.seq);
    return intervals.slice(0, begun);
  }

  #taskOf(taskId: string) {
    const task = this.#tasks.get(taskId) ?? { events: [], transcript: foldTranscript([]) };
    this.#tasks.set(taskId, task);
    return task;
  }
}
