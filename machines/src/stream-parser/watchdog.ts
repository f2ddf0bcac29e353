import type { Clock } from "@troupe/protocol";

/**
 * How many times longer a server may show nothing while it is known to be at work. Not for ever, since a gateway goes
 * on sending keep-alives when the model behind it has hung.
 */
export const PATIENCE = 6;

interface Watchdog {
  /** The reply has grown. */
  feed(): void;
  keepAlive(): void;
  stop(): void;
}

/** Calls `onStall` after `limitMs` of silence. Feeding sets no timer, because a reply can have a million deltas. */
export function watchForStall(clock: Clock, limitMs: number, onStall: (silentMs: number) => void): Watchdog {
  const longestMs = limitMs * PATIENCE;
  let fedAt = clock.now();
  let aliveAt = fedAt;
  let timer = clock.setTimeout(check, limitMs);

  function check(): void {
    const allowedMs = Math.min(Math.max(0, aliveAt - fedAt) + limitMs, longestMs);
    const leftMs = fedAt + allowedMs - clock.now();
    if (leftMs > 0) timer = clock.setTimeout(check, leftMs);
    else onStall(allowedMs === longestMs ? longestMs : limitMs);
  }

  return {
    feed() {
      fedAt = clock.now();
    },
    keepAlive() {
      aliveAt = clock.now();
    },
    stop: () => clock.clearTimeout(timer),
  };
}
