import { type LiveEvent, lastChars, rootIdOf, type TroupeEvent } from "@troupe/protocol";
import { continues, endsDrafts, MAX_LIVE_OUTPUT_CHARS } from "@troupe/view";

type Delta = Exclude<LiveEvent, { type: "warning" }>;

/** The deltas of one block or one command so far, joined. */
interface Piece {
  event: Delta;
  /** How many characters were cut from its start. */
  dropped: number;
}

/** How much of each piece one reader has had. */
export type Progress = WeakMap<Piece, number>;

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
  readonly #trees = new Map<string, { seq: number; warnings: LiveEvent[]; tasks: Map<string, Piece[]> }>();

  add(event: TroupeEvent): void {
    const rootId = rootIdOf(event.taskId);
    const tree = this.#trees.get(rootId) ?? { seq: 0, warnings: [] as LiveEvent[], tasks: new Map<string, Piece[]>() };
    const pieces = tree.tasks.get(event.taskId) ?? [];
    this.#trees.set(rootId, tree);
    if (!("seq" in event)) {
      if (event.type === "warning") tree.warnings.push(event);
      else tree.tasks.set(event.taskId, joined(pieces, event));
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
    if (event.type === "run.ended") this.#trees.delete(rootId);
  }

  /** Those of the run under way. */
  warnings(rootId: string): LiveEvent[] {
    return [...(this.#trees.get(rootId)?.warnings ?? [])];
  }

  /** What a reader has not had yet. Deltas make sense only right after the journal's newest event. */
  unread(rootId: string, seq: number, progress: Progress): LiveEvent[] {
    const tree = this.#trees.get(rootId);
    if (tree?.seq !== seq) return [];
    return [...tree.tasks.values()].flat().flatMap((piece): LiveEvent[] => {
      const { event, dropped } = piece;
      const read = progress.get(piece);
      const length = dropped + event.text.length;
      progress.set(piece, length);
      if (read === length) return [];
      return [{ ...event, text: event.text.slice(Math.max((read ?? 0) - dropped, 0)) }];
    });
  }
}

function joined(pieces: Piece[], event: Delta): Piece[] {
  const piece = pieceOf(pieces, event);
  if (!piece) return [...pieces, { event, dropped: 0 }];
  const whole = piece.event.text + event.text;
  const text = event.type === "output.delta" ? lastChars(whole, MAX_LIVE_OUTPUT_CHARS) : whole;
  Object.assign(piece, { event: { ...event, text }, dropped: piece.dropped + whole.length - text.length });
  return pieces;
}
