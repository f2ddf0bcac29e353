import { isDeepStrictEqual } from "node:util";
import { KeyedLock } from "@troupe/protocol";
import { Subject } from "rxjs";
import type { BatchEvent } from "../api.ts";
import type { Ledger } from "../ledger.ts";
import type { Stop } from "../record.ts";
import { Row, withTotalUsage } from "../row.ts";
import type { BatchSummary } from "../summary.ts";
import { summariseBatch } from "../summary.ts";

/** Reads what has happened to a batch from its ledger, since the rows may run anywhere. */
export class BatchWatcher {
  readonly events$ = new Subject<BatchEvent>();
  readonly stops$ = new Subject<Stop["status"]>();
  summary: BatchSummary | undefined;
  readonly #ledger: Ledger;
  readonly #warned = new Set<string>();
  #ended = 0;
  readonly #lock = new KeyedLock();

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
    return this.#lock.run(() => this.#look());
  }

  async #look(): Promise<void> {
    const ledger = this.#ledger;
    for (let rows = await ledger.rows("ended", this.#ended); rows.length > 0; ) {
      for (const row of rows) this.events$.next({ type: "row.ended", row: Row.parse(withTotalUsage(row)) });
      this.#ended += rows.length;
      rows = await ledger.rows("ended", this.#ended);
    }
    const [record, tally] = await Promise.all([ledger.record(), ledger.tally()]);
    if (record.stop) this.stops$.next(record.stop.status);
    const summary = summariseBatch(ledger.id, record, tally, { live: true });
    if (!isDeepStrictEqual(summary, this.summary)) this.events$.next({ type: "batch.progress", summary });
    this.summary = summary;
  }
}
