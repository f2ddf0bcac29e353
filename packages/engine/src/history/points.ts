import {
  type Checkpoint,
  foldTree,
  type JournalEvent,
  type TaskState,
  type TreeState,
  UsageError,
} from "@troupe/protocol";
import type { IdleTree } from "./idle-tree.ts";

/** What a task does next after a checkpoint, as opposed to finishing the calls of the same reply. */
const MOVES_ON: ReadonlySet<JournalEvent["type"]> = new Set([
  "message.queued",
  "turn.prepared",
  "call.started",
  "task.ended",
] as const);

/** Gives nothing for checkpoint 0, which is no change. */
export function checkpointOf({ id, checkpoints }: TaskState, number: number): Checkpoint | undefined {
  if (number <= checkpoints.length) return checkpoints[number - 1];
  const range = checkpoints.length === 0 ? "only checkpoint 0" : `checkpoints 0 to ${checkpoints.length}`;
  throw new UsageError(`There is no checkpoint ${number}: ${id} has ${range}.`);
}

/** The first event after which the task has something to work on. */
export const startOf = ({ past }: TaskState): number =>
  (past.find(({ type }) => type === "message.queued" || type === "turn.prepared") ?? past[0])?.seq ?? 0;

/** The event that a checkpoint stands for. It is late enough for the task to know how that change came out. */
export function seqOfCheckpoint({ events }: IdleTree, task: TaskState, number: number): number {
  const checkpoint = checkpointOf(task, number);
  if (!checkpoint) return startOf(task);
  if (checkpoint.kind === "restore") return withItsRewind(events, checkpoint.seq);
  const next = task.checkpoints[number]?.seq;
  const end = events
    .slice(checkpoint.seq)
    .find(({ seq, type, taskId }) => seq === next || (taskId === task.id && MOVES_ON.has(type)));
  return end ? end.seq - 1 : events.length;
}

const withItsRewind = (events: readonly JournalEvent[], seq: number): number =>
  events[seq]?.type === "task.rewound" ? seq + 1 : seq;

/** Moves past the checkpoint of a call that has its result, so that files and conversation agree. */
export function checkedSeq({ events }: IdleTree, task: TaskState, seq: number): number {
  const first = startOf(task);
  if (seq < first || seq > events.length) {
    throw new UsageError(
      `There is no event ${seq} in the life of ${task.id}, which spans ${first} to ${events.length}.`,
    );
  }
  const isStep = ({ type, taskId }: JournalEvent) =>
    taskId === task.id && ["call.started", "call.settled", "checkpoint.saved", "turn.prepared"].includes(type);
  const [last, next] = [events.slice(0, seq).findLast(isStep), events.slice(seq).find(isStep)];
  return last?.type === "call.settled" && next?.type === "checkpoint.saved" ? next.seq : seq;
}

export const stateAt = ({ state, events }: IdleTree, seq: number): TreeState =>
  foldTree(state.rootId, events.slice(0, seq));
