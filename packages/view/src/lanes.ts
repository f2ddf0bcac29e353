import type { EventOf, JournalEvent, Summary, Tag } from "@troupe/protocol";

export type Moved = EventOf<"actor.moved">;

/** What an actor's time goes on. `own` is Troupe's work between the others. */
export type Activity = "model" | "tool" | "queue" | "person" | "children" | "own";

/** The time that an actor spent in one state. `from` and `to` are on the working clock; `to` is absent while it lasts. */
export interface Interval {
  move: Moved;
  activity: Activity;
  from: number;
  to?: number;
  /** When it was cut off, in milliseconds since 1970, if no move ended it. */
  haltedAt?: number;
}

/** The most that a pause adds to the working clock, so that an approval after lunch does not flatten the rest. */
const LONGEST_PAUSE_MS = 2000;

const ACTIVITIES: Partial<Record<Tag, Activity>> = {
  model: "model",
  slot: "queue",
  retry: "queue",
  paused: "queue",
  message: "person",
  person: "person",
  review: "person",
  children: "children",
  tool: "tool",
  delivering: "tool",
  merging: "tool",
  setup: "tool",
  verify: "tool",
  shipping: "tool",
};

/** What a table says of the first of a move's tags that it knows. */
export const byTag = <Value>(table: Partial<Record<Tag, Value>>, move?: { tags: readonly Tag[] }): Value | undefined =>
  move?.tags.map((tag) => table[tag]).find((value) => value !== undefined);

/** Whether the move is of a task's own chart, and not of an actor below it. */
export const isOwnMove = ({ machine }: Moved): boolean => machine === "task" || machine === "workflow";

const actorOf = ({ taskId, machine, callId = "" }: Pick<Moved, "taskId" | "machine" | "callId">): string =>
  `${taskId} ${machine} ${callId}`;

/** When each actor of a tree did what, on a clock that all but stands still while only people are waited for. */
export class Lanes {
  /** The working clock at each sequence number. */
  readonly clock: number[] = [0];
  /** By task: the intervals of all its actors, in the order in which they began. */
  readonly intervals = new Map<string, Interval[]>();
  readonly #open = new Map<string, Interval>();
  /** The tasks that work, and the calls that run: a workflow itself only waits for its commands. */
  readonly #busy = new Set<string>();
  #lastAt: number | undefined;

  add(event: JournalEvent): void {
    const now = this.clockAt(event.type === "run.started" ? 0 : event.at);
    this.clock.push(now);
    const haltedAt = event.type === "run.started" ? this.#lastAt : event.at;
    this.#lastAt = event.at;
    if (event.type === "actor.moved") this.#move(event, now);
    if (event.type !== "run.started" && event.type !== "run.ended") return;
    for (const actor of this.#open.keys()) this.#close(actor, now, haltedAt);
    this.#busy.clear();
  }

  /** The working clock at a time after the last event. */
  clockAt(at: number): number {
    const passed = Math.max(0, at - (this.#lastAt ?? at));
    return (this.clock.at(-1) ?? 0) + (this.#busy.size > 0 ? passed : Math.min(passed, LONGEST_PAUSE_MS));
  }

  /** The last sequence number at or before a time on the working clock. */
  seqAt(time: number): number {
    return Math.max(countUpTo(this.clock, time, (value) => value) - 1, 1);
  }

  /** A task stays in one state throughout its delivery, but the time of a review goes on a person. */
  #followDelivery({ taskId, tags, seq, at }: Moved, now: number): void {
    const own =
      this.#open.get(actorOf({ taskId, machine: "task" })) ?? this.#open.get(actorOf({ taskId, machine: "workflow" }));
    const activity = tags.includes("review") ? "person" : "tool";
    if (own?.move.tags.includes("delivering") && own.activity !== activity)
      this.#move({ ...own.move, seq, at }, now, activity);
  }

  #move(move: Moved, now: number, activity = byTag(ACTIVITIES, move) ?? "own"): void {
    if (move.machine === "delivery") this.#followDelivery(move, now);
    const isFinal = move.tags.includes("done");
    const interval: Interval = { move, activity, from: now, to: isFinal ? now : undefined };
    this.#close(actorOf(move), now);
    if (!isFinal) this.#open.set(actorOf(move), interval);
    if (!this.intervals.get(move.taskId)?.push(interval)) this.intervals.set(move.taskId, [interval]);
    if (move.callId !== undefined) this.#busy[activity === "tool" ? "add" : "delete"](actorOf(move));
    if (!isOwnMove(move)) return;

    // A request that is aborted leaves its parser with no last move.
    if (activity !== "model") this.#close(actorOf({ ...move, machine: "stream-parser" }), now, move.at);
    if (isFinal || activity === "person" || activity === "children") this.#busy.delete(move.taskId);
    else this.#busy.add(move.taskId);
  }

  #close(actor: string, now: number, haltedAt?: number): void {
    const interval = this.#open.get(actor);
    if (interval) Object.assign(interval, { to: now, haltedAt });
    this.#open.delete(actor);
  }
}

/** How many items of a sorted list have a key of at most `limit`. */
export function countUpTo<Item>(items: readonly Item[], limit: number, keyOf: (item: Item) => number): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (keyOf(items[middle] as Item) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Puts a task's calls on as few rows as keep those that overlap apart. */
export function packCalls(intervals: readonly Interval[]): Interval[][] {
  const calls = new Map<string, Interval[]>();
  for (const interval of intervals) {
    const { callId } = interval.move;
    if (callId !== undefined && !calls.get(callId)?.push(interval)) calls.set(callId, [interval]);
  }
  const rows: Interval[][] = [];
  for (const call of calls.values()) {
    const free = rows.find((row) => (row.at(-1)?.to ?? Number.POSITIVE_INFINITY) <= (call[0]?.from ?? 0));
    if (free) free.push(...call);
    else rows.push(call);
  }
  return rows;
}

/** The tasks that decided how long the tree took: of the children that worked at once, the last to finish. */
export function criticalPath(task: Summary): string[] {
  const endOf = ({ status, updatedAt }: Summary) => (status === "running" ? Number.MAX_SAFE_INTEGER : updatedAt);
  const path = [task.id];
  let before = Number.POSITIVE_INFINITY;
  for (const child of task.children.toSorted((a, b) => endOf(b) - endOf(a))) {
    if (endOf(child) > before) continue;
    path.push(...criticalPath(child));
    before = child.createdAt;
  }
  return path;
}
