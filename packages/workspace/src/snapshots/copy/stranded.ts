import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Database } from "../database.ts";
import { line } from "../git.ts";
import { unlessMissing } from "../paths.ts";
import { gitIn, notInherited, readStart } from "./start.ts";

/**
 * What holds work that was made in a copy and that its files do not come from: the stash, branches, and the ids of
 * commits that were left behind on a detached HEAD.
 */
export async function strandedRefs(db: Database, folder: string): Promise<string[]> {
  const gitDir = join(folder, ".git");
  // Git logs each ref that it moves, and a new copy has no such logs. So most copies need no process here.
  const wasMoved = (ref: string) => existsSync(join(gitDir, "logs", ref));
  const stash = wasMoved("refs/stash") ? ["refs/stash"] : [];
  if (!wasMoved("HEAD") && !wasMoved("refs/heads")) return stash;

  const git = gitIn(db, folder);
  const inherited = notInherited(await readStart(gitDir));
  const isReachedOnlyFrom = async (tip: string, others: string[]) => {
    const args = ["rev-list", "--ignore-missing", "--max-count=1", "--stdin", tip, "--not", "HEAD", ...others, "--"];
    return (await git(args, { input: inherited })).length > 0;
  };
  const branches = line(await git(["for-each-ref", "--format=%(refname)", "refs/heads"])).split("\n");
  const moves = (await unlessMissing(readFile(join(gitDir, "logs", "HEAD"), "utf8"))) ?? "";
  const detached = new Set(moves.match(/(?<=\tcheckout: moving from )[0-9a-f]{40,}/g));

  const stranded = [...stash];
  for (const ref of branches) if (ref && wasMoved(ref) && (await isReachedOnlyFrom(ref, []))) stranded.push(ref);
  for (const id of detached) if (await isReachedOnlyFrom(id, ["--branches"])) stranded.push(id);
  return stranded;
}
