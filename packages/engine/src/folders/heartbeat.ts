import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { onDeath } from "@troupe/workspace";

const INTERVAL_MS = 1000;

/** While a call runs, a file's date keeps saying so. After a crash, it says how long the call can have been at work. */
export interface Heartbeat {
  during<Result>(work: () => Promise<Result>): Promise<Result>;
  /** By the file system's clock. */
  lastMs(): number;
}

export function createHeartbeat(file: string): Heartbeat {
  function beat(): void {
    try {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      writeFileSync(file, "\n");
    } catch {
      // With an older date, a restore only leaves more alone.
    }
  }
  return {
    during(work) {
      beat();
      // The guard notes the very moment of a kill. The timer is for a power cut, which leaves no guard.
      const guard = onDeath('echo > "$1"', [file]);
      const timer = setInterval(beat, INTERVAL_MS).unref();
      return work().finally(() => {
        clearInterval(timer);
        guard.dismiss();
        beat();
      });
    },
    lastMs: () => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0,
  };
}
