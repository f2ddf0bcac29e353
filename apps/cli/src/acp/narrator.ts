import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import {
  applyEvent,
  type Call,
  callOf,
  callsOf,
  type EventOf,
  foldTree,
  type JournalEvent,
  type LiveEvent,
  lastChars,
  openReviewOf,
  parentIdOf,
  type TaskState,
  type TreeState,
  type TroupeEvent,
  taskOf,
  textOf,
} from "@troupe/protocol";
import {
  endsUserCommand,
  MAX_LIVE_OUTPUT_CHARS,
  reasonOf,
  subjectOf,
  userCommandCall,
  userCommandOutcome,
  verdictOf,
} from "@troupe/view";
import { plain } from "../view/text.ts";
import type { Editor } from "./editor.ts";
import type { Setting } from "./setting.ts";
import { announced, asked, labelOf, prose, reviewCall, settled, toolCallIdOf, verbatim } from "./tool-calls.ts";

/** Its result is shown as the task's last message, so the call appears only if it fails. */
const COMPLETION = "attempt_completion";

/**
 * Turns a tree's events into an editor's updates. The root task speaks; a subtask's calls appear under its number, and
 * what it last said shows in the call that started it.
 */
export class Narrator {
  readonly tree: TreeState;
  readonly #editor: Editor;
  readonly #setting: Setting;
  /** The end of what each running command has printed. */
  readonly #outputs = new Map<string, string>();
  /** By task: the user's own command that is running. */
  readonly #commands = new Map<string, Call>();
  readonly #warned = new Set<string>();
  /** The root task's latest request. */
  #messageId = "";
  /** How many characters of its reply the editor has had. */
  #streamed = { text: 0, reasoning: 0 };

  constructor(editor: Editor, setting: Setting) {
    this.tree = foldTree(editor.sessionId, []);
    this.#editor = editor;
    this.#setting = setting;
  }

  /** A new reader of the session gets each running command's output from its start. */
  forgetOutputs(): void {
    this.#outputs.clear();
  }

  /** For an event of a run that is going on. */
  tell(event: TroupeEvent): void {
    if ("seq" in event) this.#stored(event);
    else this.#live(event);
  }

  /** For an event that the editor did not see happen, so that it lacks the person's words. */
  retell(event: JournalEvent): void {
    const editor = this.#editor;
    const isRoot = event.taskId === this.tree.rootId;
    if (isRoot && event.type === "message.queued") {
      const images = (event.images ?? []).map(({ mediaType: mimeType, base64: data }) => ({ mimeType, data }));
      editor.update({ sessionUpdate: "user_message_chunk", content: { type: "text", text: event.text } });
      for (const image of images) {
        editor.update({ sessionUpdate: "user_message_chunk", content: { type: "image", ...image } });
      }
    }
    if (event.type === "request.failed") applyEvent(this.tree, event);
    else this.#stored(event);
  }

  #live(event: LiveEvent): void {
    const editor = this.#editor;
    if (event.type === "warning") {
      // Each run repeats the project's warnings.
      if (!this.#warned.has(event.message)) editor.warn(event.message);
      this.#warned.add(event.message);
    } else if (event.type === "output.delta") {
      const toolCallId = toolCallIdOf(event.taskId, event.callId);
      const output = lastChars((this.#outputs.get(toolCallId) ?? "") + event.text, MAX_LIVE_OUTPUT_CHARS);
      this.#outputs.set(toolCallId, output);
      this.#updateCall({ toolCallId, content: [verbatim(plain(output))] });
    } else if (event.taskId === this.tree.rootId && event.text) {
      if (event.type === "arguments.delta") return;
      const type = event.type === "text.delta" ? "text" : "reasoning";
      this.#streamed[type] += event.text.length;
      this.#say(type, event.text);
    }
  }

  #say(type: "text" | "reasoning", text: string): void {
    if (type === "text") this.#editor.say(text, this.#messageId);
    else this.#editor.update({ sessionUpdate: "agent_thought_chunk", content: { type: "text", text } });
  }

  /** A reply can be stored before all of its deltas were read. */
  #finishReply({ blocks }: EventOf<"reply.received">): void {
    for (const block of blocks) {
      if (block.type === "call") continue;
      const had = Math.min(this.#streamed[block.type], block.text.length);
      this.#streamed[block.type] -= had;
      if (had < block.text.length) this.#say(block.type, block.text.slice(had));
    }
  }

  #stored(event: JournalEvent): void {
    const before = this.tree.tasks.get(event.taskId);
    const reviewId = before && openReviewOf(before)?.reviewId;
    applyEvent(this.tree, event);
    const task = this.tree.tasks.get(event.taskId);
    if (!task) return;
    this.#ofReview(task, reviewId, event);
    if (task.id === this.tree.rootId) this.#ofRoot(task, event);
    if (event.type === "reply.received") this.#reply(task, event);
    if (event.type === "request.failed" && event.retryInMs !== undefined) {
      this.#editor.warn(
        `${labelOf(task.id)}Trying again in ${Math.ceil(event.retryInMs / 1000)} s: ${event.failure.message}`,
      );
    }
    this.#ofDelivery(task, event);
    if ("callId" in event && event.callId !== undefined) this.#ofCall(task, event.callId, event);
  }

  #ofRoot(root: TaskState, event: JournalEvent): void {
    const editor = this.#editor;
    const replaced = event.type === "call.settled" ? event.outcome : event.type === "task.switched" ? event : undefined;
    if (replaced?.todos) {
      const entries = root.todos.map(({ text, status }) => ({ content: text, status, priority: "medium" as const }));
      editor.update({ sessionUpdate: "plan", entries });
    }
    if (event.type === "request.sent") {
      this.#messageId = `${root.id}/${event.seq}`;
      this.#streamed = { text: 0, reasoning: 0 };
    }
    if (event.type === "reply.received") this.#finishReply(event);
    if (event.type === "reply.received" && root.measured) {
      const { costUsd } = this.tree.usage;
      const cost = costUsd === null ? undefined : { amount: costUsd, currency: "USD" };
      const size = this.#setting.models.windowOf(root.model);
      editor.update({ sessionUpdate: "usage_update", used: root.measured.tokens, size, cost });
    }
    if (event.type === "task.ended" && event.result && event.result.trim() !== root.reply?.text.trim()) {
      editor.say(event.result);
    }
  }

  #reply(task: TaskState, { blocks }: EventOf<"reply.received">): void {
    for (const call of callsOf(blocks).filter(({ name }) => name !== COMPLETION)) {
      this.#editor.update({ sessionUpdate: "tool_call", ...announced(task, call) });
    }
    this.#showInParent(task, textOf(blocks).trim());
  }

  #showInParent(task: TaskState, text: string): void {
    const parentId = parentIdOf(task.id);
    if (parentId === undefined || !text) return;
    const delegation = taskOf(this.tree, parentId).reply?.calls.find(({ childId }) => childId === task.id);
    if (delegation)
      this.#updateCall({ toolCallId: toolCallIdOf(parentId, delegation.call.id), content: [prose(text)] });
  }

  /** `openId` is the review that was open before the event. */
  #ofReview(task: TaskState, openId: string | undefined, event: JournalEvent): void {
    const { words } = this.#setting;
    if (openId && openId !== openReviewOf(task)?.reviewId) {
      const verdict = event.type === "review.decided" ? verdictOf(event.decision) : "withdrawn";
      const status = verdict === "accepted" ? "completed" : "failed";
      this.#updateCall({
        toolCallId: toolCallIdOf(task.id, openId),
        title: labelOf(task.id) + words.review[verdict],
        status,
      });
    }
    if (event.type === "review.asked")
      this.#editor.update({ sessionUpdate: "tool_call", ...reviewCall(task, event, words) });
  }

  #ofDelivery(task: TaskState, event: JournalEvent): void {
    const reason = event.type === "actor.moved" && event.machine === "delivery" && reasonOf(event);
    if (reason) this.#showInParent(task, this.#setting.words.doing[reason]);
    const running = this.#commands.get(task.id);
    if (running && endsUserCommand(event)) {
      this.#commands.delete(task.id);
      this.#updateCall(settled(task, running, userCommandOutcome(event)));
    }
    if (event.type !== "command.started") return;
    const call = userCommandCall(event);
    this.#commands.set(task.id, call);
    this.#editor.update({ sessionUpdate: "tool_call", ...announced(task, call), status: "in_progress" });
  }

  #ofCall(task: TaskState, callId: string, event: JournalEvent): void {
    const call = callOf(task, callId)?.call;
    if (!call) return;
    const toolCallId = toolCallIdOf(task.id, callId);
    if (event.type === "call.asked") this.#updateCall(asked(task, call, event.ask));
    if (event.type === "call.started") this.#updateCall({ toolCallId, status: "in_progress" });
    if (event.type === "call.delegated") {
      const { title } = announced(taskOf(this.tree, event.childId), call);
      this.#updateCall({ toolCallId, title, status: "in_progress", content: [prose(subjectOf(call))] });
    }
    if (event.type !== "call.settled") return;
    this.#outputs.delete(toolCallId);
    const ending = settled(task, call, event.outcome);
    if (call.name !== COMPLETION) this.#updateCall(ending);
    else if (ending.status === "failed") {
      this.#editor.update({ sessionUpdate: "tool_call", ...announced(task, call) });
      this.#updateCall(ending);
    }
  }

  #updateCall(update: ToolCallUpdate): void {
    this.#editor.update({ sessionUpdate: "tool_call_update", ...update });
  }
}
