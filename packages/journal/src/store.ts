import { type Command, type JournalEvent, messageOf, Summary } from "@troupe/protocol";
import * as z from "zod";
import { decodeCommit, encodeCommit, FIRST_LINE } from "./commit-text.ts";
import { openJournalFile } from "./schema.ts";
import { codeOf, type Database } from "./sqlite.ts";

export interface TreeRow {
  id: number;
  rootId: string;
  /** Who took the lease last and has not given it back. They may be dead. */
  owner: string | null;
  lastSeq: number;
  summary: string | null;
}

const TREES = `
  SELECT id, root_id AS rootId, owner, last_seq AS lastSeq, json AS summary
  FROM trees LEFT JOIN summaries ON tree = id`;

/** The journal's SQL. It knows who owns a tree, but not whether they live. Changes belong inside `write`. */
export class Store {
  readonly db: Database;
  readonly #path: string;

  constructor(path: string) {
    this.db = openJournalFile(path);
    this.#path = path;
  }

  write<Result>(work: () => Result, { sync = false } = {}): Result {
    if (sync) this.db.exec("PRAGMA synchronous = FULL");
    try {
      return this.db.transaction(work);
    } catch (cause) {
      const code = codeOf(cause);
      if (!code.startsWith("SQLITE_")) throw cause;
      throw new Error(`Cannot write to the journal ${this.#path}: ${reasonFor(code) ?? messageOf(cause)}`, { cause });
    } finally {
      if (sync) this.db.exec("PRAGMA synchronous = NORMAL");
    }
  }

  tree(rootId: string): TreeRow | undefined {
    return this.db.all<TreeRow>(`${TREES} WHERE root_id = ?`, rootId)[0];
  }

  startedTrees(): TreeRow[] {
    return this.db.all<TreeRow>(`${TREES} WHERE last_seq > 0 ORDER BY id DESC`);
  }

  events({ id, rootId }: TreeRow, after: number, { forFold = false } = {}): JournalEvent[] {
    const sql = `
      SELECT last_seq AS lastSeq, ${forFold ? FIRST_LINE : "json"} AS json
      FROM events WHERE tree = ? AND last_seq > ? ORDER BY last_seq`;
    return this.db.all<{ lastSeq: number; json: string }>(sql, id, after).flatMap(({ lastSeq, json }) => {
      try {
        return decodeCommit(json).filter(({ seq }) => seq > after);
      } catch (cause) {
        const fault = cause instanceof z.ZodError ? z.prettifyError(cause) : messageOf(cause);
        throw new Error(`Task ${rootId} in ${this.#path} is damaged at or before event ${lastSeq}: ${fault}`, {
          cause,
        });
      }
    });
  }

  insertTree(rootId: string): void {
    this.db.run("INSERT INTO trees (root_id) VALUES (?)", rootId);
  }

  deleteTree(tree: number): void {
    this.db.run("DELETE FROM trees WHERE id = ?", tree);
  }

  setOwner(tree: number, owner: string | null, summary?: Summary): void {
    this.db.run("UPDATE trees SET owner = ? WHERE id = ?", owner, tree);
    if (summary) this.db.run("REPLACE INTO summaries (tree, json) VALUES (?, ?)", tree, JSON.stringify(summary));
    else this.db.run("DELETE FROM summaries WHERE tree = ?", tree);
  }

  /** False if the tree has another owner, or if there would be a gap: nothing may follow an append that failed. */
  appendIfNext({ id, owner }: TreeRow, events: readonly JournalEvent[]): boolean {
    const first = events[0]?.seq;
    const mark = "UPDATE trees SET last_seq = last_seq + ?, appends = appends + 1 WHERE id = ? AND owner = ?";
    if (first === undefined) return this.db.run(mark, 0, id, owner) > 0;
    if (events.some(({ seq }, index) => seq !== first + index)) return false;
    if (this.db.run(`${mark} AND last_seq = ?`, events.length, id, owner, first - 1) === 0) return false;
    this.db.run("INSERT INTO events VALUES (?, ?, ?)", id, first + events.length - 1, encodeCommit(events));
    return true;
  }

  insertCommand(tree: number, command: Command): number {
    this.db.run("INSERT INTO inbox (tree, json) VALUES (?, ?)", tree, JSON.stringify(command));
    return Number(this.db.all("SELECT last_insert_rowid() AS seq")[0]?.seq);
  }
}

/** A summary only saves folding the events, so one that cannot be read counts as absent. */
export function summaryOf({ summary }: TreeRow): Summary | undefined {
  try {
    return summary === null ? undefined : Summary.parse(JSON.parse(summary));
  } catch {
    return undefined;
  }
}

function reasonFor(code: string): string | undefined {
  if (code === "SQLITE_FULL") return "the disk is full.";
  // SQLite reports a quota or a limit on file size as it does a broken disk.
  if (code.startsWith("SQLITE_IOERR")) return "the disk is full, over its quota or failing.";
  if (code.startsWith("SQLITE_BUSY")) return "another process keeps it locked.";
  return undefined;
}
