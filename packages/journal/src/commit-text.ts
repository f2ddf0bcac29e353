// The text of one commit: two lines of JSON. Most events are moves, which a fold passes over, so they have the second
// line to themselves. Format 1 had all events on one line.
import { type JournalEvent, parseStoredEvent } from "@troupe/protocol";

export function encodeCommit(events: readonly JournalEvent[]): string {
  // A fold needs the last event whatever it is, for its number and its time.
  const isPassedOver = (event: JournalEvent) => event.type === "actor.moved" && event !== events.at(-1);
  return `${JSON.stringify(events.filter((event) => !isPassedOver(event)))}\n${JSON.stringify(events.filter(isPassedOver))}`;
}

/** SQLite finds a place in bytes much faster than one in characters. */
const BYTES = "CAST(json AS BLOB)";

/** SQL for as much of a commit's text as a fold needs. */
export const FIRST_LINE = `coalesce(CAST(substr(${BYTES}, 1, nullif(instr(${BYTES}, x'0a'), 0) - 1) AS TEXT), json)`;

const decodeLine = (line: string): JournalEvent[] => JSON.parse(line).map(parseStoredEvent);

export function decodeCommit(text: string): JournalEvent[] {
  if (!text.includes("\n")) return decodeLine(text);
  return text
    .split("\n")
    .flatMap(decodeLine)
    .sort((a, b) => a.seq - b.seq);
}
