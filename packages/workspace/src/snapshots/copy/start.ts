import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import type { Database } from "../database.ts";
import type { GitOptions } from "../git.ts";
import { unlessMissing } from "../paths.ts";

const id = z.string().regex(/^[0-9a-f]+$/);

/** What a copy's repository began with. It is kept in that repository, and so is saved and restored with it. */
const Start = z.object({
  commit: id,
  /** Where its other refs pointed. A commit that none of these reaches was made in the copy. */
  tips: z.array(id),
  /** The snapshot whose objects it reads from the store, if it has no history to borrow. */
  snapshot: id.optional(),
  /** `commit` is no part of any history: it just holds the files that the copy had when it was made. */
  isSynthetic: z.boolean(),
});
export type Start = z.infer<typeof Start>;

export async function writeStart(gitDir: string, start: Start): Promise<void> {
  await writeFile(join(gitDir, "troupe", "start.json"), JSON.stringify(start));
  // For the wrapper, which is a shell script.
  await writeFile(join(gitDir, "troupe", "start"), `${start.commit}\n`);
}

/** Undefined if the repository is not one that Troupe made. */
export async function readStart(gitDir: string): Promise<Start | undefined> {
  const text = await unlessMissing(readFile(join(gitDir, "troupe", "start.json"), "utf8"));
  return text ? Start.parse(JSON.parse(text)) : undefined;
}

/** Input for git's `--stdin` that leaves out the history which the copy was given. */
export const notInherited = (start: Start | undefined): string =>
  start ? [start.commit, ...start.tips].map((tip) => `^${tip}\n`).join("") : "";

/** The exit code of a git that cannot go on, as in a damaged repository. */
const FATAL = 128;

/** Runs git in a copy's own repository. The task may have damaged that, which must not stop its files being merged. */
export const gitIn =
  (db: Database, folder: string) =>
  (args: string[], { env, allow = [], ...options }: Partial<GitOptions> = {}): Promise<Buffer> =>
    db.run(args, { cwd: folder, ...options, allow: [...allow, FATAL], env: { GIT_DIR: join(folder, ".git"), ...env } });
