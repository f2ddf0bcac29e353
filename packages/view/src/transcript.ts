import {
  type Ask,
  type Call,
  callFor,
  type Decision,
  type EventOf,
  type JournalEvent,
  type LiveEvent,
  lastChars,
  type Outcome,
  type TroupeEvent,
} from "@troupe/protocol";
import { typedCommand, userCommandCall, userCommandOutcome } from "./calls.ts";
import { addToOutline, type Outline } from "./workflow.ts";

export interface CallEntry {
  type: "call";
  seq: number;
  call: Call;
  /** What a workflow calls this step. */
  label?: string;
  ask?: Ask;
  decision?: Decision;
  started?: boolean;
  childId?: string;
  /** The end of what a running command has printed. */
  output?: string;
  outcome?: Outcome;
  /** The task's work was put up for review, or sent back, while it was open. */
  judged?: boolean;
}

const SHOWN_AS_THEY_ARE = [
  "message.queued",
  "task.switched",
  "task.ended",
  "task.forked",
  "task.rewound",
  "request.failed",
  "history.condensed",
  "merge.returned",
  "review.asked",
  "review.decided",
  "workflow.noted",
] as const;

/** One thing to show. `seq` is the event that brought it. */
export type Entry =
  | { type: "text" | "reasoning"; seq: number; text: string }
  | CallEntry
  | EventOf<"workflow.started" | "step.reused">
  | EventOf<(typeof SHOWN_AS_THEY_ARE)[number]>;

/** A block of the reply that is still arriving. The text of a call is its arguments, as unfinished JSON. */
export type Draft = Exclude<LiveEvent, { type: "warning" | "output.delta" }>;

/** What one task said and did. Entries and drafts are replaced, never changed, so a view can compare by identity. */
export interface Transcript {
  entries: Entry[];
  drafts: Draft[];
  /** Where in `entries` each call is that has no result yet. */
  open: Map<string, number>;
  /** The id of the call that stands for the user's command, while one runs. */
  commandId?: string;
  /** The task's mode and model. */
  setting?: Pick<EventOf<"task.switched">, "mode" | "model">;
  /** Only a workflow has this. */
  outline?: Outline;
}

export const MAX_LIVE_OUTPUT_CHARS = 20_000;

/** The transcript after these events of one task, live or from the journal. */
export function foldTranscript(events: Iterable<TroupeEvent>): Transcript {
  const transcript: Transcript = { entries: [], drafts: [], open: new Map() };
  for (const event of events) addToTranscript(transcript, event);
  return transcript;
}

/** Whether the deltas of the task's reply so far are of no more use after this event. */
export const endsDrafts = ({ type }: JournalEvent): boolean =>
  type === "request.sent" || type === "reply.received" || type === "request.failed" || type === "task.ended";

/** Whether a delta belongs to the same block as the one before it. */
export const continues = (last: Draft | undefined, delta: Draft): last is Draft =>
  last?.type === delta.type && (!("index" in last && "index" in delta) || last.index === delta.index);

const isShown = (event: TroupeEvent): event is Extract<Entry, JournalEvent> =>
  SHOWN_AS_THEY_ARE.some((type) => type === event.type);

/** Whether the event only tells the model the reason that a reviewer has just given. */
export function repeatsReason({ entries }: Transcript, { type }: TroupeEvent): boolean {
  const last = entries.at(-1);
  return type === "merge.returned" && last?.type === "review.decided" && last.decision.type === "deny";
}

/** Whether the event only names again the mode and model that the task has, as when a child is continued. */
export function switchesNothing({ setting }: Transcript, event: TroupeEvent): boolean {
  if (event.type !== "task.switched") return false;
  const { mode = setting?.mode, model = setting?.model } = event;
  return (
    mode === setting?.mode && model?.model === setting?.model?.model && model?.provider === setting?.model?.provider
  );
}

/** A completion that the task's ending, a review or the reason for sending it back shows already. */
export const isShownElsewhere = ({ call, outcome, judged = false }: CallEntry): boolean =>
  call.name === "attempt_completion" && (judged || outcome?.status === "ok");

/** One step of the fold, in place. */
export function addToTranscript(transcript: Transcript, event: TroupeEvent): void {
  if (event.type === "actor.moved") return;
  if ("seq" in event && endsDrafts(event)) transcript.drafts = [];
  if (endsUserCommand(event)) endUserCommand(transcript, event);
  if (event.type === "message.queued") addTypedCommands(transcript, event);
  const addsNothing = repeatsReason(transcript, event) || switchesNothing(transcript, event);
  if (isShown(event) && !addsNothing) transcript.entries.push(event);
  if (event.type === "step.started") addStep(transcript, event);
  // The first start needs no mention.
  if (event.type === "workflow.started" && transcript.outline) transcript.entries.push(event);
  transcript.outline = addToOutline(transcript.outline, event);
  switch (event.type) {
    case "step.reused": {
      const label = transcript.outline?.steps.get(event.callId)?.label;
      if (label !== undefined) transcript.entries.push({ ...event, label });
      break;
    }
    case "task.created":
    case "task.switched": {
      const { mode = transcript.setting?.mode, model = transcript.setting?.model } = event;
      transcript.setting = { mode, model };
      break;
    }
    case "text.delta":
    case "reasoning.delta":
    case "arguments.delta":
      addDraft(transcript, event);
      break;
    case "reply.received":
      addReply(transcript, event);
      break;
    case "command.started": {
      const call = userCommandCall(event);
      transcript.commandId = call.id;
      transcript.open.set(call.id, transcript.entries.push({ type: "call", seq: event.seq, call, started: true }) - 1);
      break;
    }
    case "review.asked":
    case "merge.returned":
      for (const callId of transcript.open.keys()) updateCall(transcript, callId, () => ({ judged: true }));
      break;
    case "call.hooked":
      updateCall(transcript, event.callId, ({ call }) => ({ call: { ...call, args: event.args ?? call.args } }));
      break;
    case "call.asked":
      updateCall(transcript, event.callId, () => ({ ask: event.ask, decision: undefined, started: false }));
      break;
    case "call.decided":
      updateCall(transcript, event.callId, () => ({ decision: event.decision }));
      break;
    case "call.started":
      updateCall(transcript, event.callId, () => ({ started: true }));
      break;
    case "call.delegated":
      if (event.callId) updateCall(transcript, event.callId, () => ({ childId: event.childId }));
      break;
    case "output.delta":
      updateCall(transcript, event.callId, ({ output = "" }) => ({
        output: lastChars(output + event.text, MAX_LIVE_OUTPUT_CHARS),
      }));
      break;
    case "call.settled":
      updateCall(transcript, event.callId, () => ({ outcome: event.outcome, output: undefined }));
      transcript.open.delete(event.callId);
      break;
  }
}

/** Takes out all that came from deltas: their run is over, or they are about to be sent again. */
export function forgetDeltas(transcript: Transcript): void {
  transcript.drafts = [];
  for (const callId of transcript.open.keys()) updateCall(transcript, callId, () => ({ output: undefined }));
}

/** After a crash a command has no `command.ended`, and the task's next step shows that it is over. */
export const endsUserCommand = ({ type }: TroupeEvent): boolean =>
  ["command.ended", "command.started", "request.sent", "task.ended"].includes(type);

function endUserCommand(transcript: Transcript, event: TroupeEvent): void {
  const { commandId = "" } = transcript;
  updateCall(transcript, commandId, () => ({ outcome: userCommandOutcome(event) }));
  transcript.open.delete(commandId);
}

function addTypedCommands({ entries }: Transcript, { commands = [], seq }: EventOf<"message.queued">): void {
  for (const [index, run] of commands.entries())
    entries.push({ type: "call", seq, ...typedCommand(run, `${seq}.${index}`) });
}

function addDraft({ drafts }: Transcript, delta: Draft): void {
  const last = drafts.at(-1);
  if (continues(last, delta)) drafts[drafts.length - 1] = { ...delta, text: last.text + delta.text };
  else drafts.push(delta);
}

function addReply({ entries, open }: Transcript, { blocks, seq }: EventOf<"reply.received">): void {
  for (const block of blocks) {
    if (block.type === "call") open.set(block.id, entries.push({ type: "call", seq, call: block }) - 1);
    else if (block.text.trim()) entries.push({ type: block.type, seq, text: block.text });
  }
}

/** A step that goes on from an earlier pass has its entry already. */
function addStep({ entries, open, outline }: Transcript, { callId, step, label, seq }: EventOf<"step.started">): void {
  if (step.kind === "sleep" || outline?.steps.has(callId)) return;
  open.set(callId, entries.push({ type: "call", seq, call: callFor(callId, step), label }) - 1);
}

function updateCall({ entries, open }: Transcript, callId: string, change: (entry: CallEntry) => Partial<CallEntry>) {
  const index = open.get(callId) ?? -1;
  const entry = entries[index];
  if (entry?.type === "call") entries[index] = { ...entry, ...change(entry) };
}
