import { type LiveEvent, lastChars, rootIdOf, type TroupeEvent } from "@troupe/protocol";
import { continues, endsDrafts, MAX_LIVE_OUTPUT_CHARS } from "@troupe/view";
import * as z from "zod";

type Delta = Exclude<LiveEvent, { type: "warning" }>;

const delta = z.object({ taskId: z.string(), text: z.string() });

/** The deltas of one block or one command so far, joined. */
const Piece = z.object({
  /** Unique in its tree, over all runs. */
  id: z.string(),
  event: z.union([
    delta.extend({ type: z.enum(["text.delta", "reasoning.delta"]) }),
    delta.extend({ type: z.literal("arguments.delta"), index: z.int(), name: z.string() }),
    delta.extend({ type: z.literal("output.delta"), callId: z.string() }),
  ]),
  /** How many characters were cut from its start. */
  dropped: z.int(),
});
type Piece = z.infer<typeof Piece>;

/** All that a run had shown and not stored, just after the event `seq`. */
export const Unstored = z.object({
  seq: z.int(),
  warnings: z.array(z.object({ type: z.literal("warning"), taskId: z.string(), message: z.string() })),
  pieces: z.array(Piece),
});
export type Unstored = z.infer<typeof Unstored>;

/** How much of each piece one reader has had, by its id. */
export type Progress = Map<string, number>;

type Tree = Omit<Unstored, "pieces"> & { tasks: Map<string, Piece[]> };

/** The piece that a delta goes on with: its command's, or the last of its reply if that is the same block. */
function pieceOf(pieces: readonly Piece[], delta: Delta): Piece | undefined {
  if ("callId" in delta) return pieces.find(({ event }) => "callId" in event && event.callId === delta.callId);
  const drafts = pieces.flatMap(({ event }) => ("callId" in event ? [] : [event]));
  const last = drafts.at(-1);
  return continues(last, delta) ? pieces.find(({ event }) => event === last) : undefined;
}

/**
 * What this process's runs have shown and not yet stored. One copy serves all readers, each at its own pace, so
 * nothing piles up for a slow one, and one that arrives in the middle of a reply gets the start too.
 */
export class Deltas {
  readonly #trees = new Map<string, Tree>();
  #added = 0;

  add(event: TroupeEvent): void {
    const rootId = rootIdOf(event.taskId);
    const tree: Tree = this.#trees.get(rootId) ?? { seq: 0, warnings: [], tasks: new Map() };
    const pieces = tree.tasks.get(event.taskId) ?? [];
    this.#trees.set(rootId, tree);
    if (!("seq" in event)) {
      if (event.type === "warning") tree.warnings.push(event);
      else tree.tasks.set(event.taskId, joined(pieces, event, `${tree.seq}.${this.#added++}`));
      return;
    }
    tree.seq = event.seq;
    const isStored = ({ event: live }: Piece) =>
      live.type === "output.delta" ? event.type === "call.settled" && event.callId === live.callId : endsDrafts(event);
    if (pieces.some(isStored))
      tree.tasks.set(
        event.taskId,
        pieces.filter((piece) => !isStored(piece)),
      );
    if (event.type === "run.started") tree.tasks.clear();
    if (event.type === "run.ended") this.#trees.delete(rootId);
  }

  /** Whether a run of the tree is under way here. */
  has(rootId: string): boolean {
    return Boolean(this.#trees.get(rootId)?.seq);
  }

  unstored(rootId: string): Unstored | undefined {
    const tree = this.#trees.get(rootId);
    return tree && { seq: tree.seq, warnings: tree.warnings, pieces: [...tree.tasks.values()].flat() };
  }

  /** Takes up a tree from where another process had it. */
  load(rootId: string, { pieces, ...tree }: Unstored): void {
    const tasks: Tree["tasks"] = new Map();
    for (const piece of pieces) tasks.set(piece.event.taskId, [...(tasks.get(piece.event.taskId) ?? []), piece]);
    this.#trees.set(rootId, { ...tree, tasks });
  }

  /** Those of the run under way. */
  warnings(rootId: string): LiveEvent[] {
    return [...(this.#trees.get(rootId)?.warnings ?? [])];
  }

  /** What a reader has not had yet. Deltas make sense only right after the journal's newest event. */
  unread(rootId: string, seq: number, progress: Progress): LiveEvent[] {
    const tree = this.#trees.get(rootId);
    if (tree?.seq !== seq) return [];
    const before = new Map(progress);
    progress.clear();
    return [...tree.tasks.values()].flat().flatMap(({ id, event, dropped }): LiveEvent[] => {
      const read = before.get(id);
      const length = dropped + event.text.length;
      progress.set(id, length);
      if (read === length) return [];
      return [{ ...event, text: event.text.slice(Math.max((read ?? 0) - dropped, 0)) }];
    });
  }
}

function joined(pieces: Piece[], event: Delta, id: string): Piece[] {
  const piece = pieceOf(pieces, event);
  if (!piece) return [...pieces, { id, event, dropped: 0 }];
  const whole = piece.event.text + event.text;
  const text = event.type === "output.delta" ? lastChars(whole, MAX_LIVE_OUTPUT_CHARS) : whole;
  Object.assign(piece, { event: { ...event, text }, dropped: piece.dropped + whole.length - text.length });
  return pieces;
}
