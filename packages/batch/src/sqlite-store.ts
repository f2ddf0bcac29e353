import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { type Database, openDatabase } from "@troupe/journal";
import type { BatchStore } from "./store.ts";

const TABLES = {
  fields: "name TEXT, value TEXT NOT NULL, PRIMARY KEY (batch, name)",
  tally: "name TEXT, value INTEGER NOT NULL, PRIMARY KEY (batch, name)",
  entries: "key TEXT, version INTEGER NOT NULL, json TEXT NOT NULL, PRIMARY KEY (batch, key)",
  items: "list TEXT, n INTEGER, value TEXT NOT NULL, PRIMARY KEY (batch, list, n)",
};

function open(home: string): Database {
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const db = openDatabase(join(home, "batches.db"));
  db.useWal();
  db.exec("PRAGMA synchronous = NORMAL");
  for (const [name, columns] of Object.entries(TABLES)) {
    db.exec(`CREATE TABLE IF NOT EXISTS ${name} (batch TEXT, ${columns})`);
  }
  return db;
}

/** The batches of one machine. Any number of processes may share them. */
export function openSqliteStore(home: string): BatchStore {
  // Most runs have no batch, and so never open the file.
  let opened: Database | undefined;
  const db = () => (opened ??= open(home));
  /** Only the process that runs a batch books its requests. */
  const freeAt = new Map<string, number>();

  const field = (batch: string, name: string) =>
    db().all<{ value: string }>("SELECT value FROM fields WHERE batch = ? AND name = ?", batch, name)[0]?.value;
  const entry = (batch: string, key: string) =>
    db().all<{ version: number; json: string }>(
      "SELECT version, json FROM entries WHERE batch = ? AND key = ?",
      batch,
      key,
    )[0];

  return {
    ids: async () =>
      db()
        .all<{ batch: string }>("SELECT DISTINCT batch FROM fields")
        .map(({ batch }) => batch),
    fields: async (batch, names) => names.map((name) => field(batch, name)),
    rows: async (batch, keys) => keys.map((key) => entry(batch, key)?.json),

    async setFields(batch, fields) {
      db().exec("PRAGMA synchronous = FULL");
      try {
        db().transaction(() => {
          for (const [name, value] of Object.entries(fields)) {
            if (value === null) db().run("DELETE FROM fields WHERE batch = ? AND name = ?", batch, name);
            else db().run("INSERT OR REPLACE INTO fields VALUES (?, ?, ?)", batch, name, value);
          }
        });
      } finally {
        db().exec("PRAGMA synchronous = NORMAL");
      }
    },

    async setIfAbsent(batch, name, value) {
      db().run("INSERT OR IGNORE INTO fields VALUES (?, ?, ?)", batch, name, value);
    },

    swap: async (batch, { key, version, json, tally }) =>
      db().transaction(() => {
        const stored = entry(batch, key);
        if ((stored?.version ?? 0) !== version - 1) return stored?.json === json;
        db().run("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", batch, key, version, json);
        for (const [name, n] of Object.entries(tally)) {
          db().run(
            "INSERT INTO tally VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = value + excluded.value",
            batch,
            name,
            n,
          );
        }
        return true;
      }),

    async tally(batch) {
      const sums = db().all<{ name: string; value: number }>("SELECT name, value FROM tally WHERE batch = ?", batch);
      return Object.fromEntries(sums.map(({ name, value }) => [name, value]));
    },

    async slice(batch, list, offset, limit) {
      const sql = "SELECT value FROM items WHERE batch = ? AND list = ? AND n >= ? AND n < ? ORDER BY n";
      return db()
        .all<{ value: string }>(sql, batch, list, offset, offset + limit)
        .map(({ value }) => value);
    },

    async append(batch, list, item) {
      const next = "SELECT coalesce(max(n) + 1, 0) FROM items WHERE batch = ?1 AND list = ?2";
      db().run(`INSERT INTO items VALUES (?1, ?2, (${next}), ?3)`, batch, list, item);
    },

    replace: async (batch, list, items) =>
      db().transaction(() => {
        db().run("DELETE FROM items WHERE batch = ? AND list = ?", batch, list);
        for (const [n, item] of items.entries())
          db().run("INSERT INTO items VALUES (?, ?, ?, ?)", batch, list, n, item);
      }),

    async book(batch, { afterMs, gapMs }) {
      const now = performance.now();
      const at = Math.max(freeAt.get(batch) ?? 0, now + afterMs);
      freeAt.set(batch, at + gapMs);
      return at - now;
    },

    remove: async (batch) =>
      db().transaction(() => {
        for (const table of Object.keys(TABLES)) db().run(`DELETE FROM ${table} WHERE batch = ?`, batch);
      }),

    close: async () => opened?.close(),
  };
}
