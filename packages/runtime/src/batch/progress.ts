import { isDeepStrictEqual } from "node:util";
import { type BatchSummary, type Ledger, Row, type Stop, summariseBatch, withTotalUsage } from "@troupe/batch";
import { Subject } from "rxjs";
import type { BatchEvent } from "./api.ts";

/** Reads what has happened to a batch from its ledger, since the rows may run anywhere. */
export class Progress {
  readonly events$ = new Subject<BatchEvent>();
  readonly stops$ = new Subject<Stop["status"]>();
  summary: BatchSummary | undefined;
  readonly #ledger: Ledger;
  readonly #warned = new Set<string>();
  #ended = 0;
  #looking: Promise<unknown> = Promise.resolve();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /** Each warning is given once a run, however many rows have it. */
  warn(message: string): void {
    if (!this.#warned.has(message)) this.events$.next({ type: "warning", message });
    this.#warned.add(message);
  }

  /** Tells of what is new since the last look. */
  look(): Promise<void> {
    const looked = this.#looking.then(() => this.#look());
    this.#looking = looked.catch(() => {});
    return looked;
  }

  async #look(): Promise<void> {
    const ledger = this.#ledger;
    for (let rows = await ledger.rows("ended", this.#ended); rows.length > 0; ) {
      for (const row of rows) this.events$.next({ type: "row.ended", row: Row.parse(withTotalUsage(row)) });
      this.#ended += rows.length;
      rows = await ledger.rows("ended", this.#ended);
    }
    const [head, tally] = await Promise.all([ledger.head(), ledger.tally()]);
    if (head.stop) this.stops$.next(head.stop.status);
    const summary = summariseBatch(ledger.id, head, tally, { live: true });
    if (!isDeepStrictEqual(summary, this.summary)) this.events$.next({ type: "batch.progress", summary });
    this.summary = summary;
  }
}
