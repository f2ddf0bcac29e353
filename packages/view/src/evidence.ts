import { failureOf, type JournalEvent } from "@troupe/protocol";
import { subjectOf, verbOf } from "./calls.ts";
import type { Recording } from "./recording.ts";

/** What an event adds to the reason for a transition. */
function textOf(event: JournalEvent): string | undefined {
  switch (event.type) {
    case "request.failed":
      return event.failure.message;
    case "reply.received":
      return event.blocks
        .flatMap((block) => (block.type === "call" ? `${verbOf(block.name)} ${subjectOf(block)}`.trim() : []))
        .join("\n");
    case "call.asked":
      return event.ask.reason === "approval" ? event.ask.why : event.ask.question;
    case "call.decided":
    case "review.decided":
      return event.decision.type === "deny" ? event.decision.reason : undefined;
    case "call.settled":
      return event.outcome.status === "ok" ? undefined : event.outcome.text;
    case "command.ended":
      return failureOf(event) && `${event.name} ${failureOf(event)}`;
    case "merge.returned":
    case "message.queued":
      return event.text;
    case "move.planned":
      return event.move.kind === "catch_up" ? event.move.conflict : undefined;
    case "task.ended":
      return event.error;
    default:
      return undefined;
  }
}

/**
 * What the journal says of why an actor made the move with this sequence number, such as a provider's error: the last
 * event with something to tell since the actor last stood still.
 */
export function evidenceAt(recording: Recording, seq: number): string | undefined {
  const move = recording.events[seq - 1];
  if (move?.type !== "actor.moved") return undefined;
  const { taskId, machine, callId } = move;
  // How a stream ended is recorded once the parser has told its task.
  const next = recording.events[seq];
  if (machine === "stream-parser") return next?.taskId === taskId && "tokens" in next ? textOf(next) : undefined;

  const moves = recording
    .intervalsAt(taskId, seq)
    .flatMap(({ move: other }) => (other.machine === machine && other.callId === callId ? other.seq : []));
  // The moves that one event causes are recorded with nothing in between.
  let first = moves.length - 1;
  while (moves[first - 1] === (moves[first] ?? 0) - 1) first--;
  const since = moves[first - 1] ?? seq;
  const isOwn = (event: JournalEvent) => callId === undefined || ("callId" in event && event.callId === callId);
  const causes = recording.eventsOf(taskId).filter((event) => event.seq > since && event.seq < seq && isOwn(event));
  return causes.map(textOf).findLast(Boolean);
}
