import { join } from "node:path";
import { pathWithin } from "../../paths.ts";
import { DRAFT_PATTERN } from "../../write.ts";
import type { Database } from "../database.ts";
import { fromRaw, lookAt, type RawPath, records, toRaw } from "../paths.ts";
import { askGit, findRepository, ownRepository, type Repository, unlessBroken } from "../repository.ts";
import { layoutOf } from "./layout.ts";
import { refuse } from "./limits.ts";

export const STAGING_PREFIX = ".troupe-apply-";

/** Left out unless tracked, even where no `.gitignore` says so. */
export const ALWAYS_IGNORED = ["node_modules", ".venv", "__pycache__/", `${STAGING_PREFIX}*/`, DRAFT_PATTERN];

const LIST = ["ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard"].concat(
  ALWAYS_IGNORED.map((pattern) => `--exclude=${pattern}`),
);

/** What git tracks or would track in a folder, nested repositories included. Tracked files may be gone from the disk. */
export async function listFolder(db: Database, folder: string): Promise<RawPath[]> {
  const paths = await list(db, folder, await findRepository(db, folder), { untracked: true });
  const home = pathWithin(folder, db.home);
  return home ? outside([`${toRaw(home)}/`], paths) : paths;
}

/** What git tracks in a folder, nested repositories included. */
export const listTracked = async (db: Database, folder: string): Promise<RawPath[]> =>
  list(db, folder, await findRepository(db, folder), { untracked: false });

/** The id of each file's content in the index of the folder's repository, or of a submodule. */
export async function indexedIds(db: Database, folder: string): Promise<Map<RawPath, string>> {
  const repository = await findRepository(db, folder);
  const output = await unlessBroken(repository?.git(["ls-files", "-z", "--stage", "--recurse-submodules"]));
  const entries = output ? records(output) : [];
  return new Map(entries.map((entry) => [entry.slice(entry.indexOf("\t") + 1), entry.split(" ")[1] ?? ""]));
}

/** Asks git only if the folder's layout has changed since it last did. */
export async function listSmallFolder(db: Database, folder: string): Promise<RawPath[]> {
  const [layout, last] = [layoutOf(folder), db.memory.listings.get(folder)];
  if (last && last.layout === layout) return last.paths;
  const paths = await listFolder(db, folder);
  if (layout !== undefined && layout === layoutOf(folder)) db.memory.listings.set(folder, { layout, paths });
  return paths;
}

async function list(
  db: Database,
  folder: string,
  repository: Repository | undefined,
  wanted: { untracked: boolean },
): Promise<RawPath[]> {
  const { tracked, untracked, nested } = parse(await askGit(db, folder, repository, LIST));
  const look = lookAt(folder);
  const inner = await Promise.all(
    nested.map(async (path) => {
      if (!look(path)?.isDirectory()) return [path];
      // A program cannot be started in such a folder.
      if (toRaw(fromRaw(path)) !== path) refuse(folder, `the name of the repository ${fromRaw(path)} is not UTF-8`);
      const root = join(folder, fromRaw(path));
      return (await list(db, root, ownRepository(db, root), wanted)).map((file) => `${path}/${file}`);
    }),
  );
  return tracked.concat(wanted.untracked ? untracked : [], inner.flat());
}

function parse(output: Buffer): { tracked: RawPath[]; untracked: RawPath[]; nested: RawPath[] } {
  const tracked: RawPath[] = [];
  const untracked: RawPath[] = [];
  const nested: RawPath[] = [];
  for (const record of records(output)) {
    if (record[0] !== "?")
      (record.startsWith("160000", 2) ? nested : tracked).push(record.slice(record.indexOf("\t") + 1));
    else if (record.endsWith("/")) nested.push(record.slice(2, -1));
    else untracked.push(record.slice(2));
  }
  const virtualEnvs = untracked.flatMap((path) => /^(.+\/)pyvenv\.cfg$/s.exec(path)?.[1] ?? []);
  return { tracked, untracked: outside(virtualEnvs, untracked), nested };
}

const outside = (folders: RawPath[], paths: RawPath[]): RawPath[] =>
  paths.filter((path) => !folders.some((folder) => path.startsWith(folder)));
