import { join, resolve } from "node:path";
import {
  Command,
  type InboxEntry,
  type Journal,
  type JournalEvent,
  type Lease,
  RootId,
  type TreeRecord,
  UsageError,
} from "@troupe/protocol";
import { GroupCommit } from "./group-commit.ts";
import { Inboxes } from "./inbox.ts";
import { createLease } from "./lease.ts";
import { becomeOwner, isAlive, type Owner } from "./owners.ts";
import { Store, summaryOf, type TreeRow } from "./store.ts";

/** Opens the journal under `home`, which any number of processes may share. Throws a `UsageError` if it cannot. */
export const openJournal = (home: string): Journal => new SqliteJournal(resolve(home));

class SqliteJournal implements Journal {
  readonly #store: Store;
  readonly #commits: GroupCommit;
  readonly #inboxes: Inboxes;
  readonly #ownersFolder: string;
  readonly #leases = new Map<number, Lease>();
  /** One for all leases, and only while there are any. */
  #owner: Owner | undefined;

  constructor(home: string) {
    this.#store = new Store(join(home, "journal.db"));
    this.#commits = new GroupCommit(this.#store);
    this.#inboxes = new Inboxes(this.#store.db);
    this.#ownersFolder = join(home, "owners");
  }

  async create(rootId: string): Promise<Lease> {
    const problem = RootId.safeParse(rootId).error?.issues[0]?.message;
    if (problem) throw new UsageError(`Cannot use the id ${JSON.stringify(rootId)}: ${problem}.`);
    return this.#lease(() => {
      const old = this.#store.tree(rootId);
      if (old && this.#exists(old)) throw new UsageError(`A task with the id ${rootId} already exists.`);
      if (old) this.#store.deleteTree(old.id);
      this.#store.insertTree(rootId);
      return this.#store.tree(rootId) as TreeRow;
    });
  }

  async acquire(rootId: string): Promise<Lease> {
    // Asked first without the write lock, which a stopped holder may have.
    this.#idleTree(rootId);
    return this.#lease(() => this.#idleTree(rootId));
  }

  async read(rootId: string, seq = 0, options?: { forFold?: boolean }): Promise<JournalEvent[]> {
    return this.#store.events(this.#tree(rootId), seq, options);
  }

  async find(rootId: string): Promise<TreeRecord | undefined> {
    const tree = this.#store.tree(rootId);
    return tree && this.#exists(tree) ? recordOf(tree, this.#isHeld(tree)) : undefined;
  }

  async list(): Promise<TreeRecord[]> {
    const probed = new Map<string, boolean>();
    return this.#store.startedTrees().map((tree) => recordOf(tree, this.#isHeld(tree, probed)));
  }

  async post(rootId: string, command: Command): Promise<number> {
    // A bad command, once stored, would break the inbox of every later owner.
    const parsed = Command.safeParse(command);
    if (!parsed.success) {
      const faults = parsed.error.issues.map((issue) => [...issue.path, issue.message].join(": "));
      throw new UsageError(`Invalid command: ${faults.join("; ")}`);
    }
    const { id } = this.#tree(rootId);
    const seq = this.#store.write(() => this.#store.insertCommand(id, parsed.data), { sync: true });
    this.#inboxes.ring(id);
    return seq;
  }

  async commands(rootId: string, seq: number): Promise<InboxEntry[]> {
    return this.#inboxes.read(this.#tree(rootId).id, seq);
  }

  async remove(rootId: string): Promise<void> {
    this.#store.write(() => this.#store.deleteTree(this.#idleTree(rootId).id));
  }

  async close(): Promise<void> {
    // A lease that cannot be written off lapses anyway when its owner retires.
    const released = Promise.allSettled([...this.#leases.values()].map((lease) => lease.release()));
    this.#commits.flush();
    this.#store.db.close();
    await released;
  }

  /** Takes the tree that `choose` returns, in the same transaction. */
  #lease(choose: () => TreeRow): Lease {
    try {
      const tree = this.#store.write(() => {
        const chosen = choose();
        this.#owner ??= becomeOwner(this.#ownersFolder);
        this.#store.setOwner(chosen.id, this.#owner.id);
        return { ...chosen, owner: this.#owner.id };
      });
      const shared = { store: this.#store, commits: this.#commits, inboxes: this.#inboxes };
      const lease = createLease(tree, shared, () => {
        this.#leases.delete(tree.id);
        this.#retireIfIdle();
      });
      this.#leases.set(tree.id, lease);
      return lease;
    } finally {
      this.#retireIfIdle();
    }
  }

  #retireIfIdle(): void {
    if (this.#leases.size > 0) return;
    this.#owner?.retire();
    this.#owner = undefined;
  }

  #isHeld({ id, owner }: TreeRow, probed = new Map<string, boolean>()): boolean {
    if (owner === null) return false;
    if (owner === this.#owner?.id) return this.#leases.has(id);
    const alive = probed.get(owner) ?? isAlive(this.#ownersFolder, owner);
    probed.set(owner, alive);
    return alive;
  }

  /** A tree whose creator died before its first event never began. */
  #exists(tree: TreeRow): boolean {
    return tree.lastSeq > 0 || this.#isHeld(tree);
  }

  #tree(rootId: string): TreeRow {
    const tree = this.#store.tree(rootId);
    if (!tree || !this.#exists(tree)) throw new UsageError(`There is no task with the id ${rootId}.`);
    return tree;
  }

  #idleTree(rootId: string): TreeRow {
    const tree = this.#tree(rootId);
    if (this.#isHeld(tree)) throw new UsageError(`Task ${rootId} is running. Stop it or let it finish first.`);
    return tree;
  }
}

const recordOf = (tree: TreeRow, held: boolean): TreeRecord => ({
  rootId: tree.rootId,
  held,
  // That of a large tree takes long to parse, and most callers only ask who holds the tree.
  get summary() {
    return summaryOf(tree);
  },
});
