import { Command, type InboxEntry } from "@troupe/protocol";
import { BehaviorSubject, concatMap, defer, type Observable, type Subject } from "rxjs";
import type { Database } from "./sqlite.ts";

const POLL_MS = 100;

/** Delivers commands to the trees that one journal holds. One query a poll serves them all. */
export class Inboxes {
  readonly #db: Database;
  readonly #bells = new Map<number, Subject<void>>();
  #timer: NodeJS.Timeout | undefined;
  #polledThrough = 0;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Returns the tree's inbox. Until it is closed, the poll keeps the process alive: a command may yet come. */
  open(tree: number): (seq: number) => Observable<InboxEntry> {
    const bell = new BehaviorSubject<void>(undefined);
    this.#bells.set(tree, bell);
    this.#timer ??= setInterval(() => this.#poll(), POLL_MS);
    return (seq) =>
      defer(() => {
        let through = seq;
        return bell.pipe(
          concatMap(() => {
            const entries = this.read(tree, through);
            through = entries.at(-1)?.seq ?? through;
            return entries;
          }),
        );
      });
  }

  /** Makes the tree's subscribers look for new commands now. */
  ring(tree: number): void {
    this.#bells.get(tree)?.next();
  }

  close(tree: number): void {
    this.#bells.get(tree)?.complete();
    this.#bells.delete(tree);
    if (this.#bells.size > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  read(tree: number, after: number): InboxEntry[] {
    return this.#db
      .all<{ seq: number; json: string }>(
        "SELECT seq, json FROM inbox WHERE tree = ? AND seq > ? ORDER BY seq",
        tree,
        after,
      )
      .map(({ seq, json }) => ({ seq, command: Command.parse(JSON.parse(json)) }));
  }

  #poll(): void {
    for (const tree of this.#treesWithNews()) this.ring(tree);
  }

  #treesWithNews(): Set<number> {
    try {
      const posts = this.#db.all<{ seq: number; tree: number }>(
        "SELECT seq, tree FROM inbox WHERE seq > ? ORDER BY seq",
        this.#polledThrough,
      );
      this.#polledThrough = posts.at(-1)?.seq ?? this.#polledThrough;
      return new Set(posts.map((post) => post.tree));
    } catch {
      // A timer has nobody to tell. Each subscriber reads for itself, and gets the error if it lasts.
      return new Set(this.#bells.keys());
    }
  }
}
