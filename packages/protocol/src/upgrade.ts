// Reads the events of older formats as those of the present one. Nothing stored is rewritten, and a tree that an older
// release began goes on with new events, so each event is known by its own shape.
import * as z from "zod";
import { JournalEvent } from "./events.ts";
import type { Summary } from "./summary.ts";
import type { Tag } from "./tags.ts";

/** Format 1 had no tags. These are the states that would have had any, with their names now. */
const STATES_OF_FORMAT_1: Record<string, { state?: string; tags: Tag[] }> = {
  reviewing: { state: "deciding", tags: [] },
  merging: { state: "delivering", tags: ["delivering"] },
  ...tagged(["slot"], "requesting.queued", "executing.queued"),
  ...tagged(["model"], "requesting.admitting", "requesting.streaming"),
  ...tagged(["model"], "open.waiting", "open.reasoning", "open.text", "open.toolCall"),
  ...tagged(["retry"], "backingOff"),
  ...tagged(["paused"], "paused"),
  ...tagged(["condensing"], "condensing"),
  ...tagged(["message"], "waitingForMessage"),
  ...tagged(["stopping"], "stopping"),
  ...tagged(["calls", "tool"], "settling.runningTools"),
  ...tagged(["calls", "person"], "settling.waitingForPerson"),
  ...tagged(["calls", "children"], "settling.waitingForChildren"),
  ...tagged(["tool"], "executing.running"),
  ...tagged(["person"], "waitingForPerson"),
  ...tagged(["children"], "delegating.waitingForChild"),
  ...tagged(["done"], "ended", "suspended", "finished", "failed", "settled", "proposed"),
};

function tagged(tags: Tag[], ...states: string[]) {
  return Object.fromEntries(states.map((state) => [state, { tags }]));
}

/** Format 1 had no `partOf`. Its only roots in a copy were the rows of batches, with ids of this form. */
const ROW_OF_FORMAT_1 = /^([^.]+)-\d+-[a-z\d]{5}$/;

/** Whether a stored summary may lack what its events, once upgraded, would give it. */
export const mayBeOutdated = ({ id, partOf }: Summary): boolean => partOf === undefined && ROW_OF_FORMAT_1.test(id);

function upgrade(stored: unknown): unknown {
  const event = Object(stored);
  if (event.type === "actor.moved" && !event.tags) return { ...event, tags: [], ...STATES_OF_FORMAT_1[event.state] };
  if (event.type === "call.delegated" && event.key === undefined) return { ...event, key: event.callId };
  if (event.type === "task.created" && event.base && event.partOf === undefined) {
    const batchId = ROW_OF_FORMAT_1.exec(event.taskId)?.[1];
    return { ...event, partOf: batchId && `batch ${batchId}` };
  }
  return stored;
}

/** Compiling a type halves the time to read its events, which pays only where there are many. */
const COMPILE_AFTER = 20;

const schemas = new Map<unknown, { schema: z.ZodType<JournalEvent, JournalEvent>; uses: number }>(
  JournalEvent.options.map((schema) => [schema.shape.type.value, { schema, uses: 0 }]),
);

/** Reads an event as any release has stored it. Throws a `ZodError` if it is none. */
export function parseStoredEvent(stored: unknown): JournalEvent {
  const event = upgrade(stored);
  const known = schemas.get(Object(event).type);
  if (known && ++known.uses === COMPILE_AFTER) known.schema = z.compile(known.schema);
  // No schema of an event changes its value, so one that passes needs no copy.
  return known?.schema.validate(event, { jitless: true }) ? event : JournalEvent.parse(event);
}
