import {
  type Block,
  type Call,
  type Chunk,
  type Clock,
  type Failure,
  messageOf,
  NO_TOKENS,
  type StopReason,
  type Tokens,
} from "@troupe/protocol";
import { Observable } from "rxjs";
import { Assembler, type Boundary, type Delta } from "./assembler.ts";
import { watchForStall } from "./watchdog.ts";

/** A server that never stops sending must not exhaust memory. */
const MAX_REPLY_CHARS = 64 * 1024 * 1024;

export interface ReplySource {
  chunks$: Observable<Chunk>;
  /** The call ids that the task has used. */
  earlierIds: ReadonlySet<string>;
  /** Each call passes through this before anything else sees it. */
  mend(call: Call): Call;
  clock: Clock;
  stallMs: number;
  show(delta: Delta): void;
}

export interface Reply {
  blocks: Block[];
  stop: StopReason;
  tokens: Tokens;
  /** What the provider billed, if it said. */
  costUsd?: number;
}

export type BlockEvent =
  | Boundary
  | { type: "stream.finished"; reply: Reply }
  /** It closed without the provider's final event. */
  | { type: "stream.closed"; tokens: Tokens }
  | { type: "stream.stalled"; tokens: Tokens; seconds: number }
  | { type: "stream.broke"; tokens: Tokens; costUsd?: number; failure: Failure };

/** Turns chunks into the few events that the stream parser hears. Deltas go past it, to `show`. */
export const readBlocks = ({ chunks$, earlierIds, mend, clock, stallMs, show }: ReplySource): Observable<BlockEvent> =>
  new Observable((subscriber) => {
    let tokens: Tokens = NO_TOKENS;
    let costUsd: number | undefined;
    let stop: StopReason | undefined;
    let chars = 0;

    const end = (event: BlockEvent) => {
      subscriber.next(event);
      subscriber.complete();
    };
    const fail = (failure: Failure) => end({ type: "stream.broke", tokens, costUsd, failure });
    /** Only usage can follow the final event, so a reply that has had it is whole whatever the connection does next. */
    const finishOr = (otherwise: () => void) =>
      stop
        ? end({ type: "stream.finished", reply: { blocks: assembler.finish(stop), stop, tokens, costUsd } })
        : otherwise();

    const watchdog = watchForStall(clock, stallMs, (silentMs) =>
      finishOr(() => end({ type: "stream.stalled", tokens, seconds: silentMs / 1000 })),
    );
    const assembler = new Assembler(earlierIds, {
      mend,
      boundary(event) {
        watchdog.feed();
        subscriber.next(event);
      },
      delta(delta) {
        // Some models fall into sending blanks for ever.
        if (/\S/.test(delta.text)) watchdog.feed();
        chars += delta.text.length;
        if (chars > MAX_REPLY_CHARS) fail({ kind: "refused", message: "The reply is longer than 64 MB." });
        else show(delta);
      },
    });

    function take(chunk: Chunk): void {
      if (chunk.type === "tool_call_partial") assembler.addPiece(chunk);
      else if (chunk.type === "tool_call") assembler.addCall(chunk);
      else if (chunk.type === "usage") ({ tokens, costUsd } = chunk);
      else if (chunk.type === "alive") watchdog.keepAlive();
      else if (chunk.type === "finish") stop = chunk.reason;
      else if (chunk.type === "failure") finishOr(() => fail(chunk.failure));
      else assembler.addProse(chunk);
    }

    subscriber.add(watchdog.stop);
    return chunks$.subscribe({
      next: take,
      error: (error) => finishOr(() => fail({ kind: "transient", message: messageOf(error) })),
      complete: () => finishOr(() => end({ type: "stream.closed", tokens })),
    });
  });
