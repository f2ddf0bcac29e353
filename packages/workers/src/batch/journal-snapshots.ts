import type { Journal, JournalEvent, Lease } from "@troupe/protocol";

export interface SnapshotTransport {
  push(snapshot: string): Promise<void>;
  pull(snapshot: string): Promise<void>;
}

function snapshotsNamedBy(event: JournalEvent): (string | undefined)[] {
  switch (event.type) {
    case "task.created":
    case "call.delegated":
      return [event.base];
    case "call.started":
    case "checkpoint.saved":
      return [event.snapshot];
    case "copy.saved":
    case "copy.dropped":
      return [event.head];
    case "repository.saved":
      return [event.repository?.snapshot, event.ownBase];
    case "move.planned": {
      const { move } = event;
      return [move.from, move.to, "head" in move ? move.head : undefined, "base" in move ? move.base : undefined];
    }
    default:
      return [];
  }
}

export const snapshotsIn = (events: readonly JournalEvent[]): Set<string> =>
  new Set(events.flatMap(snapshotsNamedBy).filter((snapshot) => snapshot !== undefined));

/** A journal whose snapshots travel with it: out before the events that name them, and in with those that are read. */
export function withSnapshots(journal: Journal, { push, pull }: SnapshotTransport): Journal {
  const carrying = (lease: Lease): Lease => ({
    async append(events, options) {
      for (const snapshot of snapshotsIn(events)) await push(snapshot);
      await lease.append(events, options);
    },
    inbox: (seq) => lease.inbox(seq),
    release: (summary) => lease.release(summary),
  });

  return {
    create: (rootId) => journal.create(rootId).then(carrying),
    acquire: (rootId) => journal.acquire(rootId).then(carrying),
    async read(rootId, seq) {
      const events = await journal.read(rootId, seq);
      for (const snapshot of snapshotsIn(events)) await pull(snapshot);
      return events;
    },
    find: (rootId) => journal.find(rootId),
    list: () => journal.list(),
    post: (rootId, command) => journal.post(rootId, command),
    commands: (rootId, seq) => journal.commands(rootId, seq),
    remove: (rootId) => journal.remove(rootId),
    close: () => journal.close(),
  };
}
