import type { Database } from "./database.ts";
import { GitError } from "./git.ts";
import type { Tree, Version } from "./memory.ts";
import { isMode, MODE } from "./modes.ts";
import { checked, idOf, readTreeObject, writeObject } from "./objects.ts";
import { foldersAbove, fromRaw, isSafe, type RawPath } from "./paths.ts";

export { MODE };
export const EMPTY = idOf("tree", Buffer.alloc(0));

/** A file to set, or with no `after` to remove. */
export interface Edit {
  path: RawPath;
  after: Version | undefined;
}

export interface Difference extends Edit {
  before: Version | undefined;
}

export const same = (a: Version | undefined, b: Version | undefined): boolean => a?.mode === b?.mode && a?.id === b?.id;
const asFile = (entry: Version | undefined) => (entry?.mode === MODE.folder ? undefined : entry);
const asFolder = (entry: Version | undefined) => (entry?.mode === MODE.folder ? entry.id : EMPTY);

export function readTree(db: Database, id: string): Tree {
  if (id === EMPTY) return new Map();
  const tree = db.memory.trees.get(id) ?? parse(id, readTreeObject(db, checked(id)));
  db.memory.trees.set(id, tree);
  return tree;
}

/** Every path that is ever written to a folder comes through here, also those of snapshots from another machine. */
function parse(id: string, content: Buffer): Tree {
  const tree = new Map<RawPath, Version>();
  const text = content.toString("latin1");
  for (let at = 0; at < text.length; ) {
    const [space, end] = [text.indexOf(" ", at), text.indexOf("\0", at)];
    const [mode, name] = [text.slice(at, space), text.slice(space + 1, end)];
    at = end + 21;
    const wellFormed = end > space && at <= text.length && isMode(mode);
    if (!wellFormed || !isSafe(name) || name.includes("/") || tree.has(name)) {
      throw new GitError(`The git tree ${id} has an entry that may not be written: ${JSON.stringify(fromRaw(name))}`);
    }
    tree.set(name, { mode, id: content.toString("hex", end + 1, at) });
  }
  return tree;
}

function writeTree(db: Database, tree: Tree): string {
  const keyed = [...tree].map(([name, { mode, id }]) => ({
    key: mode === MODE.folder ? `${name}/` : name,
    bytes: [Buffer.from(`${mode} ${name}\0`, "latin1"), Buffer.from(id, "hex")],
  }));
  keyed.sort((a, b) => (a.key < b.key ? -1 : 1));
  return writeObject(db, "tree", Buffer.concat(keyed.flatMap(({ bytes }) => bytes)));
}

function entryAt(db: Database, snapshot: string, path: RawPath): Version | undefined {
  let entry: Version | undefined = { mode: MODE.folder, id: snapshot };
  for (const name of path.split("/")) entry = readTree(db, asFolder(entry)).get(name);
  return entry;
}

export const fileAt = (db: Database, snapshot: string, path: RawPath) => asFile(entryAt(db, snapshot, path));

/** Sorted by path. Folders that are equal on both sides are not opened. */
export function differences(db: Database, a: string, b: string): Difference[] {
  const found: Difference[] = [];
  const compare = (left: string, right: string, prefix: RawPath): void => {
    if (left === right) return;
    const [old, now] = [readTree(db, left), readTree(db, right)];
    for (const name of new Set([...old.keys(), ...now.keys()])) {
      const [before, after] = [asFile(old.get(name)), asFile(now.get(name))];
      if (!same(before, after)) found.push({ path: prefix + name, before, after });
      compare(asFolder(old.get(name)), asFolder(now.get(name)), `${prefix}${name}/`);
    }
  };
  compare(checked(a), checked(b), "");
  return found.sort((x, y) => (x.path < y.path ? -1 : 1));
}

export const additions = (db: Database, a: string, b: string): Difference[] =>
  differences(db, a, b).filter(({ before }) => !before);

export function filesOf(db: Database, snapshot: string): Map<RawPath, Version> {
  const files = new Map<RawPath, Version>();
  const visit = (id: string, prefix: RawPath): void => {
    for (const [name, entry] of readTree(db, id)) {
      if (entry.mode === MODE.folder) visit(entry.id, `${prefix}${name}/`);
      else files.set(prefix + name, entry);
    }
  };
  visit(snapshot, "");
  return files;
}

/** Stores the snapshot that these edits make of another. */
export function edited(db: Database, snapshot: string, edits: Edit[]): string {
  const tree = new Map(readTree(db, snapshot));
  const below = new Map<RawPath, Edit[]>();
  for (const { path, after } of edits) {
    const slash = path.indexOf("/");
    if (slash >= 0) {
      const name = path.slice(0, slash);
      if (!below.has(name)) below.set(name, []);
      below.get(name)?.push({ path: path.slice(slash + 1), after });
    } else if (after) tree.set(path, after);
    else tree.delete(path);
  }
  for (const [name, inner] of below) {
    // A file has taken this folder's place.
    if (asFile(tree.get(name))) continue;
    const id = edited(db, asFolder(tree.get(name)), inner);
    if (id === EMPTY) tree.delete(name);
    else tree.set(name, { mode: MODE.folder, id });
  }
  return writeTree(db, tree);
}

/** A snapshot with some more files in it. A file that would displace one of its own is left out. */
export function graft(db: Database, snapshot: string, files: Edit[]): string {
  const fits = ({ path }: Edit) =>
    !entryAt(db, snapshot, path) && !foldersAbove(path).some((above) => fileAt(db, snapshot, above));
  return edited(db, snapshot, files.filter(fits));
}
