import { setTimeout } from "node:timers/promises";
import type { Tasks } from "@troupe/engine";
import { type LiveEvent, rootIdOf } from "@troupe/protocol";
import type { Frame } from "./api.ts";
import { Deltas, type Progress, type Unstored } from "./deltas.ts";
import { subscribeTo } from "./relay.ts";

const EVENTS_IN_A_FRAME = 2000;
/** How long to wait before asking again: after news, and after none. */
const BUSY_MS = 25;
const QUIET_MS = 150;
/** An empty frame now and then keeps proxies from closing a stream, and shows its reader that it is alive. */
const HEARTBEAT_MS = 10_000;

interface Reader {
  rootId: string;
  /** The sequence number of the last event that it has. */
  after: number;
  signal: AbortSignal;
  /** The folder through which other processes relay their deltas. Without it, only this one's are read. */
  relay?: string;
}

/** Another process's deltas as they stand after the event `seq`, less those that the journal has replaced by then. */
async function caughtUp(tasks: Pick<Tasks, "history">, rootId: string, unstored: Unstored, seq: number) {
  const deltas = new Deltas();
  deltas.load(rootId, unstored);
  const since = unstored.seq < seq && unstored.pieces.length > 0 ? await tasks.history(rootId, unstored.seq) : [];
  for (const event of since) if (event.seq <= seq) deltas.add(event);
  return deltas;
}

/**
 * A tree's events, until the reader goes away. Each frame is read from the journal when its reader
 * is ready for it, so it makes no difference who runs the tree, and no run ever waits for a reader.
 */
export async function* follow(
  tasks: Pick<Tasks, "events$" | "isRunning" | "history">,
  deltas: Deltas,
  { rootId, after, signal, relay }: Reader,
): AsyncGenerator<Frame, void> {
  const progress: Progress = new Map();
  const readRelay = relay === undefined ? undefined : subscribeTo(relay, rootId);
  const relayedWarnings = new Set<string>();
  // No stored event replaces a warning, so each reader keeps them until it has passed them on.
  const warnings: LiveEvent[] = deltas.warnings(rootId);
  let news = new AbortController();
  const subscription = tasks.events$.subscribe((event) => {
    if (rootIdOf(event.taskId) !== rootId) return;
    if (event.type === "warning") warnings.push(event);
    news.abort();
  });
  let seq = after;
  let told: { held: boolean; at: number } | undefined;
  try {
    while (!signal.aborted) {
      news = new AbortController();
      // Asked first: a run that ends between the two questions must not look killed.
      const wasHeld = await tasks.isRunning(rootId);
      // Read before the journal, which then holds every event that these deltas follow.
      const relayed = wasHeld && !deltas.has(rootId) ? readRelay?.() : undefined;
      const stored = await tasks.history(rootId, seq);
      const held = wasHeld || (stored.length > 0 && (await tasks.isRunning(rootId)));
      if (signal.aborted) return;
      seq = stored.at(-1)?.seq ?? seq;
      const live = (relayed ? await caughtUp(tasks, rootId, relayed, seq) : deltas).unread(rootId, seq, progress);
      for (const warning of relayed?.warnings ?? []) {
        if (!relayedWarnings.has(warning.message)) warnings.push(warning);
        relayedWarnings.add(warning.message);
      }
      while (stored.length > EVENTS_IN_A_FRAME) yield { events: stored.splice(0, EVENTS_IN_A_FRAME) };

      const events = [...stored, ...warnings.splice(0), ...live];
      if (events.length > 0 || held !== told?.held || performance.now() - told.at > HEARTBEAT_MS) {
        told = { held, at: performance.now() };
        yield { events, held };
      }
      await setTimeout(BUSY_MS);
      // Another process cannot wake this reader, so it is asked sooner while it has a reply or a command under way.
      const pauseMs = relayed?.pieces.length ? BUSY_MS : QUIET_MS;
      if (events.length === 0) await setTimeout(pauseMs, undefined, { signal: news.signal }).catch(() => {});
    }
  } catch (error) {
    // The journal may have closed in the middle of a read.
    if (!signal.aborted) throw error;
  } finally {
    subscription.unsubscribe();
  }
}
