import { NO_USAGE } from "@troupe/protocol";
import { expect, it } from "vitest";
import { Ledger } from "../src/ledger.ts";
import { newRow } from "../src/row.ts";
import type { BatchStore } from "../src/store.ts";
import { summariseBatch } from "../src/summary.ts";

export const CONFIG = { source: "a.csv", host: "h", out: "/out", apply: false, concurrency: 2, attempts: 1, run: {} };

export const rowOf = (id, more = {}) => ({ ...newRow({ id, prompt: "p", workspace: "/w" }, "b-1-x", "0"), ...more });

/** What every store of batches must do. */
export function batchStoreContract(open: () => Promise<BatchStore>): void {
  async function ledgerOf() {
    const ledger = new Ledger(await open(), "b");
    await ledger.note({ createdAt: 1, config: CONFIG, bases: {} });
    return ledger;
  }

  it("keeps a head, in which the first reason to stop stands", async () => {
    const ledger = await ledgerOf();
    await ledger.stop({ status: "paused", error: "no credit" });
    await ledger.stop({ status: "over_budget" });
    expect(await ledger.runState()).toEqual({ config: CONFIG, stop: { status: "paused", error: "no credit" } });
    await ledger.note({ stop: undefined });
    expect(await ledger.record()).toEqual({ createdAt: 1, config: CONFIG, bases: {} });
    expect(await ledger.store.ids()).toEqual(["b"]);
    await ledger.store.remove("b");
    expect([await ledger.find(), await ledger.store.ids()]).toEqual([undefined, []]);
  });

  it("refuses a write from whoever has missed one, and counts a repeated write once", async () => {
    const ledger = await ledgerOf();
    const first = await ledger.swap(undefined, rowOf("a"));
    const usage = { ...NO_USAGE, requests: 2, costUsd: 0.1 };
    const done = { ...first, status: "completed", usage, durationMs: 30 };
    expect(await ledger.swap(first, done)).toMatchObject({ version: 2 });
    expect(await ledger.swap(first, done)).toMatchObject({ version: 2 });
    expect(await ledger.swap(first, { ...first, status: "failed" })).toBeUndefined();
    expect(summariseBatch("b", await ledger.record(), await ledger.tally(), { live: false })).toMatchObject({
      ...{ status: "completed", usage, meanMs: 30, spentUsd: 0.1 },
      counts: { total: 1, succeeded: 1, failed: 0, waiting: 0 },
    });
  });

  it("gives rows in their order, a page at a time, whatever their ids", async () => {
    const ledger = await ledgerOf();
    const ids = ["__proto__", "a:b\0\ud800", ...Array.from({ length: 250 }, (_, n) => `${250 - n}`)];
    await Promise.all(ids.map((id) => ledger.swap(undefined, rowOf(id))));
    await ledger.setOrder(["replaced"]);
    await ledger.setOrder(ids);
    const all = [];
    for await (const { id } of ledger) all.push(id);
    expect(all).toEqual(ids);
    expect((await ledger.rows("order", 2, 2)).map(({ id }) => id)).toEqual(["250", "249"]);
    expect(await ledger.rows("order", 0, 0)).toEqual([]);
  });

  it("books each request after the last, and after a pause", async () => {
    const { store } = await ledgerOf();
    const hour = 3_600_000;
    const hoursUntil = async (turn) => Math.round((await store.book("b", turn)) / hour);
    expect(await store.book("b", { afterMs: 0, gapMs: hour })).toBe(0);
    expect(await hoursUntil({ afterMs: 0, gapMs: hour })).toBe(1);
    expect(await hoursUntil({ afterMs: 5 * hour, gapMs: 0 })).toBe(5);
    expect(await hoursUntil({ afterMs: 0, gapMs: 0 })).toBe(5);
  });
}
