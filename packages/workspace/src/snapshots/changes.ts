import type { Database } from "./database.ts";
import type { FileChange } from "./file-change.ts";
import { checked, readBlob } from "./objects.ts";
import { fromRaw, records, toRaw } from "./paths.ts";
import { differences, fileAt } from "./trees.ts";

const diffTree = (db: Database, a: string, b: string, ...options: string[]): Promise<Buffer> =>
  db.git(["diff-tree", "-r", "--no-renames", ...options, checked(a), checked(b), "--"]);

export const patch = (db: Database, a: string, b: string, prefix = "") =>
  diffTree(db, a, b, "--patch", "--binary", `--src-prefix=a/${prefix}`, `--dst-prefix=b/${prefix}`);

export const changedPaths = async (db: Database, a: string, b: string): Promise<string[]> =>
  differences(db, a, b).map(({ path }) => fromRaw(path));

export async function changes(db: Database, a: string, b: string): Promise<FileChange[]> {
  const files = differences(db, a, b);
  if (files.length === 0) return [];
  const counts = new Map<string, FileChange["lines"]>();
  for (const record of records(await diffTree(db, a, b, "-z", "--numstat"))) {
    const [, added, removed, path] = /^(\d+)\t(\d+)\t(.*)$/s.exec(record) ?? [];
    if (path) counts.set(path, { added: Number(added), removed: Number(removed) });
  }
  return files.map(({ path, before, after }) => ({
    path: fromRaw(path),
    status: before && after ? "modified" : after ? "added" : "deleted",
    // Git does not list a file of which only the permissions changed.
    lines: counts.get(path) ?? (before?.id === after?.id ? { added: 0, removed: 0 } : null),
  }));
}

export async function readFileOf(db: Database, snapshot: string, path: string): Promise<Buffer | null> {
  const file = fileAt(db, snapshot, toRaw(path));
  return file ? readBlob(db, file.id) : null;
}

export async function newFiles(db: Database, a: string, b: string): Promise<string[]> {
  const files = differences(db, a, b);
  const replaced = new Set(files.map(({ before }) => before?.id));
  return files.filter(({ before, after }) => !before && !replaced.has(after?.id)).map(({ path }) => fromRaw(path));
}
