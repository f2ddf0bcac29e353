// Git knows two modes of a file. A file that is private or read-only has its real permissions in a snapshot's tree,
// such as `100600`. Git reads that as the nearest mode it knows, and moves the tree between stores unchanged.
import type { Stats } from "node:fs";
import type { Version } from "./memory.ts";

export const MODE = { file: "100644", executable: "100755", symlink: "120000", folder: "40000" };

/** What a file must allow to count as an ordinary one. Anything beyond that is left to the umask. */
const ORDINARY = 0o644;

export const isMode = (mode: string): boolean => /^(100[0-7]{3}|120000|40000)$/.test(mode);

export const isRestricted = (mode: string | undefined): mode is string =>
  mode !== undefined && !Object.values(MODE).includes(mode);

const bitsOf = (mode: string): number => Number.parseInt(mode, 8) & 0o777;

export function modeOf(stats: Stats): string {
  if (stats.isSymbolicLink()) return MODE.symlink;
  const exact = (0o100000 | (stats.mode & 0o777)).toString(8);
  return (stats.mode & ORDINARY) === ORDINARY ? gitMode(exact) : exact;
}

export const gitMode = (mode: string): string =>
  mode.startsWith("100") ? (bitsOf(mode) & 0o100 ? MODE.executable : MODE.file) : mode;

export const sameToGit = (a: Version | undefined, b: Version | undefined): boolean =>
  a?.id === b?.id && (a && gitMode(a.mode)) === (b && gitMode(b.mode));

/** The permissions that give a file this mode, and differ least from those that it has. */
export function permissionsFor(mode: string, present: number): number {
  if (isRestricted(mode)) return bitsOf(mode);
  return ((mode === MODE.executable ? present : present & ~0o111) & 0o7777) | bitsOf(mode);
}
