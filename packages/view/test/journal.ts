import { NO_TOKENS, summarise } from "@troupe/protocol";
import { Recording } from "../src/index.ts";

const model = { provider: "p", model: "m" };

/** Each event comes `after` so many milliseconds; 10 by default. */
export function journal(...drafts) {
  let at = 0;
  return drafts.flat(2).map(({ after = 10, ...draft }, index) => {
    at += after;
    return { seq: index + 1, at, taskId: "t", ...draft };
  });
}

export const created = (text) => [
  { type: "task.created", mode: "code", model, workspace: "/w", todos: [] },
  { type: "message.queued", text },
];
export const moved = (tags, more = {}) => ({
  type: "actor.moved",
  machine: "task",
  event: "e",
  state: "s",
  tags,
  ...more,
});
export const spent = { tokens: NO_TOKENS, costUsd: 0 };
export const replied = (...blocks) => ({ type: "reply.received", blocks, stop: "stop", ...spent });

/** The moment after these events of a run that began with the root `t`. */
export function momentAfter(...drafts) {
  const recording = new Recording("t", journal({ type: "run.started", budget: {} }, created("ROOT"), ...drafts));
  const { head: tree } = recording;
  return { recording, tree, seq: tree.seq, at: tree.lastEventAt, root: summarise(tree, "t", { held: true }) };
}
