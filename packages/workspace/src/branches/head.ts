import { type BranchStart, UsageError } from "@troupe/protocol";
import { contentAt, modeOf } from "../snapshots/files.ts";
import { line } from "../snapshots/git.ts";
import { writeObject } from "../snapshots/objects.ts";
import { asRecords, foldersAbove, fromRaw, isFileOrLink, lookAt, onDisk, records } from "../snapshots/paths.ts";
import { type Edit, edited, filesOf } from "../snapshots/trees.ts";
import { resolveName, type UserRepository } from "./repository.ts";
import { listTree, SUBMODULE, withIndex } from "./trees.ts";

/** The user's `HEAD`, where a new branch starts. */
export async function readHead(repository: UserRepository): Promise<BranchStart> {
  const commit = await resolveName(repository, "HEAD");
  if (!commit) throw new UsageError(`A branch starts at HEAD, and ${repository.top} has no commit yet.`);
  return { commit, branch: line(await repository.git(["branch", "--show-current"])) || undefined };
}

/** The workspace's files that `HEAD` has. */
export async function committedFiles(repository: UserRepository): Promise<Set<string>> {
  const { prefix } = repository;
  const paths = [...(await listTree(repository, (await readHead(repository)).commit)).keys()];
  return new Set(paths.filter((path) => path.startsWith(prefix)).map((path) => fromRaw(path.slice(prefix.length))));
}

/** A snapshot of the workspace as it is now, less all that differs from the commit. Submodules stay as they are. */
export async function withoutUncommitted(
  repository: UserRepository,
  snapshot: string,
  { commit, owner }: { commit: string; owner: string },
): Promise<string> {
  const { db, top, prefix } = repository;
  const tracked = await listTree(repository, commit);
  const present = filesOf(db, snapshot);
  const isInSubmodule = (path: string) => foldersAbove(path).some((above) => tracked.get(above)?.mode === SUBMODULE);
  const untracked = [...present.keys()].filter((path) => !tracked.has(prefix + path) && !isInSubmodule(prefix + path));

  const restored = await withIndex(repository, commit, async (git, folder) => {
    // A fresh index also sees the edits that the user's own is told to overlook.
    const inUsersFolder = { cwd: top, env: { GIT_WORK_TREE: top } };
    await git(["update-index", "-q", "--ignore-submodules", "--refresh"], inUsersFolder);
    const changed = new Set(
      records(await git(["diff-files", "-z", "--name-only", "--ignore-submodules"], inUsersFolder)),
    );
    const wanted = [...tracked]
      .filter(([path, { mode }]) => mode !== SUBMODULE && path.startsWith(prefix))
      .map(([path]) => path)
      .filter((path) => changed.has(path) || !present.has(path.slice(prefix.length)));
    await git(["checkout-index", `--prefix=${folder}/`, "-z", "--stdin"], {
      ...inUsersFolder,
      input: asRecords(wanted),
    });
    const look = lookAt(folder);
    return wanted.flatMap((path): Edit[] => {
      const stats = look(path);
      if (!isFileOrLink(stats)) return [];
      const id = writeObject(db, "blob", contentAt(onDisk(folder, path), stats));
      return [{ path: path.slice(prefix.length), after: { mode: modeOf(stats), id } }];
    });
  });
  const removed = untracked.map((path) => ({ path, after: undefined }));
  return db.keep(owner, edited(db, edited(db, snapshot, removed), restored));
}
