// Which branches Troupe made, and what it has put on them. A record is written before the branch moves, and counts
// only while the branch reaches its commit. So a kill between the two leaves nothing to mend.
import { mkdir, readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { BranchStart } from "@troupe/protocol";
import * as z from "zod";
import { keyOf } from "../snapshots/database.ts";
import { line } from "../snapshots/git.ts";
import { unlessMissing } from "../snapshots/paths.ts";
import { writeFileAtomic } from "../write.ts";
import type { UserRepository } from "./repository.ts";

const ShipRecord = z.object({
  commit: z.string(),
  /** Whose work it was. */
  source: z.string(),
  /** The snapshots before and after that work, and the ids of the agent's own commits in it. */
  base: z.string(),
  head: z.string(),
  ownCommits: z.array(z.string()),
  /** Where the branch started. A pull request asks to be merged into that branch. */
  start: BranchStart,
  /** The branch's pull request, once there is one. */
  url: z.string().optional(),
});
export type ShipRecord = z.infer<typeof ShipRecord>;

/** A branch with this many commits of other people's on top is no longer Troupe's. */
const SEARCH_DEPTH = 100_000;

export const recordsFolder = ({ db, commonDir }: UserRepository, branch: string): string =>
  join(db.home, "branches", keyOf(`${commonDir}\0${branch}`));

export async function writeRecord(repository: UserRepository, branch: string, record: ShipRecord): Promise<void> {
  const folder = recordsFolder(repository, branch);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFileAtomic(join(folder, `${record.commit}.${keyOf(record.source)}`), JSON.stringify(record));
}

/** The newest record that `tip` reaches; with a source, the newest of that one's. */
export async function findRecord(repository: UserRepository, branch: string, tip: string, source?: string) {
  const folder = recordsFolder(repository, branch);
  const ending = source === undefined ? "" : keyOf(source);
  const names = ((await unlessMissing(readdir(folder))) ?? []).filter((name) => name.endsWith(ending));
  if (names.length === 0) return undefined;
  const byCommit = new Map(names.map((name) => [name.split(".")[0], name]));
  const history = await repository.git(["rev-list", "--first-parent", `--max-count=${SEARCH_DEPTH}`, tip, "--"]);
  const commits = line(history).split("\n");
  const name = byCommit.get(commits.find((commit) => byCommit.has(commit)) ?? tip);
  return name === undefined ? undefined : ShipRecord.parse(JSON.parse(await readFile(join(folder, name), "utf8")));
}
