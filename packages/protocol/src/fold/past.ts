import type { JournalEvent } from "../events.ts";
import type { TaskState } from "./state.ts";

/** The events that make a task's conversation what it is. They need no other event to be folded but its creation. */
export const CONVERSATION_EVENTS: ReadonlySet<JournalEvent["type"]> = new Set([
  "task.switched",
  "task.ended",
  "task.reopened",
  "task.rewound",
  "message.queued",
  "message.blocked",
  "turn.prepared",
  "reply.received",
  "reasoning.dropped",
  "images.dropped",
  "history.condensed",
  "call.settled",
] as const);

/** The events that had made the task's conversation at `seq`, without those that a rewind had set aside by then. */
export function conversationAt({ past }: TaskState, seq: number): JournalEvent[] {
  const kept: JournalEvent[] = [];
  let limit = seq;
  for (const event of [...past].reverse()) {
    if (event.seq > limit) continue;
    if (event.type === "task.rewound") limit = event.to;
    else kept.push(event);
  }
  return kept.reverse();
}

/** What was spent, which files changed, which children there are and which model it has do not go back. */
export function takeConversation(task: TaskState, then: TaskState): void {
  const { mode, todos, ending, messages, opening, followUps, summary, queued, reply, earlierCalls, measured, seen } =
    then;
  if (mode !== task.mode) task.prefix = undefined;
  Object.assign(task, { mode, todos, ending, messages, opening, followUps, summary, queued, reply });
  Object.assign(task, { earlierCalls, measured, seen, hookResults: new Map(), refusedStops: 0 });
}
