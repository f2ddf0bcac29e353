import type { Transition } from "@troupe/machines";
import {
  applyEvent,
  type Clock,
  type EventDraft,
  type JournalEvent,
  type Lease,
  messageOf,
  type TreeState,
} from "@troupe/protocol";
import type { Masker } from "@troupe/workspace";
import { Subject } from "rxjs";

/** The longest that an event waits to be written if nothing depends on it. */
const FLUSH_MS = 25;

/** A reply must go back to its provider unchanged, and a check must run as the user wrote it. */
const UNMASKED: ReadonlySet<EventDraft["type"]> = new Set(["reply.received", "delivery.planned"]);

/** One tree's journal, as its owner sees it: an event counts in `state` at once, and is written with the next commit. */
export class TreeLog {
  readonly state: TreeState;
  /** Each event as it enters `state`. */
  readonly recorded$ = new Subject<JournalEvent>();
  /** Each event once it is stored. Only these are shown to anyone. */
  readonly stored$ = new Subject<JournalEvent>();
  readonly failed$ = new Subject<Error>();
  /** Set once a commit has failed. */
  failure: Error | undefined;
  readonly #lease: Pick<Lease, "append">;
  readonly #clock: Clock;
  readonly #masker: Masker;
  #unwritten: JournalEvent[] = [];
  #writing: Promise<void> = Promise.resolve();
  #timer: unknown;

  constructor(state: TreeState, lease: Pick<Lease, "append">, clock: Clock, masker: Masker) {
    this.state = state;
    this.#lease = lease;
    this.#clock = clock;
    this.#masker = masker;
  }

  record(draft: EventDraft): void {
    const safe = UNMASKED.has(draft.type) ? draft : this.#masked(draft);
    this.#add({ seq: this.state.seq + 1, at: this.#clock.now(), ...safe });
  }

  /** Most events are moves. They hold no secret, and naming their fields costs far less than a spread. */
  recordMove({ taskId, machine, callId, event, via, state, tags }: Transition): void {
    const [seq, at] = [this.state.seq + 1, this.#clock.now()];
    this.#add({ seq, at, type: "actor.moved", taskId, machine, callId, event, via, state, tags });
  }

  #add(event: JournalEvent): void {
    applyEvent(this.state, event);
    this.#unwritten.push(event);
    this.#timer ??= this.#clock.setTimeout(() => void this.commit(), FLUSH_MS);
    this.recorded$.next(event);
  }

  /** Resolves when all that is recorded is stored. After one failure it always rejects, so no effect can follow a gap. */
  commit({ sync = false } = {}): Promise<void> {
    this.#clock.clearTimeout(this.#timer);
    this.#timer = undefined;
    const events = this.#unwritten;
    this.#unwritten = [];
    if (events.length === 0 && !sync) return this.#writing;
    this.#writing = this.#writing.then(() => this.#write(events, sync));
    // `failed$` has told of it, so a caller that does not wait need not catch.
    this.#writing.catch(() => {});
    return this.#writing;
  }

  /** An event lists the masks in it, since a later run may not have the same variables. */
  #masked(draft: EventDraft): EventDraft {
    const safe = this.#masker.redact(draft);
    const masks = this.#masker.masksIn(safe);
    return masks.length > 0 ? { ...safe, masks } : safe;
  }

  async #write(events: JournalEvent[], sync: boolean): Promise<void> {
    try {
      await this.#lease.append(events, { sync });
    } catch (cause) {
      const error = new Error(`Could not write the journal: ${messageOf(cause)}`, { cause });
      this.failure = error;
      this.failed$.next(error);
      throw error;
    }
    for (const event of events) this.stored$.next(event);
  }
}
