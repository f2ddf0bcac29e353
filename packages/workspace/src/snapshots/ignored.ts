import { existsSync } from "node:fs";
import { readFile, realpath, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { inheritedRules } from "./copy/excludes.ts";
import type { Database } from "./database.ts";
import { writeFiles } from "./files.ts";
import { line } from "./git.ts";
import { MODE } from "./modes.ts";
import { asRecords, fromRaw, lookAt, type RawPath, records, unlessMissing } from "./paths.ts";
import { findRepository, unlessBroken } from "./repository.ts";
import { ALWAYS_IGNORED, listFolder, listTracked } from "./take/listing.ts";
import { includedPaths } from "./take/snapshot.ts";
import { additions, type Difference, differences, filesOf, graft } from "./trees.ts";

export interface WithIgnoredOptions {
  owner: string;
  folder: string;
  /** The folder's snapshots since, oldest first and up to the present, each with the `include` it was taken with. */
  later: readonly { snapshot: string; include?: readonly string[] }[];
}

/** An old snapshot says nothing of the files that it ignored. Each gets the first state in which it was seen since. */
export async function withIgnored(db: Database, snapshot: string, options: WithIgnoredOptions): Promise<string> {
  const folder = await realpath(options.folder);
  const seen = new Set<RawPath>();
  const appeared: Difference[] = [];
  for (const later of options.later) {
    for (const file of additions(db, snapshot, later.snapshot)) {
      if (!seen.has(file.path)) appeared.push(file);
      seen.add(file.path);
    }
    // Asked for and not there: whatever comes later is really new.
    for (const path of await includedPaths(folder, later.include ?? [])) seen.add(path);
  }
  if (appeared.length === 0) return snapshot;

  const [ignoredThen, listed] = await Promise.all([ignoredBy(db, snapshot, appeared), listFolder(db, folder)]);
  const visible = new Set(listed);
  const look = lookAt(folder);
  const hidden = appeared.filter(({ path }) => ignoredThen.has(path) || (!visible.has(path) && look(path)));
  return db.keep(options.owner, graft(db, snapshot, hidden));
}

export interface IgnoredChange {
  path: string;
  deleted: boolean;
  /** The other end of a move: where a deleted file's content has gone, or where a new one's comes from. */
  moved?: string;
}

/** The changes between two snapshots to files that git ignores and the workspace does not track. */
export async function ignoredChanges(
  db: Database,
  workspace: string,
  [a, b]: [string, string],
  among: (change: IgnoredChange) => boolean = () => true,
): Promise<IgnoredChange[]> {
  const files = differences(db, a, b);
  const gone = new Map(files.flatMap(({ path, before, after }) => (after ? [] : [[before?.id, fromRaw(path)]])));
  const come = new Map(files.flatMap(({ path, after }) => (after ? [[after.id, fromRaw(path)]] : [])));
  const describe = ({ path, before, after }: Difference): IgnoredChange => ({
    path: fromRaw(path),
    deleted: !after,
    moved: after ? gone.get(after.id) : come.get(before?.id ?? ""),
  });
  const asked = files.filter((file) => among(describe(file)));
  const [deleted, present] = [asked.filter(({ after }) => !after), asked.filter(({ after }) => after)];
  const ignored = [...(await ignoredIn(db, workspace, a, deleted)), ...(await ignoredIn(db, workspace, b, present))];
  return ignored.map(describe);
}

/** Those of the files that the rules in the snapshot and around the workspace ignore, and that it does not track. */
export async function ignoredIn(db: Database, workspace: string, snapshot: string, files: Difference[]) {
  if (files.length === 0) return [];
  const isThere = existsSync(workspace);
  const matched = await ignoredBy(db, snapshot, files, isThere ? await rulesAround(db, workspace) : []);
  const ignored = files.filter(({ path }) => matched.has(path));
  // With no repository to ask, a file that was there before may be a tracked one.
  if (ignored.length === 0 || !isThere) return ignored.filter(({ before }) => !before);
  const tracked = new Set(await listTracked(db, workspace));
  return ignored.filter(({ path }) => !tracked.has(path));
}

async function rulesAround(db: Database, workspace: string): Promise<string[]> {
  const repository = await findRepository(db, workspace);
  const exclude = await unlessBroken(repository?.git(["rev-parse", "--git-path", "info/exclude"]));
  return repository && exclude ? inheritedRules(repository, resolve(workspace, line(exclude))) : [];
}

function ignoredBy(db: Database, snapshot: string, files: Difference[], around: string[] = []): Promise<Set<RawPath>> {
  return db.withScratch(async (rules) => {
    const ruleFiles = [...filesOf(db, snapshot)].filter(
      ([path, { mode }]) => /(^|\/)\.gitignore$/.test(path) && mode !== MODE.symlink,
    );
    await writeFiles(db, rules, ruleFiles);
    const top = join(rules, ".gitignore");
    const own = new TextDecoder().decode(await unlessMissing(readFile(top)));
    await rm(top, { force: true, recursive: true });
    await writeFile(top, [...ALWAYS_IGNORED, ...around, own].join("\n"));
    const output = await db.git(["check-ignore", "--no-index", "-z", "--stdin"], {
      cwd: rules,
      env: { GIT_WORK_TREE: rules },
      userConfig: true,
      // The `./` keeps a leading colon from being read as pathspec magic.
      input: asRecords(files.map(({ path }) => `./${path}`)),
      allow: [1],
    });
    return new Set(records(output).map((path) => path.slice(2)));
  });
}
