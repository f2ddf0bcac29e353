// The ignored files of a copy that are not its task's work: those from its parent, and those that `setup` or `verify` wrote.
import { readFileSync, rmSync, type Stats } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { type Database, keyOf } from "../database.ts";
import { onDisk, type RawPath, statOf, toRaw } from "../paths.ts";
import { isDependencyOrCache } from "./dependencies.ts";
import { type FileState, kindOf, type Scan, unlessUnreadable } from "./scan.ts";

const GivenFile = z.object({
  /** A file that still has this identity is not the task's. */
  identity: z.string(),
  /** The identity that the parent's file had when it was copied. */
  source: z.string().optional(),
});
const Stored = z.object({ parent: z.string().optional(), files: z.array(z.tuple([z.string(), GivenFile])) });

export interface Given {
  parent?: string;
  files: Map<RawPath, z.infer<typeof GivenFile>>;
}

/** It changes with any write, and survives a rename. */
export const identityOf = ({ ino, mode, size, mtimeMs }: FileState | Stats): string =>
  `${ino} ${mode} ${size} ${mtimeMs}`;

const givenFile = (db: Database, copy: string): string => join(db.path, "given", keyOf(copy));

export function readGiven(db: Database, copy: string): Given {
  const file = givenFile(db, copy);
  if (!statOf(file)?.size) return { files: new Map() };
  const { parent, files } = Stored.parse(JSON.parse(readFileSync(file, "utf8")));
  return { parent, files: new Map(files) };
}

export const writeGiven = (db: Database, copy: string, { parent, files }: Given): void =>
  db.write(givenFile(db, copy), JSON.stringify({ parent, files: [...files] }));

export const removeGiven = (db: Database, copy: string): void => rmSync(givenFile(db, copy), { force: true });

interface Arrival {
  parent: string;
  copy: string;
  /** An ignored file or folder of the parent, of which `files` is a scan and `staging` a finished mirror. */
  path: string;
  files: Scan["files"];
  staging: string;
}

/** Called before the files move into the copy, so that no crash leaves them looking like the task's. */
export function noteGiven(db: Database, { parent, copy, path, files, staging }: Arrival): void {
  if (isDependencyOrCache(parent, path)) return;
  const given = readGiven(db, copy);
  for (const [below, state] of files) {
    const raw = toRaw(path + below);
    const staged = kindOf(state) !== "folder" && statOf(staging + below);
    if (staged && !isThere(copy, raw))
      given.files.set(raw, { identity: identityOf(staged), source: identityOf(state) });
  }
  writeGiven(db, copy, { ...given, parent });
}

const isThere = (copy: string, path: RawPath): boolean =>
  unlessUnreadable(() => statOf(onDisk(copy, path))) !== undefined;
