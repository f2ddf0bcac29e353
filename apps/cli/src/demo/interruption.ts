import type { Run } from "@troupe/runtime";
import type { Script } from "@troupe/testkit/model";
import { JOBS } from "./project.ts";
import { isHalfway } from "./script.ts";

/**
 * Stops the demo's first run at the same point every time: one agent waits for its model, halfway through its job,
 * and the others have finished.
 */
export function createInterruption(script: Script): { script: Script; watch(run: Run): Run } {
  let isHeldBack = false;
  let others = Object.keys(JOBS).length - 1;
  let first: Run | undefined;
  const interruptIfDue = () => isHeldBack && others === 0 && first?.interrupt();
  return {
    async script(request) {
      if (isHalfway(request)) {
        isHeldBack = true;
        interruptIfDue();
        await first?.result;
      }
      return script(request);
    },
    watch(run) {
      first = run;
      run.events$.subscribe((event) => {
        if (event.type !== "step.ended" || !event.result.usage) return;
        others--;
        interruptIfDue();
      });
      return run;
    },
  };
}
