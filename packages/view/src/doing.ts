import {
  type Ask,
  awaitsPerson,
  type Call,
  type CallState,
  type EventOf,
  type TaskState,
  type TreeState,
} from "@troupe/protocol";
import { userCommandCall } from "./calls.ts";
import { type Activity, byTag, type Interval, isOwnMove, type Moved } from "./lanes.ts";
import type { Recording } from "./recording.ts";

const TASK_REASONS = {
  slot: "slot",
  model: "model",
  retry: "retry",
  paused: "paused",
  condensing: "condensing",
  message: "message",
  children: "children",
  delivering: "merging",
  stopping: "stopping",
} as const;
const DELIVERY_REASONS = {
  review: "review",
  slot: "mergeSlot",
  merging: "merging",
  setup: "setup",
  verify: "verify",
  shipping: "shipping",
} as const;

/** What a move of a task or of its delivery says that the task is doing. */
export const reasonOf = (move: Moved) =>
  move.machine === "delivery" ? byTag(DELIVERY_REASONS, move) : byTag(TASK_REASONS, move);

/** What a running task is doing, or why it is not. */
export interface Doing {
  reason: NonNullable<ReturnType<typeof reasonOf>> | "working" | "tool" | "toolSlot" | "approval" | "question";
  activity: Activity;
  /** When it entered the state, in milliseconds since 1970. */
  since: number;
  call?: Call;
  /** How many subtasks it waits for. */
  children?: number;
  /** Why its last request failed. */
  failure?: string;
}

/** `task` is as it stood at `seq`. */
export function doingOf(recording: Recording, task: TaskState, seq: number): Doing {
  const intervals = recording.intervalsAt(task.id, seq);
  const lastOf = (machine: string) => intervals.findLast(({ move }) => move.machine === machine);
  const own = intervals.findLast(({ move }) => isOwnMove(move));
  const interval = (own?.move.tags.includes("delivering") && lastOf("delivery")) || own;
  const doing = { activity: interval?.activity ?? "own", since: interval?.move.at ?? task.createdAt };
  const command = runningCommand(recording, task.id, seq);
  if (command) {
    const reason = command.hook ? "tool" : command.name === "setup" ? "setup" : "verify";
    return { reason, activity: "tool", since: command.at, call: userCommandCall(command) };
  }
  const open = task.reply?.calls.filter(({ outcome }) => !outcome) ?? [];
  if (own?.move.tags.includes("calls")) return { reason: "working", ...doing, ...ofCalls(open, intervals) };

  const reason = (interval && reasonOf(interval.move)) ?? "working";
  if (reason !== "retry") return { reason, ...doing };
  const failed = recording.eventsOf(task.id).filter((event) => event.type === "request.failed");
  return { reason, ...doing, failure: failed.findLast((event) => event.seq <= seq)?.failure.message };
}

/** `setup` also runs outside a delivery, when a copy is made. A command that an earlier run began is over. */
function runningCommand(recording: Recording, taskId: string, seq: number): EventOf<"command.started"> | undefined {
  const last = recording.eventsOf(taskId).findLast((event) => event.seq <= seq && event.type.startsWith("command."));
  if (last?.type !== "command.started") return undefined;
  return recording.events.slice(last.seq, seq).some(({ type }) => type === "run.started") ? undefined : last;
}

function ofCalls(open: readonly CallState[], intervals: readonly Interval[]): Partial<Doing> {
  const asking = open.find(awaitsPerson);
  if (asking) return { reason: asking.ask.reason, activity: "person", call: asking.call };
  const own = open.filter(({ childId }) => childId === undefined);
  const busyWith = (activity: Activity) =>
    own.find(({ call }) => intervals.findLast(({ move }) => move.callId === call.id)?.activity === activity)?.call;
  const running = busyWith("tool");
  if (running) return { reason: "tool", activity: "tool", call: running };
  const children = open.length - own.length;
  if (children > 0) return { reason: "children", children };
  const queued = busyWith("queue");
  return queued ? { reason: "toolSlot", activity: "queue", call: queued } : {};
}

/** A call that waits for a person. */
export interface Wait {
  taskId: string;
  call: Call;
  ask: Ask;
}

/** Those of older tasks come first. */
export const waitsOf = ({ tasks }: TreeState): Wait[] =>
  [...tasks.values()].flatMap(({ id, reply }) =>
    (reply?.calls ?? []).filter(awaitsPerson).map(({ call, ask }) => ({ taskId: id, call, ask })),
  );
