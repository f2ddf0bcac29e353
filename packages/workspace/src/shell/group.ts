import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { onDeath } from "./guard.ts";
import { hasMark, markPattern, readProc } from "./mark.ts";

const GRACE_MS = 2000;
const STOP_POLL_MS = 10;
const IDLE_POLL_MS = 500;

/** After its name, a process's `stat` has its state, parent, group and session. */
const GUARD = `id=$1; mark=$2; kill -s KILL -- "-$id"
for file in /proc/[0-9]*/stat; do
  read -r line < "$file" && set -- \${line##*) } && [ "$4" = "$id" ] && kill -s KILL -- "-$3"
done
for file in $(command -p grep -lsE "$mark" /proc/[0-9]*/limits /proc/[0-9]*/environ); do
  read -r line < "\${file%/*}/stat" && set -- \${line##*) } && kill -s KILL -- "-$3"
done`;

/** A process group that leads a session. On Linux it takes in the session's other groups, and marked daemons. */
export interface ProcessGroup {
  id: number;
  /** Resolves when its last process has ended, those in the background included. */
  gone: Promise<void>;
  /** Ends all of its processes, and resolves when they are gone. */
  stop(): Promise<void>;
  /** Lets it go on after this process has ended. */
  disown(): void;
}

/** Gives the ids of the process groups that are still alive. */
type FindGroups = () => number[];

/** `mark` is the one that the leader was started with. */
export function superviseGroup(groupId: number, mark: string, leaderClosed: Promise<unknown>): ProcessGroup {
  const guard = onDeath(GUARD, [String(groupId), markPattern(mark)]);
  const findGroups = groupFinder(groupId, mark);
  let over = false;
  let finish = () => {};
  const gone = new Promise<void>((resolve) => {
    finish = () => {
      over = true;
      guard.dismiss();
      resolve();
    };
  });
  void leaderClosed.then(() => groupEnded(findGroups)).then(finish);
  return {
    id: groupId,
    gone,
    disown: guard.dismiss,
    async stop() {
      // The id of a group that is gone may be someone else's by now.
      if (over) return;
      await endGroup(findGroups);
      await leaderClosed;
      finish();
    },
  };
}

/** Resolves when the group has ended by itself. The wait does not keep this process alive. */
async function groupEnded(findGroups: FindGroups): Promise<void> {
  while (findGroups().length > 0) await sleep(IDLE_POLL_MS, undefined, { ref: false });
}

/** Asks the group to end, then makes it. Resolves when it is gone, or has outlasted SIGKILL by the grace period. */
async function endGroup(findGroups: FindGroups): Promise<void> {
  for (const signal of ["SIGTERM", "SIGKILL"] as const) {
    for (const id of findGroups()) send(id, signal);
    const deadline = performance.now() + GRACE_MS;
    while (performance.now() < deadline) {
      if (findGroups().length === 0) return;
      await sleep(STOP_POLL_MS);
    }
  }
}

function send(groupId: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-groupId, signal);
  } catch {
    return false;
  }
}

function groupFinder(sessionId: number, mark: string): FindGroups {
  if (process.platform !== "linux") return () => (send(sessionId, 0) ? [sessionId] : []);
  const since = statusOf(String(sessionId))?.startedAt ?? 0;
  return () => {
    const groups = readdirSync("/proc").flatMap((pid) => {
      const status = /^\d+$/.test(pid) ? statusOf(pid) : undefined;
      // In a container without an init process nobody collects orphans, and they would seem to live for ever.
      if (!status || status.state === "Z") return [];
      return status.session === sessionId || (status.startedAt >= since && hasMark(pid, mark)) ? [status.group] : [];
    });
    return [...new Set(groups)];
  };
}

function statusOf(pid: string) {
  const line = readProc(pid, "stat");
  if (!line) return undefined;
  const fields = line.slice(line.lastIndexOf(")") + 2).split(" ", 20);
  return { state: fields[0], group: Number(fields[2]), session: Number(fields[3]), startedAt: Number(fields[19]) };
}
