import { conversationAt, type TaskState, taskOf } from "@troupe/protocol";
import type { Draft, Entry, Recording } from "@troupe/view";
import { type Block, note, spaced } from "../screen/look.ts";
import { blockOf, prose, reasoning } from "./entries.ts";
import { settledLength } from "./markdown.ts";

/** A task with a longer past is shown from this many entries back. */
const MOST_REPLAYED = 100;

const isHookForMessage = (entry: Entry | undefined): boolean =>
  entry?.type === "call" &&
  entry.call.name === "user.hook" &&
  /^(SessionStart|UserPromptSubmit)$/.test(String(entry.call.args.event));

/** Moves one task's transcript into the scrollback: each part once, as soon as nothing can change it. */
export class Printer {
  readonly taskId: string;
  readonly #recording: Recording;
  readonly #print: (block: Block) => void;
  /** The calls that were shown whole, for a decision. */
  readonly asked = new Set<string>();
  /** Entries before this one are printed, but for those that are held. */
  #next: number;
  #held: number[] = [];
  /** The reply that is arriving, and how much of each of its blocks is printed. */
  #drafts: readonly Draft[] = [];
  #printed: string[] = [];
  #last: Entry | undefined;
  /** The person saw their own commands when they ran them, so those are printed only as part of the past. */
  readonly #pastUntil: number;
  /** The events that an undo has taken out of the conversation. */
  readonly #undone: Set<number>;

  constructor(recording: Recording, taskId: string, print: (block: Block) => void) {
    this.#recording = recording;
    this.taskId = taskId;
    this.#print = print;
    this.#pastUntil = recording.head.seq;
    this.#undone = new Set(this.task.past.map(({ seq }) => seq));
    for (const { seq } of conversationAt(this.task, recording.head.seq)) this.#undone.delete(seq);
    const skipped = Math.max(this.#transcript.entries.length - MOST_REPLAYED, 0);
    if (skipped > 0) print(spaced((look) => note(" ", look.says.earlier(skipped, taskId), "dim")(look)));
    this.#next = skipped;
    this.#held = [...this.#transcript.open.values()].filter((index) => index < skipped);
    this.advance();
  }

  get task(): TaskState {
    return taskOf(this.#recording.head, this.taskId);
  }

  get #transcript() {
    return this.#recording.transcriptAt(this.taskId, this.#recording.head.seq);
  }

  /** The entries that are not final yet: calls with no result, and messages that the model has not been given. */
  get held(): Entry[] {
    return this.#held.flatMap((index) => this.#transcript.entries[index] ?? []);
  }

  /** The part of the arriving block that is not printed yet. */
  get arriving(): Draft | undefined {
    const draft = this.#drafts.at(-1);
    return draft && { ...draft, text: draft.text.slice(this.#printed[this.#drafts.length - 1]?.length) };
  }

  /** To be called after each event. */
  advance(): void {
    const { entries, drafts } = this.#transcript;
    const due = [...this.#held];
    while (this.#next < entries.length) due.push(this.#next++);
    // A message stands above the hooks that it sets off, though the model has yet to read it.
    const screened = due.findLast((index) => isHookForMessage(entries[index])) ?? -1;
    const messages = due.filter((index) => index > screened && entries[index]?.type === "message.queued");
    const unread = messages.slice(Math.max(messages.length - this.task.queued.length, 0));
    this.#held = [];

    // A reply that was cut off is never journalled, but what was being read should not vanish.
    const isOver = drafts !== this.#drafts;
    if (isOver && !this.task.reply) this.#printDrafts(true);
    for (const index of due) {
      const entry = entries[index];
      if (unread.includes(index) || (entry?.type === "call" && !entry.outcome)) this.#held.push(index);
      else if (entry) this.#printEntry(entry);
    }
    if (isOver) this.#printed = [];
    this.#drafts = drafts;
    this.#printDrafts(false);
  }

  #printDrafts(isOver: boolean): void {
    for (const [index, { type, text }] of this.#drafts.entries()) {
      if (type === "arguments.delta") continue;
      const printed = this.#printed[index] ?? "";
      const rest = text.slice(printed.length);
      const isWhole = isOver || index < this.#drafts.length - 1;
      const part = isWhole ? rest : rest.slice(0, type === "text.delta" ? settledLength(rest) : 0);
      this.#printed[index] = printed + part;
      if (!part.trim()) continue;
      this.#print(spaced(type === "text.delta" ? prose(part) : reasoning(part)));
      this.#last = undefined;
    }
  }

  #printEntry(entry: Entry): void {
    const last = this.#last;
    if (this.#undone.has(entry.seq)) return;
    if (entry.type === "call" && entry.call.name === "user.shell" && entry.seq > this.#pastUntil) return;
    // In ask mode the reply is the result.
    if (entry.type === "task.ended" && last?.type === "text" && last.text.trim() === entry.result?.trim()) return;
    const rest = this.#unprinted(entry);
    const asked = entry.type === "call" && this.asked.has(entry.call.id);
    const block = rest && blockOf(rest, asked);
    const joins = entry.type === "call" && !asked && last?.type === "call" && last.decision?.type !== "answer";
    if (block) this.#print(joins ? block : spaced(block));
    if (block || !rest) this.#last = entry;
  }

  #unprinted(entry: Entry): Entry | undefined {
    if (entry.type !== "text" && entry.type !== "reasoning") return entry;
    const at = this.#printed.findIndex((printed) => printed?.trim() && entry.text.startsWith(printed));
    const text = entry.text.slice(at < 0 ? 0 : this.#printed.splice(at, 1)[0]?.length);
    return text.trim() ? { ...entry, text } : undefined;
  }
}
