// What has become of the things in a transcript: which messages the model has read, and which turns were taken back.
import { conversationAt, type EventOf, type TaskState } from "@troupe/protocol";
import type { Entry } from "./transcript.ts";

export interface MessageFate {
  /** `blocked` is a hook's doing. */
  state: "queued" | "blocked" | "read";
  warnings?: string[];
}

/** By the sequence number of each message that still counts. */
export function fatesOfMessages(task: TaskState): Map<number, MessageFate> {
  const fates = new Map<number, MessageFate>();
  const queue: number[] = [];
  for (const event of conversationAt(task, Number.POSITIVE_INFINITY)) {
    if (event.type === "message.queued") queue.push(event.seq);
    if (event.type === "message.blocked")
      for (const seq of queue.splice(event.index, 1)) fates.set(seq, { state: "blocked" });
    if (event.type !== "turn.prepared") continue;
    for (const [index, seq] of queue.splice(0, event.messages).entries()) {
      fates.set(seq, { state: "read", warnings: index === event.messages - 1 ? event.warnings : undefined });
    }
  }
  for (const seq of queue) fates.set(seq, { state: "queued" });
  return fates;
}

/** Tells whether the event with a sequence number was set aside by a rewind. Undoing the rewind brings it back. */
export function takenBackIn({ past }: TaskState): (seq: number) => boolean {
  const rewinds: EventOf<"task.rewound">[] = [];
  for (const event of past.toReversed()) {
    if (event.type === "task.rewound" && event.seq <= (rewinds.at(-1)?.to ?? event.seq)) rewinds.push(event);
  }
  return (seq) => rewinds.some((rewind) => seq > rewind.to && seq < rewind.seq);
}

interface Stretch {
  /** The index of its first entry. */
  from: number;
  entries: Entry[];
  takenBack: boolean;
}

/** The entries from `first` on, split wherever those that were taken back begin or end. */
export function stretchesOf(
  entries: readonly Entry[],
  first: number,
  isTakenBack: (seq: number) => boolean,
): Stretch[] {
  const stretches: Stretch[] = [];
  for (const [offset, entry] of entries.slice(first).entries()) {
    const [last, takenBack] = [stretches.at(-1), isTakenBack(entry.seq)];
    if (last?.takenBack === takenBack) last.entries.push(entry);
    else stretches.push({ from: first + offset, entries: [entry], takenBack });
  }
  return stretches;
}

/** Whether it is a failed request of which the task's ending says the same. */
export const isRepeatedBy = (entry: Entry, next: Entry | undefined): boolean =>
  entry.type === "request.failed" &&
  next?.type === "task.ended" &&
  Boolean(next.error?.includes(entry.failure.message));

/** Whether the transcript says already what a run warns of. */
export const isOnRecord = (
  warning: string,
  entries: readonly Entry[],
  fates: ReadonlyMap<number, MessageFate>,
): boolean =>
  [...fates.values()].some(({ warnings }) => warnings?.includes(warning)) ||
  entries.some((entry) =>
    (entry.type === "task.ended" ? entry.error : entry.type === "merge.returned" ? entry.text : "")?.includes(warning),
  );
