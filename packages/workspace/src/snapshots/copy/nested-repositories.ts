// No snapshot holds a `.git`, so commits in a clone or a submodule inside a copy would go with the copy.
import { mkdirSync, readFileSync, realpathSync, renameSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { pathWithin } from "../../paths.ts";
import type { Database } from "../database.ts";
import { fromRaw, statOf, toRaw, unlessMissing } from "../paths.ts";
import { walkIgnored } from "../take/walk-ignored.ts";
import { filesOf } from "../trees.ts";
import { identityOf, readGiven } from "./given.ts";
import { unlessUnreadable } from "./scan.ts";

/** In a reflog: the entries that stand for new commits, as against a clone, a checkout or a fast-forward. */
const NEW_COMMIT = /\t(commit|cherry-pick|revert|am|rebase \((pick|squash|fixup|reword))\b|: Merge made by/;

/**
 * Moves out of a copy the `.git` of each repository inside it in which its task has committed or stashed, and gives
 * the folders of those repositories.
 */
export async function moveNestedRepositories(db: Database, folder: string, options: { head: string; moveTo: string }) {
  const copy = await unlessMissing(realpath(folder));
  if (!copy) return [];
  const taken = new Set(filesOf(db, options.head).keys());
  const { repositories } = await walkIgnored(db, copy, { taken, isWanted: () => false });
  const given = readGiven(db, copy).files;
  const ownLog = (path: string): string => {
    const stats = statOf(join(copy, path));
    const isOwn = stats?.isFile() && given.get(toRaw(path))?.identity !== identityOf(stats);
    return isOwn ? readFileSync(join(copy, path), "latin1") : "";
  };

  const moved: string[] = [];
  // The innermost first: git keeps a submodule's repository inside that of the one above.
  for (const path of repositories.map(fromRaw).reverse()) {
    const gitDir = gitDirOf(copy, path);
    if (!gitDir || !(NEW_COMMIT.test(ownLog(`${gitDir}/logs/HEAD`)) || ownLog(`${gitDir}/logs/refs/stash`))) continue;
    const to = join(options.moveTo, path);
    mkdirSync(dirname(to), { recursive: true, mode: 0o700 });
    if (statOf(to)) renameSync(to, `${to}-${Date.now()}`);
    renameSync(join(copy, gitDir), to);
    // A submodule's settings name its folder in the copy, without which git would refuse to open it.
    await db.git(["config", "--file", join(to, "config"), "--unset", "core.worktree"], { allow: [5] });
    moved.push(dirname(path));
  }
  return moved;
}

/** Where the repository of a `.git` is, relative to the copy, unless it is outside or only a worktree of another. */
function gitDirOf(copy: string, path: string): string | undefined {
  return unlessUnreadable(() => {
    const marker = join(copy, path);
    const named = statOf(marker)?.isFile() ? /^gitdir: (.+)/.exec(readFileSync(marker, "utf8"))?.[1] : ".git";
    const gitDir = named && pathWithin(copy, realpathSync(resolve(dirname(marker), named)));
    return gitDir && gitDir !== ".git" && statOf(join(copy, gitDir, "objects")) ? gitDir : undefined;
  });
}
