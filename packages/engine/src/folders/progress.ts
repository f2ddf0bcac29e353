import { taskOf } from "@troupe/protocol";
import type { RunContext } from "../run/context.ts";

const EVERY_MS = 1000;

/** While the work lasts, shows its `status` as output of the call that waits for it. */
export async function withProgress<T>(run: RunContext, taskId: string, status: () => string, work: () => Promise<T>) {
  const { state, clock, feed } = run;
  let timer = clock.setTimeout(() => show(1), EVERY_MS);
  function show(seconds: number): void {
    const callId = taskOf(state, taskId).reply?.calls.find(({ outcome }) => !outcome)?.call.id;
    if (callId) feed.delta({ type: "output.delta", taskId, callId, text: `[${status()}, ${seconds} s]\n` });
    timer = clock.setTimeout(() => show(seconds + 1), EVERY_MS);
  }
  return work().finally(() => clock.clearTimeout(timer));
}
