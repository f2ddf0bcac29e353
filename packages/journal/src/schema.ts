import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { FORMAT_VERSION, messageOf, UsageError } from "@troupe/protocol";
import { type Database, openDatabase } from "./sqlite.ts";

const TABLES = `
  CREATE TABLE trees (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    root_id TEXT NOT NULL UNIQUE,
    owner TEXT,
    last_seq INTEGER NOT NULL DEFAULT 0,
    -- Makes even an empty append a write, since SQLite flushes to disk only on those.
    appends INTEGER NOT NULL DEFAULT 0
  );
  -- A row is one append: most events are small, and a row costs more than its bytes.
  CREATE TABLE events (
    tree INTEGER NOT NULL REFERENCES trees ON DELETE CASCADE,
    last_seq INTEGER NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (tree, last_seq)
  );
  CREATE TABLE summaries (
    tree INTEGER PRIMARY KEY REFERENCES trees ON DELETE CASCADE,
    json TEXT NOT NULL
  );
  CREATE TABLE inbox (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    tree INTEGER NOT NULL REFERENCES trees ON DELETE CASCADE,
    json TEXT NOT NULL
  );
  CREATE INDEX inbox_by_tree ON inbox (tree, seq);
  PRAGMA user_version = ${FORMAT_VERSION};
`;

/** Takes no write lock unless the file is new, so a busy journal opens at once. */
export function openJournalFile(path: string): Database {
  let db: Database | undefined;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    db = openDatabase(path);
    db.exec("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON");
    if (versionOf(db) === 0) createTables(db);
    const version = versionOf(db);
    if (version > FORMAT_VERSION) {
      throw new Error(`it has format ${version}, and this Troupe reads up to ${FORMAT_VERSION}. Update Troupe.`);
    }
    // The tables are the same, but an older release must not read the events that this one adds.
    if (version < FORMAT_VERSION) db.exec(`PRAGMA user_version = ${FORMAT_VERSION}`);
    // On macOS a plain fsync stops at the drive's cache.
    db.exec("PRAGMA fullfsync = ON");
    return db;
  } catch (cause) {
    db?.close();
    throw new UsageError(`Cannot open the journal ${path}: ${messageOf(cause)}`, { cause });
  }
}

const versionOf = (db: Database): number =>
  db.all<{ user_version: number }>("PRAGMA user_version")[0]?.user_version ?? 0;

function createTables(db: Database): void {
  // Removing a tree then gives its space back. This cannot be turned on later.
  db.exec("PRAGMA auto_vacuum = FULL");
  db.useWal();
  db.transaction(() => {
    if (versionOf(db) === 0) db.exec(TABLES);
  });
}
