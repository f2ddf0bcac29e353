import { setTimeout as sleep } from "node:timers/promises";
import { UsageError } from "@troupe/protocol";
import type { Controller } from "./controller.ts";

const POLL_MS = 50;

/** Quits. If this process is at work on a task, the person first chooses whether it goes on without them. */
export async function quit(ui: Controller): Promise<void> {
  const { session } = ui;
  if (!session.busy || session.runsElsewhere) return ui.close();
  if (ui.aside) throw new UsageError(ui.says.stillDoing);
  const words = ui.says.leave;
  const items = () => [
    { label: words.running, detail: session.isChanging ? words.afterCommand : undefined, value: "soon" },
    { label: words.stop, detail: words.resumable, value: "stop" },
    ...(session.isChanging ? [{ label: words.now, detail: words.cutsCommand, value: "now" }] : []),
  ];
  const choice = await ui.choose({ title: words.title, items });
  if (choice === undefined) return;
  // A request can be sent again by the next process, but a command cannot move to it.
  const waitForChanges = async ({ signal }: { signal: AbortSignal }) => {
    while (session.isChanging && !signal.aborted) await sleep(POLL_MS);
    return !signal.aborted;
  };
  ui.leavesRunning = choice !== "stop";
  const hasToWait = choice === "soon" && session.isChanging;
  if (!hasToWait || (await ui.doAside(words.waiting, waitForChanges))) ui.close();
  else ui.leavesRunning = false;
}
