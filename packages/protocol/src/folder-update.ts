import * as z from "zod";

const span = { from: z.string(), to: z.string() };

/** A change that Troupe itself makes to a folder, from one snapshot to another. A crash midway is finished on resume. */
export const FolderUpdate = z.discriminatedUnion("kind", [
  /** A child's work lands in its parent's folder. `head` is the child's side of the merge. */
  z.object({ kind: z.literal("land"), ...span, head: z.string() }),
  /** A child's copy takes in its parent's files, as they were at `base`. */
  z.object({
    kind: z.literal("catch_up"),
    ...span,
    base: z.string(),
    /** What the child must be told before it can land. */
    conflict: z.string().optional(),
  }),
  /** What a call changed on a worker reaches the task's folder. */
  z.object({ kind: z.literal("arrive"), ...span, label: z.string() }),
  z.object({ kind: z.literal("restore"), ...span, label: z.string() }),
]);
export type FolderUpdate = z.infer<typeof FolderUpdate>;
