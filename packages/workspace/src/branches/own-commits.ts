// The commits that an agent made in its copy cannot go on a branch as they are: `git add -A` there also takes in the
// user's uncommitted work. So each is made again, with only the changes that are the agent's.
import { join } from "node:path";
import type { SavedRepository } from "@troupe/protocol";
import { writeFiles } from "../snapshots/files.ts";
import { type RawPath, records } from "../snapshots/paths.ts";
import { type Edit, EMPTY, edited, filesOf, readTree } from "../snapshots/trees.ts";
import type { UserRepository } from "./repository.ts";
import { listTree, replayChange, withEntries, withSnapshot } from "./trees.ts";

/** The repository of one copy. */
export interface OwnCommits extends Pick<SavedRepository, "snapshot" | "commits"> {
  /** The snapshots that the copy was given: its first, then any that came with a merge. */
  given: string[];
}

export interface RebuiltCommit {
  tree: string;
  message: string;
}

interface Place {
  /** The tree that the first commit follows. */
  onto: string;
  /** The workspace's files that may change. */
  paths: RawPath[];
}

/** A commit with nothing of the agent's in it is left out. A change that does not fit waits for the last commit. */
export async function rebuildCommits(repository: UserRepository, copies: OwnCommits[], { onto, paths }: Place) {
  const rebuilt: RebuiltCommit[] = [];
  if (copies.every(({ commits }) => commits.length === 0)) return rebuilt;
  await repository.db.withScratch(async (objects) => {
    // All in one place, because a child's repository borrows from its parent's.
    for (const { snapshot } of copies) await unpackSaved(repository, snapshot, objects);
    for (const copy of copies.filter(({ commits }) => commits.length > 0)) {
      rebuilt.push(...(await rebuild(repository, copy, objects, { onto: rebuilt.at(-1)?.tree ?? onto, paths })));
    }
  });
  return rebuilt;
}

async function unpackSaved({ db, commonDir }: UserRepository, snapshot: string, objects: string): Promise<void> {
  const files = [...filesOf(db, snapshot)];
  const below = (folder: string) =>
    files
      .filter(([path]) => path.startsWith(folder))
      .map(([path, file]): (typeof files)[0] => [path.slice(folder.length), file]);
  await writeFiles(db, objects, below("git/objects/"));
  const large = below("git/lfs/objects/");
  if (large.length > 0) await writeFiles(db, join(commonDir, "lfs", "objects"), large);
}

async function rebuild(repository: UserRepository, copy: OwnCommits, objects: string, { onto, paths }: Place) {
  const { db, prefix } = repository;
  // A copy with no history to borrow, as on a worker, commits the bytes on disk, in the store's format.
  const isUnfiltered = readTree(db, copy.snapshot).has("start");
  const lender = isUnfiltered ? db.path : repository.commonDir;
  const env = {
    GIT_OBJECT_DIRECTORY: objects,
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(lender, "objects")),
  };
  const git = (args: string[], options: { input?: string | Buffer; env?: typeof env }) =>
    isUnfiltered ? db.git(args, options) : repository.git(args, options);

  const given: string[] = [];
  for (const snapshot of copy.given) given.push(await withSnapshot(repository, onto, snapshot, paths));
  const allowed = new Set(paths);
  const rebuilt: RebuiltCommit[] = [];
  let committed = given[0] ?? onto;
  for (const { id } of copy.commits) {
    const options = ["-r", "-z", "--root", "--no-commit-id", "--no-renames", "--diff-merges=first-parent", "--raw"];
    const edits = parseRawDiff(await git(["diff-tree", ...options, id], { env })).filter(({ path }) =>
      allowed.has(path),
    );
    if (edits.length === 0) continue;
    const blobs = edits.flatMap(({ after }) => (after ? `${after.id}\n` : [])).join("");
    await git(["unpack-objects", "-q"], {
      input: await git(["pack-objects", "-q", "--stdout"], { env, input: blobs }),
    });
    committed = isUnfiltered
      ? await withSnapshot(
          repository,
          committed,
          edited(db, EMPTY, edits),
          edits.map(({ path }) => path),
        )
      : await withEntries(
          repository,
          committed,
          edits.map(({ path, after }) => ({ path: prefix + path, after })),
        );

    const previous = rebuilt.at(-1)?.tree ?? onto;
    const tree = await withoutGiven(repository, committed, { given, onto, previous });
    const message = await git(["log", "-1", "--no-show-signature", "--encoding=UTF-8", "--format=format:%B", id], {
      env,
    });
    if (tree !== previous) rebuilt.push({ tree, message: message.toString() });
  }
  return rebuilt;
}

/** Takes out whatever the copy was given that the branch lacks. A file in which that fails stays as in `previous`. */
async function withoutGiven(
  repository: UserRepository,
  committed: string,
  { given, onto, previous }: { given: string[]; onto: string; previous: string },
): Promise<string> {
  let tree = committed;
  for (const from of new Set(given)) {
    const merged = await replayChange(repository, { from, to: tree, onto });
    tree = merged.tree;
    if (merged.conflicts.length === 0) continue;
    const files = await listTree(repository, previous);
    tree = await withEntries(
      repository,
      tree,
      merged.conflicts.map((path) => ({ path, after: files.get(path) })),
    );
  }
  return tree;
}

function parseRawDiff(output: Buffer): Edit[] {
  const fields = records(output);
  return fields.flatMap((field, at) => {
    if (at % 2 === 1) return [];
    const [, mode = "", , id = "", status] = field.split(" ");
    return { path: fields[at + 1] ?? "", after: status === "D" ? undefined : { mode, id } };
  });
}
