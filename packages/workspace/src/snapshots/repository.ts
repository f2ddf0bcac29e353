import { dirname, join } from "node:path";
import { pathWithin } from "../paths.ts";
import type { Database } from "./database.ts";
import { GitError, type GitOptions } from "./git.ts";
import { stampOf, statOf } from "./paths.ts";

/** Someone else's repository, seen from one of its folders. It is only ever read. */
export interface Repository {
  top: string;
  /** The folder's path below `top`; empty at the top. */
  prefix: string;
  git(args: string[], options?: Partial<GitOptions>): Promise<Buffer>;
}

function repositoryAt(db: Database, top: string, folder: string): Repository {
  const env = { GIT_DIR: join(top, ".git"), GIT_WORK_TREE: top };
  return {
    top,
    prefix: pathWithin(top, folder) ?? "",
    git: (args, options) => db.run(args, { cwd: folder, env, userConfig: true, ...options }),
  };
}

export const ownRepository = (db: Database, folder: string): Repository | undefined =>
  statOf(join(folder, ".git")) && repositoryAt(db, folder, folder);

/** The nearest folder that has a `.git`, from this one upwards. */
export function topAbove(folder: string): string | undefined {
  if (statOf(join(folder, ".git"))) return folder;
  return folder === dirname(folder) ? undefined : topAbove(dirname(folder));
}

/** Git replaces or extends one of these whenever it stages, commits, switches, tags, fetches or is configured. */
const STATE = ["HEAD", "index", "config", "info/exclude", "logs/HEAD", "refs/heads", "refs/tags", "FETCH_HEAD"];

/** Changes with the state of a repository. Undefined if that lies elsewhere, as a linked worktree's does. */
export const stampOfRepository = (gitDir: string): string | undefined =>
  statOf(gitDir)?.isDirectory() ? STATE.map((name) => stampOf(statOf(join(gitDir, name)))).join() : undefined;

/** Empty outside any repository. Undefined for a subfolder of one, on which the folders above have a say too. */
export function stampOfRepositoryAround(folder: string): string | undefined {
  const top = topAbove(folder);
  if (!top) return "";
  return top === folder ? stampOfRepository(join(top, ".git")) : undefined;
}

/** The repository that a folder is part of. One that ignores the folder, or is another user's, has no say in it. */
export async function findRepository(db: Database, folder: string): Promise<Repository | undefined> {
  const top = topAbove(folder);
  if (!top) return undefined;
  const repository = repositoryAt(db, top, folder);
  if (top === folder) return repository;
  if (statOf(join(top, ".git"))?.uid !== statOf(folder)?.uid) return undefined;
  const ignored = await unlessBroken(repository.git(["check-ignore", "--", folder], { allow: [1] }));
  return ignored?.length === 0 ? repository : undefined;
}

/** Asks about a folder's files through its repository, or through the store if it has none that works. */
export async function askGit(db: Database, folder: string, repository: Repository | undefined, args: string[]) {
  const answer = await unlessBroken(repository?.git(args));
  return answer ?? db.git(args, { cwd: folder, env: { GIT_WORK_TREE: folder }, userConfig: true });
}

/** A `.git` that leads nowhere, as a moved worktree's does, makes a folder a plain one. */
export async function unlessBroken<T>(pending: Promise<T> | undefined): Promise<T | undefined> {
  try {
    return await pending;
  } catch (error) {
    if (error instanceof GitError && /not a git repository|invalid gitfile/.test(error.message)) return undefined;
    throw error;
  }
}
