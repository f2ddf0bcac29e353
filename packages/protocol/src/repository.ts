import * as z from "zod";

/** What git has done in a task's copy, kept in the store so that it outlives the copy. */
export const SavedRepository = z.object({
  /** Holds the repository: its refs, stash, index and new objects. */
  snapshot: z.string(),
  /** Absent if HEAD is detached. */
  branch: z.string().optional(),
  /** Those made there that HEAD reaches, oldest first. */
  commits: z.array(z.object({ id: z.string(), subject: z.string() })),
  /** How many git commands that can change files have run there. */
  logged: z.int(),
  /** It was saved on a worker, and so holds nothing that another worker may not see. */
  fromWorker: z.boolean().optional(),
});
export type SavedRepository = z.infer<typeof SavedRepository>;
