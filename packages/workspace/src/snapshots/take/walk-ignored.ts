// Finds the ignored files that may be somebody's work: all but dependencies and tools' caches.
import { accessSync, constants, readdirSync, type Stats } from "node:fs";
import { pathWithin } from "../../paths.ts";
import { isDependencyOrCache, isToolName } from "../copy/dependencies.ts";
import { unlessUnreadable } from "../copy/scan.ts";
import { NEVER_COPIED } from "../copy/sources.ts";
import type { Database } from "../database.ts";
import { inTurns } from "../files.ts";
import { foldersAbove, fromRaw, isStorable, onDisk, type RawPath, statOf, toRaw } from "../paths.ts";

export interface IgnoredFile {
  path: RawPath;
  stats: Stats;
}

export interface Limit {
  files: number;
  bytes: number;
}

/** How many of them a snapshot of a copy takes. */
export const IGNORED_LIMIT: Limit = { files: 10_000, bytes: 64 * 2 ** 20 };

interface WalkOptions {
  /** The files that a snapshot holds already. */
  taken: ReadonlySet<RawPath>;
  isWanted?(file: IgnoredFile): boolean;
  /** The walk of an ignored folder, which goes level by level, is cut short at more names than this. */
  maxNames?: number;
}

/** A folder with over `maxNames` of its own is passed over. After this many, no more are read in its group. */
const MOST_CROWDED = 10;

/**
 * `groups` has the files of each outermost ignored file or folder, `partial` those found in each that was cut short,
 * and `repositories` each `.git` below the top.
 */
export async function walkIgnored(db: Database, folder: string, options: WalkOptions) {
  const { taken, isWanted = () => true, maxNames = Infinity } = options;
  const visible = new Set([...taken].flatMap(foldersAbove));
  const home = toRaw(pathWithin(folder, db.home) ?? "");
  const groups = new Map<RawPath, IgnoredFile[]>();
  const names = new Map<RawPath, number>();
  const isOver = (group: RawPath) => (names.get(group) ?? 0) > maxNames;
  const crowded = new Set<RawPath>();
  const repositories: RawPath[] = [];
  const folders: { prefix: RawPath; outermost?: RawPath }[] = [{ prefix: "" }];

  await inTurns(folders, ({ prefix, outermost }) => {
    if (outermost && isOver(outermost)) return;
    const list = () => readdirSync(onDisk(folder, prefix), { withFileTypes: true, encoding: "latin1" });
    const entries = (unlessUnreadable(list) ?? []).filter(
      (entry) => entry.isDirectory() || !taken.has(prefix + entry.name),
    );
    if (outermost) {
      const isCrowded = entries.length > maxNames;
      names.set(outermost, (names.get(outermost) ?? 0) + (isCrowded ? maxNames / MOST_CROWDED : entries.length));
      if (isCrowded) return void crowded.add(outermost);
    }
    let isInToolFolder: boolean | undefined;
    for (const entry of entries) {
      const path = prefix + entry.name;
      if (entry.name === ".git" && prefix) repositories.push(path);
      if (entry.name === ".git" || NEVER_COPIED.test(entry.name) || path === home) continue;
      const group = outermost ?? path;
      if (entry.isDirectory()) {
        if (visible.has(path)) folders.push({ prefix: `${path}/` });
        else if (!isDependencyOrCache(folder, fromRaw(path))) folders.push({ prefix: `${path}/`, outermost: group });
        continue;
      }
      // An ignored folder was asked about before it was entered.
      isInToolFolder ??= !outermost && prefix !== "" && isDependencyOrCache(folder, fromRaw(prefix.slice(0, -1)));
      if (isInToolFolder || isToolName(entry.name)) continue;
      const stats = unlessUnreadable(() => statOf(onDisk(folder, path)));
      if (!isStorable(path, stats) || !isWanted({ path, stats })) continue;
      if (!groups.has(group)) groups.set(group, []);
      groups.get(group)?.push({ path, stats });
    }
  });
  const whole: IgnoredFile[][] = [];
  const partial: IgnoredFile[][] = [];
  for (const [group, files] of groups) (isOver(group) || crowded.has(group) ? partial : whole).push(files);
  return { groups: whole, partial, repositories };
}

export const isReadable = (folder: string, { path, stats }: IgnoredFile): boolean =>
  stats.isSymbolicLink() || (unlessUnreadable(() => accessSync(onDisk(folder, path), constants.R_OK) ?? true) ?? false);

/** The smallest groups, up to the limit. Half a build would be worse than none, so each comes whole or not at all. */
export function withinLimit(folder: string, groups: IgnoredFile[][], limit = IGNORED_LIMIT): IgnoredFile[] {
  const sized = groups.map((files) => ({ files, bytes: files.reduce((sum, { stats }) => sum + stats.size, 0) }));
  const room = { ...limit };
  return sized
    .sort((a, b) => a.bytes - b.bytes)
    .flatMap(({ files, bytes }) => {
      if (files.length > room.files || bytes > room.bytes) return [];
      room.files -= files.length;
      room.bytes -= bytes;
      return files.filter((file) => isReadable(folder, file));
    });
}
