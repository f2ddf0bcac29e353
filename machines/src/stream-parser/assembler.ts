import type { Block, Call, Chunk, StopReason } from "@troupe/protocol";
import { CallDraft, type CallPiece } from "./call-draft.ts";

type Prose = Exclude<Block, Call>;

export type Boundary =
  { type: "reasoning.started" | "text.started" | "call.started" } | { type: "call.ended"; call: Call };

export type Delta =
  | { type: "text.delta" | "reasoning.delta"; text: string }
  | { type: "arguments.delta"; index: number; name: string; text: string };

interface Listener {
  mend(call: Call): Call;
  boundary(event: Boundary): void;
  delta(delta: Delta): void;
}

/** Puts a reply together from its chunks. It holds the growing text, so that no machine has to. */
export class Assembler {
  readonly #blocks: (Prose | CallDraft)[] = [];
  readonly #drafts: CallDraft[] = [];
  readonly #draftAtIndex = new Map<number, CallDraft>();
  /** The drafts that have ended; always the first ones, so that calls end in call order. */
  readonly #calls = new Map<CallDraft, Call>();
  readonly #ids = new Set<string>();
  readonly #earlierIds: ReadonlySet<string>;
  readonly #listener: Listener;
  #lastTouched?: { draft: CallDraft; position: number };

  constructor(earlierIds: ReadonlySet<string>, listener: Listener) {
    this.#earlierIds = earlierIds;
    this.#listener = listener;
  }

  addProse({ type, text, echo }: Extract<Chunk, { type: "text" | "reasoning" }>): void {
    if (text === "" && !echo) return;
    const last = this.#blocks.at(-1);
    const isOpen = last && !(last instanceof CallDraft) && last.type === type && !last.echo;
    const block: Prose = isOpen ? last : { type, text: "" };
    if (!isOpen) this.#start(block, `${type}.started`);
    block.text += text;
    if (echo) block.echo = echo;
    if (text) this.#listener.delta({ type: `${type}.delta`, text });
  }

  addPiece(piece: CallPiece): void {
    const known = this.#draftFor(piece);
    this.#extend(known && !known.isEndedBy(piece) ? known : this.#startCall(piece.index), piece);
  }

  addCall(call: CallPiece): void {
    this.#extend(this.#startCall(undefined), call);
  }

  finish(stop: StopReason): Block[] {
    for (const draft of this.#drafts.slice(this.#calls.size)) {
      this.#end(draft, stop === "length" && draft === this.#blocks.at(-1));
    }
    return this.#blocks.flatMap((block): Block | [] => {
      if (block instanceof CallDraft) return this.#calls.get(block) ?? [];
      return block.text.trim() === "" && !block.echo ? [] : block;
    });
  }

  #draftFor({ index, id, name }: CallPiece): CallDraft | undefined {
    if (index !== undefined) return this.#draftAtIndex.get(index);
    const named = id && !name ? this.#drafts.findLast((draft) => draft.id === id) : undefined;
    return named ?? this.#drafts.at(-1);
  }

  #startCall(index: number | undefined): CallDraft {
    const draft = new CallDraft();
    this.#start(draft, "call.started");
    this.#drafts.push(draft);
    if (index !== undefined) this.#draftAtIndex.set(index, draft);
    return draft;
  }

  #extend(draft: CallDraft, piece: CallPiece): void {
    draft.add(piece);
    if (this.#lastTouched?.draft !== draft) this.#lastTouched = { draft, position: this.#drafts.lastIndexOf(draft) };
    const index = this.#lastTouched.position;
    this.#listener.delta({ type: "arguments.delta", index, name: draft.name, text: piece.arguments ?? "" });
  }

  /** A new block ends the calls before it, except those still open: some servers interleave their pieces. */
  #start(block: Prose | CallDraft, type: Exclude<Boundary["type"], "call.ended">): void {
    for (let draft = this.#drafts[this.#calls.size]; draft?.closed && draft.name; ) {
      this.#end(draft, false);
      draft = this.#drafts[this.#calls.size];
    }
    this.#blocks.push(block);
    this.#listener.boundary({ type });
  }

  #end(draft: CallDraft, cutOff: boolean): void {
    const call = this.#listener.mend(draft.toCall(this.#uniqueId(draft.id || "call"), { cutOff }));
    this.#calls.set(draft, call);
    this.#listener.boundary({ type: "call.ended", call });
  }

  #uniqueId(wanted: string): string {
    let id = wanted;
    for (let n = this.#earlierIds.size + this.#ids.size + 1; this.#earlierIds.has(id) || this.#ids.has(id); n++) {
      id = `${wanted}_${n}`;
    }
    this.#ids.add(id);
    return id;
  }
}
