import * as z from "zod";

/** What an actor in a state is doing. Code outside the machines reads these, so that states can be renamed freely. */
export const Tag = z.enum([
  /** It waits for room: to send a request, to start a command, or to merge. */
  "slot",
  "model",
  /** It waits before it repeats a failed request. */
  "retry",
  /** The budget is spent, or the provider is out of order. */
  "paused",
  "condensing",
  /** It waits for a person's next message. */
  "message",
  /** A task whose calls are under way. Their executors tell more. */
  "calls",
  "tool",
  /** It waits for an approval or an answer. */
  "person",
  /** Its finished work waits for a person's review. */
  "review",
  "children",
  /** A task whose work is being delivered. The delivery's actor tells more. */
  "delivering",
  "merging",
  "setup",
  "verify",
  /** Work goes on a branch, and perhaps on to a remote. */
  "shipping",
  "stopping",
  /** A batch stores its rows, hands them out, lets those under way finish, writes its results, or leaves them to workers. */
  "preparing",
  "dispatching",
  "draining",
  "reporting",
  "detached",
  /** It can do nothing by itself. When all of a tree's actors rest, only a person can help. */
  "resting",
  "done",
]);
export type Tag = z.infer<typeof Tag>;
