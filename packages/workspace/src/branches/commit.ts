import { type BranchStart, KeyedLock, ShipConflictError } from "@troupe/protocol";
import { line } from "../snapshots/git.ts";
import { merge } from "../snapshots/merge.ts";
import { foldersAbove, fromRaw, type RawPath } from "../snapshots/paths.ts";
import { differences } from "../snapshots/trees.ts";
import { findOwnBranch, refuseCheckedOut } from "./check.ts";
import { readHead } from "./head.ts";
import { findIgnored } from "./ignored.ts";
import { type OwnCommits, rebuildCommits } from "./own-commits.ts";
import { findRecord, recordsFolder, writeRecord } from "./records.ts";
import type { Message } from "./remote.ts";
import { isAncestor, type UserRepository } from "./repository.ts";
import { listTree, MERGE_TREE, parseMerge, replayChange, SUBMODULE, withSnapshot } from "./trees.ts";

/** A task's changes, and the commits that it made on the way. */
export interface Work {
  /** Names whose work it is. Work from the same source takes the place of what was shipped before. */
  source: string;
  /** What the store keeps its snapshots for. */
  owner: string;
  base: string;
  head: string;
  copies: OwnCommits[];
  /** For whatever its own commits do not hold. */
  message: Message;
}

export interface CommitOptions {
  branch: string;
  /** Where the branch starts if it is new; `HEAD` by default. */
  start?: BranchStart;
  /** Troupe's branches that this work builds on. The branch gets their commits first. */
  stackOn?: string[];
}

export interface Committed {
  /** The branch's tip. Null if there was nothing to commit, and so no branch was made. */
  commit: string | null;
  /** Files that the work changed and that were left out, because git ignores them. */
  ignored: string[];
}

const conflict = (why: string, paths: RawPath[]) => new ShipConflictError(why, paths.map(fromRaw));

const branchLock = new KeyedLock<string>();

/** Puts on a branch whatever of the work is not there yet. The branch moves once, at the end, or not at all. */
export const commitWork = (repository: UserRepository, work: Work, options: CommitOptions): Promise<Committed> =>
  branchLock.run(() => addToBranch(repository, work, options), recordsFolder(repository, options.branch));

async function addToBranch(repository: UserRepository, work: Work, options: CommitOptions): Promise<Committed> {
  const { db, git } = repository;
  const { branch, stackOn = [] } = options;
  const { source, owner, base, head } = work;
  const existing = await findOwnBranch(repository, branch);
  const start = existing?.record.start ?? options.start ?? (await readHead(repository));
  const earlier = existing && (await findRecord(repository, branch, existing.tip, source));
  const from = earlier
    ? (await merge(db, { owner, base: earlier.base, parent: base, child: earlier.head, keepParent: true })).snapshot
    : base;

  let parent = existing?.tip ?? start.commit;
  for (const other of stackOn) parent = await mergeBranch(repository, parent, other);
  const onto = line(await git(["rev-parse", `${parent}^{tree}`]));
  const { paths, ignored } = await choosePaths(repository, onto, { from, head });
  const unchanged = { commit: existing?.tip ?? null, ignored };
  if (paths.length === 0) return unchanged;

  const before = await withSnapshot(repository, onto, from, paths);
  const after = await withSnapshot(repository, onto, head, paths);
  const { tree, conflicts } = await replayChange(repository, { from: before, to: after, onto });
  if (conflicts.length > 0) {
    const cause = existing
      ? `is not on ${branch}, or conflict with what is`
      : "is not committed, or conflict with what is";
    throw conflict(`The changes to these files depend on work that ${cause}`, conflicts);
  }
  if (tree === onto) return unchanged;
  if (existing) await refuseCheckedOut(repository, branch);

  const copies = work.copies.map(({ snapshot, commits, given }) => ({
    snapshot,
    commits: commits.filter(({ id }) => !earlier?.ownCommits.includes(id)),
    given: earlier ? [from, ...given.slice(1)] : given,
  }));
  const commits = await rebuildCommits(repository, copies, { onto, paths });
  const { subject, body } = work.message;
  if (commits.at(-1)?.tree !== tree) commits.push({ tree, message: `${`${subject}\n\n${body}`.trim()}\n` });
  for (const { tree, message } of commits) parent = await createCommit(repository, tree, [parent], message);

  const ownCommits = work.copies.flatMap((copy) => copy.commits.map(({ id }) => id));
  await writeRecord(repository, branch, {
    ...{ commit: parent, source, ownCommits, base: db.keep(owner, base), head: db.keep(owner, head) },
    start: existing || stackOn.length !== 1 ? start : { ...start, branch: stackOn[0] },
  });
  // Git refuses if someone else has moved or made the branch meanwhile.
  await git(["update-ref", "-m", "troupe: ship", `refs/heads/${branch}`, parent, existing?.tip ?? ""]);
  return { commit: parent, ignored };
}

/** The changed files, less those that git ignores and does not track. */
async function choosePaths(repository: UserRepository, onto: string, { from, head }: { from: string; head: string }) {
  const { db, prefix } = repository;
  const changed = differences(db, from, head).map(({ path }) => path);
  const tracked = await listTree(repository, onto);
  const untracked = changed.filter((path) => !tracked.has(prefix + path));
  const inSubmodules = untracked.filter((path) =>
    foldersAbove(prefix + path).some((above) => tracked.get(above)?.mode === SUBMODULE),
  );
  if (inSubmodules.length > 0) throw conflict("A branch cannot hold changes inside a submodule", inSubmodules);
  const ignored = new Set(await findIgnored(repository, head, untracked));
  return { paths: changed.filter((path) => !ignored.has(path)), ignored: [...ignored].map(fromRaw) };
}

/** A commit that has both `tip` and the branch. */
async function mergeBranch(repository: UserRepository, tip: string, branch: string): Promise<string> {
  const other = line(await repository.git(["rev-parse", "--verify", `refs/heads/${branch}`]));
  if (await isAncestor(repository, other, tip)) return tip;
  if (await isAncestor(repository, tip, other)) return other;
  const { tree, conflicts } = parseMerge(await repository.git([...MERGE_TREE, tip, other], { allow: [1] }));
  if (conflicts.length > 0) throw conflict(`The branch ${branch} does not merge in these files`, conflicts);
  return createCommit(repository, tree, [tip, other], `Merge branch '${branch}'\n`);
}

async function createCommit({ git }: UserRepository, tree: string, parents: string[], message: string) {
  // Unlike `git commit`, this command does not read the setting by itself.
  const signs = line(await git(["config", "--type=bool", "commit.gpgSign"], { allow: [1] })) === "true";
  const options = [...(signs ? ["-S"] : []), ...parents.flatMap((parent) => ["-p", parent])];
  return line(await git(["commit-tree", ...options, tree], { input: message }));
}
