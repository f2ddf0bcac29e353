import type { JournalEvent, Lease, Summary } from "@troupe/protocol";
import type { GroupCommit } from "./group-commit.ts";
import type { Inboxes } from "./inbox.ts";
import type { Store, TreeRow } from "./store.ts";

interface Shared {
  store: Store;
  commits: GroupCommit;
  inboxes: Inboxes;
}

/** The lease of a tree that was just given to `owner`. Every write checks, under the write lock, that it still is. */
export function createLease(tree: TreeRow, { store, commits, inboxes }: Shared, onEnd: () => void): Lease {
  let released = false;
  const lost = () => new Error(`This process no longer holds the lease on task ${tree.rootId}.`);

  function append(events: readonly JournalEvent[]): void {
    if (store.appendIfNext(tree, events)) return;
    const { owner, lastSeq = 0 } = store.tree(tree.rootId) ?? {};
    if (owner !== tree.owner) throw lost();
    const stray = events.findIndex(({ seq }, index) => seq !== lastSeq + index + 1);
    throw new Error(`The next event of task ${tree.rootId} must be ${lastSeq + stray + 1}, not ${events[stray]?.seq}.`);
  }

  function release(summary: Summary | undefined): void {
    const { owner, lastSeq } = store.tree(tree.rootId) ?? {};
    if (owner !== tree.owner) return;
    if (lastSeq === 0) store.deleteTree(tree.id);
    else store.setOwner(tree.id, null, summary);
  }

  return {
    append: (events, options) => (released ? Promise.reject(lost()) : commits.write(() => append(events), options)),
    inbox: inboxes.open(tree.id),
    async release(summary) {
      if (released) return;
      released = true;
      inboxes.close(tree.id);
      await commits.write(() => release(summary)).finally(onEnd);
    },
  };
}
