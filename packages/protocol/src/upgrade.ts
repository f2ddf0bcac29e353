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

type EventSchema = z.ZodType<JournalEvent, JournalEvent>;

const compiled = new Map<unknown, EventSchema>();

/** Compiling halves the time to read events. Each type is compiled when it is first met, as a tree has few of them. */
function schemaFor(type: unknown): EventSchema {
  const known = compiled.get(type);
  if (known) return known;
  const schema = JournalEvent.options.find(({ shape }) => shape.type.value === type);
  if (!schema) return JournalEvent;
  compiled.set(type, z.compile(schema));
  return schemaFor(type);
}

/** Reads an event as any release has stored it. Throws a `ZodError` if it is none. */
export function parseStoredEvent(stored: unknown): JournalEvent {
  const [schema, event] = [schemaFor(Object(stored).type), upgrade(stored)];
  // No schema of an event changes its value, so one that passes needs no copy.
  return schema.validate(event) ? event : schema.parse(event);
}
