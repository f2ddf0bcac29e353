import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { readBlob } from "../snapshots/objects.ts";
import { asRecords, foldersAbove, lookAt, onDisk, type RawPath, records } from "../snapshots/paths.ts";
import { fileAt } from "../snapshots/trees.ts";
import type { UserRepository } from "./repository.ts";

/** Those of the workspace's paths that git ignores: by the rules in the user's folder, or by those in the snapshot. */
export async function findIgnored(repository: UserRepository, snapshot: string, paths: RawPath[]) {
  const { db, top, prefix } = repository;
  if (paths.length === 0) return [];
  const look = lookAt(top);
  const inFolder = async (file: RawPath) => (look(file)?.isFile() ? readFileSync(onDisk(top, file)) : undefined);
  const inSnapshot = async (file: RawPath) => {
    if (!file.startsWith(prefix)) return inFolder(file);
    const version = fileAt(db, snapshot, file.slice(prefix.length));
    return version && readBlob(db, version.id);
  };
  const fromTop = paths.map((path) => prefix + path);
  const found = await Promise.all([inFolder, inSnapshot].map((read) => ignoredBy(repository, read, fromTop)));
  const ignored = new Set(found.flat());
  return paths.filter((path) => ignored.has(prefix + path));
}

function ignoredBy(
  { db, git, gitDir }: UserRepository,
  readRules: (file: RawPath) => Promise<Buffer | undefined>,
  paths: RawPath[],
): Promise<RawPath[]> {
  return db.withScratch(async (cwd) => {
    for (const folder of new Set(["", ...paths.flatMap(foldersAbove).map((above) => `${above}/`)])) {
      const rules = await readRules(`${folder}.gitignore`);
      if (!rules) continue;
      mkdirSync(onDisk(cwd, folder), { recursive: true });
      writeFileSync(onDisk(cwd, `${folder}.gitignore`), rules);
    }
    const output = await git(["check-ignore", "--no-index", "-z", "--stdin"], {
      cwd,
      env: { GIT_DIR: gitDir, GIT_WORK_TREE: cwd },
      // The `./` keeps a leading colon from being read as pathspec magic.
      input: asRecords(paths.map((path) => `./${path}`)),
      allow: [1],
    });
    return records(output).map((path) => path.slice(2));
  });
}
