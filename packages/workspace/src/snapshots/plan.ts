import { readdirSync, type Stats } from "node:fs";
import { contentInWorkspace, type Translation } from "./copy/translate.ts";
import { contentAt } from "./files.ts";
import type { Version } from "./memory.ts";
import { modeOf, sameToGit } from "./modes.ts";
import { idOf } from "./objects.ts";
import { foldersAbove, isFileOrLink, lookAt, onDisk, type RawPath } from "./paths.ts";
import { type Difference, same } from "./trees.ts";

export interface Step extends Difference {
  /** The file that the step replaces or removes, as it was when it was checked. */
  found: Pick<Stats, "ino" | "size" | "mtimeMs" | "mode" | "uid" | "gid"> | undefined;
}

export interface Plan {
  removals: Step[];
  writes: Step[];
  /** Files that would be lost, because neither snapshot holds them as they are. */
  blocked: RawPath[];
}

/** Compares a folder with both sides of each difference. What already is as it should be needs no step. */
export function plan(folder: string, files: Difference[], translation: Translation | undefined): Plan {
  const look = lookAt(folder);
  const blocked: RawPath[] = [];
  const stepsFor = (file: Difference, found: Stats | undefined): Step[] => {
    const current = found ? versionsOf(folder, file.path, found, translation) : [undefined];
    if (current.some((version) => same(version, file.after))) return [];
    // Other permissions are no obstacle, since a file that is replaced keeps them.
    if (current.some((version) => sameToGit(version, file.before)))
      return [{ ...file, found: found && identityOf(found) }];
    if (current.some((version) => sameToGit(version, file.after))) return [];
    blocked.push(file.path);
    return [];
  };
  const fileAt = (path: RawPath) => (look(path)?.isDirectory() ? undefined : look(path));

  const removals = files.filter(({ after }) => !after).flatMap((file) => stepsFor(file, fileAt(file.path)));
  const leaving = new Set(removals.map(({ path }) => path));
  const leavingByFoldedName = new Map(removals.map(({ path, found }) => [path.toLowerCase(), found]));
  // Where the disk ignores case, the new name of a renamed file finds the old file, which is about to go.
  const staying = (path: RawPath) => {
    const found = fileAt(path);
    return found?.ino === leavingByFoldedName.get(path.toLowerCase())?.ino ? undefined : found;
  };
  const writes = files.filter(({ after }) => after).flatMap((file) => stepsFor(file, staying(file.path)));

  for (const { path } of writes) {
    const inTheWay = look(path)?.isDirectory() ? filesBelow(folder, path) : foldersAbove(path).filter(fileAt);
    for (const other of inTheWay) if (!leaving.has(other)) blocked.push(other);
  }
  return { removals, writes, blocked: [...new Set(blocked)].sort() };
}

const identityOf = ({ ino, size, mtimeMs, mode, uid, gid }: Stats) => ({ ino, size, mtimeMs, mode, uid, gid });

/** A file as it is, and in a copy also as a snapshot would have it. */
function versionsOf(folder: string, path: RawPath, stats: Stats, translation: Translation | undefined): Version[] {
  if (!isFileOrLink(stats)) return [{ mode: "special", id: "" }];
  const [mode, content] = [modeOf(stats), contentAt(onDisk(folder, path), stats)];
  const contents = new Set([content, translation ? contentInWorkspace(translation, path, mode, content) : content]);
  return [...contents].map((bytes) => ({ mode, id: idOf("blob", bytes) }));
}

function filesBelow(folder: string, path: RawPath): RawPath[] {
  const look = lookAt(folder);
  return readdirSync(onDisk(folder, path), "latin1")
    .map((name) => `${path}/${name}`)
    .flatMap((inner) => (look(inner)?.isDirectory() ? filesBelow(folder, inner) : inner));
}
