import { readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { ifMissing } from "../paths.ts";
import type { Environment } from "../shell/start.ts";

/** A manifest or lockfile that is no longer what the folder's dependencies were installed from. */
export interface ManifestChange {
  path: string;
  before: string;
}

export interface InstallOptions {
  folder: string;
  env: Environment;
  /** If not, nothing is run that the project or a package supplies. */
  trusted: boolean;
  /** Whether a file is one of the project's, as opposed to one that the user's tools made. */
  isProjectFile(path: string): Promise<boolean>;
}

export interface Install {
  /** Left out if nothing can be installed safely. */
  run?: { command: string; shown: string; variables: Record<string, string> };
  /** What trust would have added, for the user to run. */
  untrusted?: string;
}

/** Paths and requirements go in as variables, so that the shell never reads them as code. */
export const commandIn = (
  project: string,
  command: string,
  variables: Record<string, string> = {},
  shown = command,
) => ({
  command: `cd "./$TROUPE_PROJECT" && ${command}`,
  shown,
  variables: { ...variables, TROUPE_PROJECT: project },
});

/** The folder of a file and those above it, the nearest first, down to ".". */
export function foldersOf(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === "." ? ["."] : [folder, ...foldersOf(folder)];
}

/** Empty for a missing file. */
export function textOf(folder: string, ...path: string[]): string {
  try {
    return new TextDecoder().decode(readFileSync(join(folder, ...path)));
  } catch (error) {
    return ifMissing(error) ?? "";
  }
}
