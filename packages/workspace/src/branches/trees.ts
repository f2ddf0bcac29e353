// Trees in the user's repository. A snapshot has the bytes that were on disk; a tree has them as git would commit them.
import { appendFile, mkdir } from "node:fs/promises";
import { join } from "node:path";
import { layOutRepository } from "../snapshots/database.ts";
import { writeFiles } from "../snapshots/files.ts";
import { line } from "../snapshots/git.ts";
import type { Version } from "../snapshots/memory.ts";
import { asRecords, type RawPath, records } from "../snapshots/paths.ts";
import { type Edit, fileAt } from "../snapshots/trees.ts";
import type { UserRepository } from "./repository.ts";

export const SUBMODULE = "160000";

/** Lends git an index that holds this tree, and an empty folder as its files, so that the user's own stay untouched. */
export function withIndex<Result>(
  repository: UserRepository,
  tree: string,
  use: (git: UserRepository["git"], folder: string) => Promise<Result>,
): Promise<Result> {
  return repository.db.withScratch(async (scratch) => {
    const cwd = join(scratch, "files");
    const env = { GIT_DIR: repository.gitDir, GIT_WORK_TREE: cwd, GIT_INDEX_FILE: join(scratch, "index") };
    const git: UserRepository["git"] = (args, options) =>
      repository.git(args, { cwd, ...options, env: { ...env, ...options?.env } });
    await mkdir(cwd);
    await git(["read-tree", tree]);
    return use(git, cwd);
  });
}

/** A tree's files and submodules, by their paths from the top of the repository. */
export async function listTree({ git }: UserRepository, tree: string): Promise<Map<RawPath, Version>> {
  const entries = records(await git(["ls-tree", "-r", "-z", tree])).map((entry) => {
    const [, mode = "", id = "", path = ""] = /^(\d+) \w+ (\w+)\t(.*)$/s.exec(entry) ?? [];
    return [path, { mode, id }] as const;
  });
  return new Map(entries);
}

/** The tree with these files of the workspace as a snapshot has them, passed through the user's filters. */
export function withSnapshot(repository: UserRepository, tree: string, snapshot: string, paths: RawPath[]) {
  const { db, prefix } = repository;
  const edits = paths.map((path) => ({ path: prefix + path, after: fileAt(db, snapshot, path) }));
  const present = edits.flatMap(({ path, after }): [RawPath, Version][] => (after ? [[path, after]] : []));
  const absent = edits.filter(({ after }) => !after).map(({ path }) => path);
  return withIndex(repository, tree, async (git, folder) => {
    await writeFiles(db, folder, present);
    if (absent.length > 0) await git(["update-index", "--force-remove", "-z", "--stdin"], { input: asRecords(absent) });
    await git(["update-index", "--add", "--replace", "-z", "--stdin"], {
      input: asRecords(present.map(([path]) => path)),
      config: await requireFilters(repository),
    });
    return line(await git(["write-tree"]));
  });
}

/** By default git commits a file unfiltered if its filter fails, though that may be there to take secrets out. */
async function requireFilters({ git }: UserRepository): Promise<string[]> {
  const names = await git(["config", "-z", "--name-only", "--get-regexp", "^filter\\..*\\.clean$"], { allow: [1] });
  return records(names).map((name) => name.replace(/clean$/, "required=true"));
}

/** The tree with these entries, whose paths are from the top and whose objects the repository has. */
export function withEntries(repository: UserRepository, tree: string, edits: Edit[]): Promise<string> {
  const removed = `0 ${"0".repeat(tree.length)}`;
  const entries = edits.map(({ path, after }) => `${after ? `${after.mode} ${after.id}` : removed}\t${path}`);
  return withIndex(repository, tree, async (git) => {
    await git(["update-index", "-z", "--index-info"], { input: asRecords(entries) });
    return line(await git(["write-tree"]));
  });
}

export interface MergedTree {
  tree: string;
  conflicts: RawPath[];
}

export function parseMerge(output: Buffer): MergedTree {
  const [tree = "", ...conflicts] = records(output);
  return { tree, conflicts };
}

export const MERGE_TREE = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"];

/**
 * Makes the change between two trees to a third. It runs without the user's merge drivers: `union`, for one, would
 * settle a conflict with their uncommitted lines by keeping them.
 */
export async function replayChange(
  { db, commonDir, objectFormat }: UserRepository,
  { from, to, onto }: { from: string; to: string; onto: string },
): Promise<MergedTree> {
  if (from === onto || to === onto) return { tree: to, conflicts: [] };
  if (from === to) return { tree: onto, conflicts: [] };
  return db.withScratch(async (cwd) => {
    await layOutRepository(cwd);
    const format = `[core]\nrepositoryformatversion = 1\n[extensions]\nobjectFormat = ${objectFormat}\n`;
    await appendFile(join(cwd, "config"), `${format}[user]\nname = Troupe\nemail = troupe@localhost\n`);
    const options = { cwd, env: { GIT_DIR: cwd, GIT_OBJECT_DIRECTORY: join(commonDir, "objects") } };
    // Git 2.39 merges only commits.
    const commit = async (...args: string[]) => line(await db.run(["commit-tree", "-m", "merge", ...args], options));
    const base = await commit(from);
    const sides = await Promise.all([onto, to].map((tree) => commit("-p", base, tree)));
    return parseMerge(await db.run([...MERGE_TREE, ...sides], { ...options, allow: [1] }));
  });
}
