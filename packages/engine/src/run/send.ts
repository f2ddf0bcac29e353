import { setTimeout as sleep } from "node:timers/promises";
import { type Command, foldTree, type Journal, rootIdOf, UsageError } from "@troupe/protocol";
import { previewCommands, whyRejected } from "./inbox.ts";

const POLL_MS = 20;
/** A process that takes longer to read its inbox is starting or stopped. It will still read the command. */
const PATIENCE_MS = 5000;

/** Posts a command to its tree's inbox. Rejects with a `UsageError` if it has no effect, as when it comes too late. */
export async function sendCommand(journal: Journal, command: Command): Promise<void> {
  const rootId = rootIdOf(command.taskId);
  const isRunning = async () => (await journal.find(rootId))?.held ?? false;
  const state = foldTree(rootId, await journal.read(rootId));
  const reject = (reason: string | undefined) => {
    if (reason) throw new UsageError(reason);
  };

  // A decision that is still in the inbox has been made, though the journal does not show it yet.
  const unread = await journal.commands(rootId, state.inboxSeq);
  reject(whyRejected(command, previewCommands(state, unread)));
  if (command.type === "cancel" && command.taskId === rootId && !(await isRunning())) {
    reject(`There is nothing to cancel: ${rootId} is not running.`);
  }
  const seq = await journal.post(rootId, command);
  if (command.type === "cancel") return;

  // Another sender may have been quicker, and the first in the inbox wins.
  const ahead = (await journal.commands(rootId, unread.at(-1)?.seq ?? state.inboxSeq)).filter((one) => one.seq < seq);
  reject(whyRejected(command, previewCommands(state, ahead)));

  // A running tree may have moved on too, which only its own process can tell.
  let after = state.seq;
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    const running = await isRunning();
    const events = await journal.read(rootId, after);
    after = events.at(-1)?.seq ?? after;
    const receipt = events.find((event) => event.type === "inbox.read" && event.through === seq);
    if (receipt?.type === "inbox.read") return reject(receipt.rejected);
    if (running) continue;
    // The run has ended without reading the command, so it waits for the next, unless it is too late by now.
    if (after > state.seq) reject(whyRejected(command, foldTree(rootId, (await journal.read(rootId)).slice(0, after))));
    return;
  }
}
