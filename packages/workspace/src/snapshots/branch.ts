import type { Database } from "./database.ts";
import { line } from "./git.ts";
import { findRepository, unlessBroken } from "./repository.ts";

/** The branch that a folder has checked out, or the commit if its HEAD is detached. Undefined outside a repository. */
export async function currentBranch(db: Database, folder: string): Promise<string | undefined> {
  const repository = await findRepository(db, folder);
  const branch = await unlessBroken(repository?.git(["branch", "--show-current"]));
  if (!repository || !branch) return undefined;
  return line(branch) || line(await repository.git(["rev-parse", "HEAD"]));
}
