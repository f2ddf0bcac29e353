// A copy's repository as a snapshot, so that its commits and its stash outlive the copy and travel between machines.
//
//   git/            what git has written in `.git`: refs, logs, the index and new objects
//   start/          the files of the first commit, if there is no history to borrow them from
//   commits.patch   the commits that were made on the way to HEAD, for `git am`
import { existsSync, readdirSync } from "node:fs";
import { readFile, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { SavedRepository } from "@troupe/protocol";
import type { Database } from "../database.ts";
import { writeFiles } from "../files.ts";
import { line } from "../git.ts";
import { writeObject } from "../objects.ts";
import { onDisk, type RawPath, stampOf, statOf, unlessMissing } from "../paths.ts";
import { type Edit, EMPTY, edited, filesOf, MODE, readTree } from "../trees.ts";
import { countLogged, logTraced } from "./git-wrapper.ts";
import { createRepository } from "./history.ts";
import { gitIn, notInherited, readStart, type Start } from "./start.ts";

export const COMMITS_FILE = "commits.patch";

/** No settings, hooks or keys are among these, so a repository from another machine can start no program here. */
const STATE =
  /^(\w*HEAD|MERGE_\w+|index|sharedindex\.\w+|packed-refs|shallow|troupe\/start(\.json)?|(refs|logs|sequencer|lfs\/objects|troupe\/log|objects\/(\w\w|pack))\/.+(?<!\.lock))$/s;

/** Git changes one of these with every commit, stash, branch, tag and switch. */
const SIGNS_OF_USE = ["logs/HEAD", "logs/refs/stash", "refs/heads", "refs/tags"];

/** Undefined until git has been used to change something there. */
export async function saveRepository(db: Database, folder: string, { owner }: { owner: string }) {
  const gitDir = join(folder, ".git");
  await logTraced(folder);
  const logged = await countLogged(gitDir);
  const start = (logged > 0 || existsSync(join(gitDir, "logs"))) && (await readStart(gitDir));
  if (!start) return undefined;

  const stamp = [
    folder,
    ...[...SIGNS_OF_USE, `troupe/log/${logged - 1}`].map((name) => stampOf(statOf(join(gitDir, name)))),
  ].join();
  const saved = db.memory.repositories.get(stamp) ?? { ...(await save(db, folder, start)), logged };
  db.memory.repositories.set(stamp, saved);
  db.keep(owner, saved.snapshot);
  return saved;
}

async function save(db: Database, folder: string, start: Start): Promise<Omit<SavedRepository, "logged">> {
  const git = gitIn(db, folder);
  const gitDir = join(folder, ".git");
  const file = (path: RawPath, content: Buffer): Edit => ({
    path,
    after: { mode: MODE.file, id: writeObject(db, "blob", content) },
  });
  if (start.snapshot) await takeBorrowedObjects(db, folder, start.snapshot);
  const files: Edit[] = [];
  const lender = dirname((await unlessMissing(readFile(join(gitDir, "objects", "info", "alternates"), "utf8"))) ?? "");
  for (const path of stateIn(gitDir)) {
    // Git LFS makes its own copy of each large file that it looks at, and can get those of the parent again.
    if (path.startsWith("lfs/") && existsSync(onDisk(lender, path))) continue;
    // A git in the background may have removed it.
    const content = await unlessMissing(readFile(onDisk(gitDir, path)));
    if (content) files.push(file(`git/${path}`, content));
  }
  if (start.snapshot && start.snapshot !== EMPTY) {
    files.push({ path: "start", after: { mode: MODE.folder, id: start.snapshot } });
  }

  const made = ["--ignore-missing", "--reverse", "--stdin", "HEAD", "--"];
  const input = notInherited(start);
  const listed = line(await git(["rev-list", "--no-commit-header", "--format=%H %s", ...made], { input }));
  const commits = [...listed.matchAll(/^(\w+) ?(.*)$/gm)].map(([, id = "", subject = ""]) => ({ id, subject }));
  if (commits.length > 0) {
    const format = ["--format=email", "--patch", "--binary", "--no-ext-diff", "--no-textconv", "--no-show-signature"];
    files.push(file(COMMITS_FILE, await git(["log", ...format, ...made], { input })));
  }
  const branch = line(await git(["branch", "--show-current"])) || undefined;
  return { snapshot: edited(db, EMPTY, files), branch, commits };
}

/** Git does not write an object that it finds in the store, but the store keeps only `snapshot` for it. */
async function takeBorrowedObjects(db: Database, folder: string, snapshot: string): Promise<void> {
  const git = gitIn(db, folder);
  const wanted = ["--all", "--reflog", "--indexed-objects", `^${snapshot}`];
  const input = await git(["rev-list", "--objects", ...wanted, "--"]);
  const packs = join(folder, ".git", "objects", "pack", "pack");
  await git(["pack-objects", "--quiet", "--incremental", "--non-empty", packs], { input });
}

function stateIn(gitDir: string, folder: RawPath = ""): RawPath[] {
  return readdirSync(onDisk(gitDir, folder), { withFileTypes: true, encoding: "latin1" }).flatMap((entry) => {
    const path = folder + entry.name;
    if (entry.isDirectory()) return stateIn(gitDir, `${path}/`);
    return entry.isFile() && STATE.test(path) ? path : [];
  });
}

/** Puts a saved repository in place of a copy's. One that borrows history needs a copy of the same workspace. */
export async function restoreRepository(db: Database, folder: string, saved: string): Promise<void> {
  const gitDir = join(folder, ".git");
  const parts = readTree(db, saved);
  const snapshot = parts.get("start")?.id;
  if (snapshot) {
    await rm(gitDir, { recursive: true, force: true });
    await createRepository(db, { parent: undefined, folder, snapshot });
  }
  await Promise.all(stateIn(gitDir).map((path) => rm(onDisk(gitDir, path))));
  const files = [...filesOf(db, parts.get("git")?.id ?? EMPTY)];
  await writeFiles(
    db,
    gitDir,
    files.filter(([path, { mode }]) => mode === MODE.file && STATE.test(path)),
  );
}
