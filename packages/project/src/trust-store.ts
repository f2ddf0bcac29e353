import { existsSync } from "node:fs";
import { mkdir, readFile, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { hashOf, writeFileAtomic } from "@troupe/workspace";
import type { Claim } from "./load-report.ts";

/** The hash of a set of lines, whatever their order. */
export const hashOfLines = (lines: readonly string[]): string => hashOf(lines.toSorted().join("\n"));

export const hashOfClaims = (claims: readonly Claim[]): string =>
  hashOfLines(claims.map(({ file, name, value }) => JSON.stringify([file, name, value])));

/** One file a project, so that trusting two at once cannot lose either. */
const recordPath = (home: string, root: string) => join(home, "trust", hashOf(root));

export async function trustedHash(home: string, root: string): Promise<string | undefined> {
  const path = recordPath(home, root);
  return existsSync(path) ? (await readFile(path, "utf8")).split("\n")[0] : undefined;
}

export async function storeTrust(home: string, root: string, hash: string): Promise<void> {
  const path = recordPath(home, root);
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFileAtomic(path, `${hash}\n${root}\n`);
}

export const revokeTrust = (home: string, root: string): Promise<void> => rm(recordPath(home, root), { force: true });
