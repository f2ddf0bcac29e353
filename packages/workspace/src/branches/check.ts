import { type BranchStart, messageOf, type ShipTarget, UsageError } from "@troupe/protocol";
import { line } from "../snapshots/git.ts";
import { foldersAbove } from "../snapshots/paths.ts";
import { readHead } from "./head.ts";
import { refuseUnpushed } from "./leaks.ts";
import { findRecord, type ShipRecord } from "./records.ts";
import { findPullRequest, listRemoteBranches, refuseOthersOnRemote } from "./remote.ts";
import { resolveName, type UserRepository } from "./repository.ts";

/** The rules of `git check-ref-format --branch`, here so that a table of thousands needs no process for each. */
const MALFORMED = /^$|^-|^(HEAD|@)$|[\0- \x7f~^:?*[\\]|\.\.|@\{|(^|\/)[./]|\.lock(\/|$)|[./]$/;

export const isBranchName = (name: string): boolean => !MALFORMED.test(name);

/** The branch as it stands, or undefined if there is none. Rejects if it is someone else's. */
export async function findOwnBranch(repository: UserRepository, branch: string) {
  const ref = `refs/heads/${branch}`;
  const tip = await resolveName(repository, ref);
  if (tip === undefined) return undefined;
  const record = await findRecord(repository, branch, tip);
  // The user may have given the name to a new branch, after merging and deleting Troupe's.
  const log =
    record && line(await repository.git(["log", "--walk-reflogs", "--no-show-signature", "--format=%gs", ref, "--"]));
  if (!record || /^branch: /m.test(log ?? "")) {
    throw new UsageError(
      `The branch ${branch} exists, and Troupe did not make it or it was rewritten. Choose another name.`,
    );
  }
  return { tip, record };
}

/** Moving it would change that folder's `HEAD`. */
export async function refuseCheckedOut({ git }: UserRepository, branch: string): Promise<void> {
  const folder = line(await git(["for-each-ref", "--format=%(worktreepath)", `refs/heads/${branch}`]));
  if (folder) throw new UsageError(`The branch ${branch} is checked out in ${folder}. Switch to another there first.`);
}

/** Git keeps branches as files, so `fix` and `fix/a` cannot both exist. */
function refuseNesting(wanted: ReadonlySet<string>, existing: Iterable<string>): void {
  const all = new Set([...wanted, ...existing]);
  for (const name of all) {
    const above = foldersAbove(name).find((other) => all.has(other) && (wanted.has(name) || wanted.has(other)));
    if (above)
      throw new UsageError(`Git cannot have both a branch ${above} and a branch ${name}. Choose another name.`);
  }
}

const orRefuse = <Result>(what: string, pending: Promise<Result>): Promise<Result> =>
  pending.catch((cause) => Promise.reject(new UsageError(`${what} ${messageOf(cause)}`, { cause })));

/** Finds all that would keep work from these branches, as far as that can be known before there is any. */
export async function checkBranches(
  repository: UserRepository,
  branches: readonly string[],
  { push, pr, start }: Omit<ShipTarget, "branch"> & { start?: BranchStart },
): Promise<void> {
  const { git, top } = repository;
  const malformed = branches.find((name) => !isBranchName(name));
  if (malformed !== undefined) throw new UsageError(`${JSON.stringify(malformed)} is not a valid name for a branch.`);
  const head = await readHead(repository);
  for (const role of ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"]) {
    if (line(await git(["var", role], { allow: [128] }))) continue;
    throw new UsageError('Git has no identity to commit with. Set "git config user.name" and "git config user.email".');
  }

  const wanted = new Set(branches);
  const local = line(await git(["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"])).split("\n");
  refuseNesting(wanted, local);
  const records = new Map<string, ShipRecord | undefined>();
  for (const branch of local) {
    if (wanted.has(branch)) records.set(branch, (await findOwnBranch(repository, branch))?.record);
  }
  if (!push && !pr) return;

  if (
    !line(await git(["remote"]))
      .split("\n")
      .includes("origin")
  ) {
    throw new UsageError(`There is nowhere to push to: ${top} has no remote named origin.`);
  }
  const remote = await orRefuse("Cannot reach origin.", listRemoteBranches(repository));
  refuseNesting(wanted, remote.keys());
  const starts = new Set<string>();
  for (const branch of wanted) {
    const [tip, record] = [remote.get(branch), records.get(branch)];
    if (tip) await refuseOthersOnRemote(repository, branch, tip, record);
    else starts.add((record?.start ?? start ?? head).commit);
  }
  for (const commit of starts) await refuseUnpushed(repository, commit);
  if (pr && branches[0])
    await orRefuse("A pull request needs GitHub's gh, signed in.", findPullRequest(repository, branches[0]));
}
