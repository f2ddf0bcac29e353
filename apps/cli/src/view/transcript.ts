import { type Block, depthOf, type JournalEvent, rootIdOf, type TroupeEvent } from "@troupe/protocol";
import {
  addToTranscript,
  byTag,
  type CallEntry,
  type Draft,
  readableResult,
  switchesNothing,
  typedCommand,
} from "@troupe/view";
import type { Surface } from "../output.ts";
import { askedLines, settledLines, shortVerb, todoLines } from "./calls.ts";
import { duration } from "./figures.ts";
import { addToFiles } from "./files.ts";
import { Lane } from "./lane.ts";
import { clip, count, oneLine } from "./text.ts";
import { addToWorkflow } from "./workflow.ts";

const LONGEST_ASIDE = 240;

/** The words of a stored reply that did not come as deltas. A reader in another process may miss any end of them. */
function unstreamed(blocks: readonly Block[], drafts: readonly Draft[]) {
  const lengthOf = (type: Draft["type"]) =>
    drafts.reduce((sum, draft) => sum + (draft.type === type ? draft.text.length : 0), 0);
  const streamed = { text: lengthOf("text.delta"), reasoning: lengthOf("reasoning.delta") };
  return blocks.flatMap((block) => {
    if (block.type === "call") return [];
    const text = block.text.slice(Math.max(streamed[block.type], 0));
    streamed[block.type] -= block.text.length;
    return text ? [{ type: block.type, text }] : [];
  });
}

/** The states of a task in which nothing else would show that it is alive. */
const TASK_WAITS = {
  slot: "waiting for its turn to call the model",
  condensing: "condensing",
  paused: "paused",
  children: "waiting for its subtasks",
  person: "waiting for you",
  stopping: "stopping",
};
const WORKFLOW_WAITS = { stopping: TASK_WAITS.stopping };
const DELIVERY_WAITS = { review: "waiting for your review", slot: "waiting for its turn to merge", merging: "merging" };
const WAITS = [TASK_WAITS, DELIVERY_WAITS].flatMap((waits) => Object.values(waits));

/** Turns a tree's events, live or from the journal, into lines for people. */
export class Transcript {
  readonly #output: Surface;
  readonly #print: (line: string) => void;
  readonly #inView: string | undefined;
  readonly #lanes = new Map<string, Lane>();
  /** The calls that an earlier run left open. A resumed run does not ask about them again. */
  #leftOpen = new Set<CallEntry>();
  /** A run has started, and it is not yet known whether its task is new. */
  #isStarting = false;

  /** `inView` is the task whose lines carry no label; the root by default. */
  constructor(output: Surface, print: (line: string) => void, inView?: string) {
    this.#output = output;
    this.#print = print;
    this.#inView = inView;
  }

  /** Learns which calls are still open from an earlier run, and prints nothing. */
  recall(history: readonly JournalEvent[]): void {
    for (const event of history) {
      const lane = this.#laneOf(event.taskId);
      this.#followWork(event, lane);
      // A command that an earlier run began is over.
      if (event.type !== "command.started") addToTranscript(lane.transcript, event);
    }
    this.#leftOpen = new Set([...this.#lanes.values()].flatMap((lane) => lane.openCalls));
  }

  add(event: TroupeEvent): void {
    const lane = this.#laneOf(event.taskId);
    this.#announceRun(event);
    this.#followWork(event, lane);
    this.#addToLife(event, lane);
    addToFiles(event, lane);
    this.#addToReply(event, lane);
    this.#addToCall(event, lane);
    addToTranscript(lane.transcript, event);
    addToWorkflow(event, lane);
  }

  /** A row for each thing that is under way. */
  activity(spinner: string): string[] {
    return [...this.#lanes.values()].flatMap((lane) => lane.activity(spinner));
  }

  /** Prints the words that a stop cut off, and what still waits from an earlier run. */
  finish(): void {
    for (const lane of this.#lanes.values()) lane.endSpeech();
    for (const lane of this.#lanes.values()) {
      for (const { call, ask, decision, started } of lane.openCalls.filter((entry) => this.#leftOpen.has(entry))) {
        if (ask && !decision && !started) lane.print(askedLines(call, ask, lane.canvas));
      }
    }
  }

  #laneOf(taskId: string): Lane {
    const path = taskId.slice((this.#inView ?? rootIdOf(taskId)).length + 1);
    const lane = this.#lanes.get(taskId) ?? new Lane(path, this.#output, this.#print);
    this.#lanes.set(taskId, lane);
    return lane;
  }

  /** Keeps track of whether a task has work that is held. */
  #followWork(event: TroupeEvent, lane: Lane): void {
    if (event.type === "delivery.planned") lane.holdsWork = event.hold === true;
    else if (event.type === "move.planned") lane.move = event.move;
    else if (event.type === "move.ended" && event.applied) lane.followMove();
    else if (event.type === "call.delegated") this.#laneOf(event.childId).startFrom(event.base);
    else if (event.type === "task.created") lane.startFrom(event.base);
    else if (event.type === "copy.saved" || event.type === "copy.dropped") lane.head = event.head;
  }

  #announceRun({ type, taskId }: TroupeEvent): void {
    if (type === "warning") return;
    const rootId = rootIdOf(taskId);
    if (this.#isStarting && type !== "task.created") {
      this.#laneOf(rootId).note(this.#output.paint("cyan", "●"), `${rootId} · continuing`, "dim");
    }
    this.#isStarting = type === "run.started";
  }

  #addToLife(event: TroupeEvent, lane: Lane): void {
    const { paint } = this.#output;
    const isChild = depthOf(event.taskId) > depthOf(this.#inView ?? "");
    const aside = (text: string) => (isChild ? clip(oneLine(text), LONGEST_ASIDE) : text);
    switch (event.type) {
      case "task.created": {
        const facts = [event.taskId, `${event.mode} mode`, ...(isChild ? [] : [event.model.model])];
        lane.note(paint("cyan", "●"), facts.join(" · "), "dim");
        lane.print(todoLines(event.todos, lane.canvas));
        break;
      }
      case "task.switched":
        if (switchesNothing(lane.transcript, event)) break;
        lane.note(paint("cyan", "●"), `now ${[event.mode, event.model?.model].filter(Boolean).join(" · ")}`, "dim");
        break;
      case "task.forked":
        lane.note(paint("cyan", "●"), `forked here from ${event.from}`, "dim");
        break;
      case "task.rewound":
        lane.note(paint("cyan", "↶"), `the conversation went back to event ${event.to}`, "dim");
        break;
      case "actor.moved": {
        const waits = { task: TASK_WAITS, workflow: WORKFLOW_WAITS, delivery: DELIVERY_WAITS }[event.machine];
        const wait = waits && byTag(waits, event);
        if (wait || (waits && WAITS.includes(lane.doing ?? ""))) lane.doing = wait;
        break;
      }
      case "message.queued": {
        for (const { call, outcome } of event.commands?.map((run) => typedCommand(run, "")) ?? []) {
          lane.print(settledLines(call, outcome, lane.canvas));
        }
        const images = event.images?.map(() => " [image]").join("") ?? "";
        lane.note(paint("cyan", "›"), aside(event.text) + images, "bold");
        break;
      }
      case "task.ended":
        lane.endSpeech();
        lane.doing = undefined;
        if (!isChild && this.#inView === undefined) break;
        if (event.status === "completed") {
          lane.note(paint("green", "✓"), `${lane.isHeld ? "held" : "completed"}: ${aside(readableResult(event))}`);
        } else if (event.status === "cancelled") lane.note(paint("dim", "■"), aside(event.error ?? "discarded"), "dim");
        else lane.note(paint("red", "✗"), aside([event.status, event.error].filter(Boolean).join(": ")), "red");
        break;
      case "warning":
        lane.note(paint("yellow", "!"), `warning: ${event.message}`, "yellow");
        break;
    }
  }

  #addToReply(event: TroupeEvent, lane: Lane): void {
    switch (event.type) {
      case "request.sent":
        lane.doing = "thinking";
        lane.returned = false;
        break;
      case "text.delta":
      case "reasoning.delta":
        lane.say(event.type === "text.delta" ? "text" : "reasoning", event.text);
        break;
      case "arguments.delta":
        lane.endSpeech();
        lane.doing = `${shortVerb(event.name)} …`;
        break;
      case "reply.received":
        for (const { type, text } of unstreamed(event.blocks, lane.transcript.drafts)) lane.say(type, `${text}\n`);
        lane.endSpeech();
        lane.doing = undefined;
        break;
      case "history.condensed": {
        const how = event.summary ? "summarised the earlier turns" : "dropped the earlier turns, with no summary";
        lane.note(this.#output.paint("cyan", "≡"), `${how}; kept ${count(event.kept, "message")}`, "dim");
        break;
      }
      case "request.failed":
        lane.endSpeech();
        lane.doing = event.retryInMs === undefined ? undefined : "waiting to retry";
        if (event.retryInMs === undefined) break;
        lane.note(
          this.#output.paint("yellow", "↻"),
          `retrying in ${duration(event.retryInMs)}: ${clip(oneLine(event.failure.message), LONGEST_ASIDE)}`,
          "yellow",
        );
        break;
    }
  }

  #addToCall(event: TroupeEvent, lane: Lane): void {
    const call = "callId" in event && lane.openCall(event.callId)?.call;
    if (!call) return;
    if (event.type === "call.asked") lane.print(askedLines(call, event.ask, lane.canvas));
    if (event.type !== "call.settled") return;
    const isShownAlready = call.name === "attempt_completion" && (event.outcome.status === "ok" || lane.returned);
    if (!isShownAlready) lane.print(settledLines(call, event.outcome, lane.canvas));
  }
}
