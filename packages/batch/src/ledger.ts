import { UsageError } from "@troupe/protocol";
import * as z from "zod";
import { BatchMove, BatchRecord, type Stop } from "./record.ts";
import { outlineOf, type RowOutline, StoredRow } from "./row.ts";
import type { BatchStore, ListName } from "./store.ts";
import { MAX_ROWS } from "./table/table.ts";
import { type Tally, tallyChange } from "./tally.ts";

const PAGE_ROWS = 200;
const MAX_MOVES = 10_000;

const RunState = BatchRecord.pick({ config: true, stop: true });

/** The name under which a member of the record is stored. */
const fieldOf = (name: string): string => (name === "config" ? "terms" : name);

/** An id is any text, and JSON makes it text that any store can hold. */
const keyOf = (rowId: string): string => JSON.stringify(rowId);

const dependentsField = (rowId: string): string => `dependents ${keyOf(rowId)}`;

/** One batch's record, which its coordinator, its workers and any onlooker share. */
export class Ledger {
  readonly id: string;
  readonly store: BatchStore;

  constructor(store: BatchStore, id: string) {
    this.store = store;
    this.id = id;
  }

  async find(): Promise<BatchRecord | undefined> {
    const members = await this.#members(Object.keys(BatchRecord.shape));
    return members.config === undefined ? undefined : BatchRecord.parse(members);
  }

  async record(): Promise<BatchRecord> {
    const record = await this.find();
    if (!record) throw new UsageError(`There is no batch with the id ${this.id}.`);
    return record;
  }

  /** The small part of the batch's record that a running row must keep reading. */
  async runState(): Promise<Pick<BatchRecord, "config" | "stop">> {
    return RunState.parse(await this.#members(Object.keys(RunState.shape)));
  }

  /** Stores what is too large for the batch's record, or concerns one backend only. `undefined` deletes it. */
  attach(name: string, value: object | undefined): Promise<void> {
    return this.store.setFields(this.id, { [name]: JSON.stringify(value) ?? null });
  }

  async attachment(name: string): Promise<unknown> {
    return (await this.#members([name]))[name];
  }

  /** Replaces the members that are named; `undefined` deletes one. */
  note(members: Partial<BatchRecord>): Promise<void> {
    const fields = Object.entries(members).map(([name, value]) => [fieldOf(name), JSON.stringify(value) ?? null]);
    return this.store.setFields(this.id, Object.fromEntries(fields));
  }

  /** The first reason stands, but an interruption outranks the others, since it does more. */
  stop(stop: Stop): Promise<void> {
    if (stop.status === "interrupted") return this.note({ stop });
    return this.store.setIfAbsent(this.id, "stop", JSON.stringify(stop));
  }

  tally(): Promise<Tally> {
    return this.store.tally(this.id);
  }

  async row(rowId: string): Promise<StoredRow | undefined> {
    return (await this.#rows([keyOf(rowId)]))[0];
  }

  async rows(list: Exclude<ListName, "moves">, offset: number, limit = PAGE_ROWS): Promise<StoredRow[]> {
    return this.#rows(await this.store.slice(this.id, list, offset, limit));
  }

  /** Every row in the table's order, with a page of them in memory. */
  async *[Symbol.asyncIterator](): AsyncGenerator<StoredRow> {
    for (let offset = 0; ; offset += PAGE_ROWS) {
      const keys = await this.store.slice(this.id, "order", offset, PAGE_ROWS);
      yield* await this.#rows(keys);
      if (keys.length < PAGE_ROWS) return;
    }
  }

  /** By id, in the table's order. */
  async outlines(): Promise<Map<string, RowOutline>> {
    const outlines = new Map<string, RowOutline>();
    for await (const row of this) outlines.set(row.id, outlineOf(row));
    return outlines;
  }

  /** For each row that others need: those that this run is to start after it. A running row's own record is its worker's. */
  setDependents(dependents: ReadonlyMap<string, string[]>): Promise<void> {
    const fields = [...dependents].map(([rowId, ids]) => [dependentsField(rowId), JSON.stringify(ids)]);
    return this.store.setFields(this.id, Object.fromEntries(fields));
  }

  async dependents(rowId: string): Promise<string[]> {
    return z.array(z.string()).parse((await this.attachment(dependentsField(rowId))) ?? []);
  }

  /** Holds until the batch's next run. */
  cancelRow(rowId: string): Promise<void> {
    return this.store.append(this.id, "cancelled", keyOf(rowId));
  }

  async isCancelled(rowId: string): Promise<boolean> {
    return (await this.store.slice(this.id, "cancelled", 0, MAX_ROWS)).includes(keyOf(rowId));
  }

  /** Asks the process that runs the rows to run this one again. */
  wakeRow(rowId: string): Promise<void> {
    return this.store.append(this.id, "woken", keyOf(rowId));
  }

  async wokenRows(offset: number): Promise<string[]> {
    return (await this.store.slice(this.id, "woken", offset, MAX_ROWS)).map((key) => z.string().parse(JSON.parse(key)));
  }

  /** The row that a task is the present try of. */
  async rowOfTask(taskId: string): Promise<StoredRow | undefined> {
    for await (const row of this) if (row.taskId === taskId) return row;
    return undefined;
  }

  setOrder(rowIds: readonly string[]): Promise<void> {
    return this.store.replace(this.id, "order", rowIds.map(keyOf));
  }

  /** Gives the row as it was stored, or nothing if someone else has written since `before` was read. */
  async swap(before: StoredRow | undefined, after: StoredRow): Promise<StoredRow | undefined> {
    const row = { ...after, version: (before?.version ?? 0) + 1 };
    const swap = { key: keyOf(row.id), version: row.version, json: JSON.stringify(row) };
    return (await this.store.swap(this.id, { ...swap, tally: tallyChange(before, row) })) ? row : undefined;
  }

  /** Changes a row whoever else is writing it. `change` may be called again, and gives nothing to leave the row be. */
  async update(rowId: string, change: (row: StoredRow | undefined) => StoredRow | undefined) {
    for (;;) {
      const before = await this.row(rowId);
      const after = change(before);
      const stored = after && (await this.swap(before, after));
      if (stored || !after) return stored;
    }
  }

  announceEnd(rowId: string): Promise<void> {
    return this.store.append(this.id, "ended", keyOf(rowId));
  }

  async moved(move: BatchMove): Promise<void> {
    await this.store.append(this.id, "moves", JSON.stringify(move));
    await this.note({ move });
  }

  async moves(): Promise<BatchMove[]> {
    return (await this.store.slice(this.id, "moves", 0, MAX_MOVES)).map((json) => BatchMove.parse(JSON.parse(json)));
  }

  async #members(names: readonly string[]): Promise<Record<string, unknown>> {
    const values = await this.store.fields(this.id, names.map(fieldOf));
    return Object.fromEntries(values.flatMap((json, n) => (json === undefined ? [] : [[names[n], JSON.parse(json)]])));
  }

  async #rows(keys: readonly string[]): Promise<StoredRow[]> {
    const rows = await this.store.rows(this.id, keys);
    return rows.flatMap((json) => (json === undefined ? [] : StoredRow.parse(JSON.parse(json))));
  }
}
