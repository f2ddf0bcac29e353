import { randomUUID } from "node:crypto";
import { KeyedLock } from "@troupe/protocol";
import type { Ledger } from "../ledger.ts";
import type { RowOutline, StoredRow } from "../row.ts";
import { categoryOf } from "../row.ts";

/** A blocked row may have had its answer. If not, it blocks again without a request. */
export const isDue = (row: RowOutline): boolean => row.listed && !["succeeded", "failed"].includes(categoryOf(row));

/** The right to run a row and to write its record. A later claim ends it, so a worker that was taken for dead writes nothing. */
export class Claim {
  readonly ledger: Ledger;
  #row: StoredRow;
  readonly #saves = new KeyedLock();

  private constructor(ledger: Ledger, row: StoredRow) {
    this.ledger = ledger;
    this.#row = row;
  }

  /** Gives nothing if the row needs no work. */
  static async take(ledger: Ledger, rowId: string): Promise<Claim | undefined> {
    const turn = { status: "running", error: null, waiting: [], claim: randomUUID() } satisfies Partial<StoredRow>;
    const row = await ledger.update(rowId, (row) => (row && isDue(row) ? { ...row, ...turn } : undefined));
    return row && new Claim(ledger, row);
  }

  get row(): StoredRow {
    return this.#row;
  }

  /** Rejects if the claim has ended. */
  save(changes: Partial<StoredRow>): Promise<void> {
    return this.#saves.run(async () => {
      const row = await this.ledger.swap(this.#row, { ...this.#row, ...changes });
      if (!row) throw new Error(`Someone else has taken over the row ${this.#row.id} of ${this.ledger.id}.`);
      this.#row = row;
    });
  }

  async isLost(): Promise<boolean> {
    const stored = await this.ledger.row(this.#row.id);
    return stored?.claim !== this.#row.claim;
  }
}
