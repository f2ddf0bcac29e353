import assert from "node:assert/strict";
import { applyEvent, foldTree, parseStoredEvent } from "@troupe/protocol";
import { concat, defer, filter, Subject } from "rxjs";

/** One tree's journal and inbox. A kill keeps all that was appended; a power cut keeps only what was synced. */
export class Disk {
  events = [];
  synced = 0;
  #inbox = [];
  #posted$ = new Subject();

  #folded = foldTree("t", []);

  /** What a new run reads, which like the real journal leaves out the moves. It shares no object with `events`. */
  read() {
    return JSON.parse(
      JSON.stringify(this.events.filter(({ type, endsAppend }) => endsAppend || type !== "actor.moved")),
    );
  }

  /** The state of what is stored. */
  fold() {
    for (const event of this.events.slice(this.#folded.seq)) applyEvent(this.#folded, event);
    return this.#folded;
  }

  post(command) {
    const entry = { seq: this.#inbox.length + 1, command };
    this.#inbox.push(entry);
    this.#posted$.next(entry);
  }

  cutPower(dice) {
    // Appends are atomic, so the cut falls between two of them.
    const ends = this.events.flatMap((event, index) => (event.endsAppend && index + 1 >= this.synced ? index + 1 : []));
    this.events.length = dice.pick(ends);
    this.#folded = foldTree("t", []);
  }

  leaseFor(process, dice, appended) {
    return {
      append: (events, { sync }) =>
        process.after(dice.below(3), () => {
          for (const event of events) {
            assert.equal(event.seq, this.events.length + 1, "events are numbered without gaps");
            // No run reads a move back, and they are most of the events.
            this.events.push(
              event.type === "actor.moved" ? event : parseStoredEvent(JSON.parse(JSON.stringify(event))),
            );
          }
          this.events.at(-1).endsAppend = true;
          if (sync) this.synced = this.events.length;
          appended();
          return process.alive ? undefined : new Promise(() => {});
        }),
      inbox: (seq) => defer(() => concat(this.#inbox.slice(seq), this.#posted$.pipe(filter(() => process.alive)))),
      release: async () => {},
    };
  }
}
