import { taskOf } from "@troupe/protocol";
import { interval } from "rxjs";
import type { RunContext } from "../run/context.ts";

const EVERY_MS = 1000;

/** While the work lasts, shows its `status` as output of the call that waits for it. */
export async function withProgress<T>(run: RunContext, taskId: string, status: () => string, work: () => Promise<T>) {
  const ticks = interval(EVERY_MS).subscribe((tick) => {
    const callId = taskOf(run.state, taskId).reply?.calls.find(({ outcome }) => !outcome)?.call.id;
    if (callId) run.feed.delta({ type: "output.delta", taskId, callId, text: `[${status()}, ${tick + 1} s]\n` });
  });
  return work().finally(() => ticks.unsubscribe());
}
