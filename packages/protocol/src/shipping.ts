import * as z from "zod";

/** Where a task's work is shipped to. */
export const ShipTarget = z.object({
  branch: z.string(),
  /** Push the branch to `origin`, never by force. */
  push: z.boolean().optional(),
  /** Push it, and open a pull request with `gh` unless it has one. */
  pr: z.boolean().optional(),
});
export type ShipTarget = z.infer<typeof ShipTarget>;

/** The user's `HEAD` when some work began, which is where its branch starts. */
export const BranchStart = z.object({ commit: z.string(), branch: z.string().optional() });
export type BranchStart = z.infer<typeof BranchStart>;

export const Shipped = z.object({
  branch: z.string(),
  /** The branch's tip. Null if there was nothing to commit, and so no branch was made. */
  commit: z.string().nullable(),
  /** That commit was pushed to `origin`. */
  pushed: z.boolean().optional(),
  /** Its pull request. */
  url: z.string().nullable(),
});
export type Shipped = z.infer<typeof Shipped>;

/** The work does not fit the branch, which is as it was. */
export class ShipConflictError extends Error {
  override name = "ShipConflictError";
  readonly paths: string[];

  constructor(why: string, paths: string[]) {
    super(`${why}: ${paths.join(", ")}`);
    this.paths = paths;
  }
}
