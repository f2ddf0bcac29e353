import { join } from "node:path";
import { given } from "@troupe/machines";
import { parentIdOf, type TaskState, unmergedOf } from "@troupe/protocol";
import { COMMITS_FILE } from "@troupe/workspace";
import { findSwitch, howToTake } from "../delivery/branch.ts";
import { listOf } from "../delivery/notices.ts";
import type { RunContext } from "../run/context.ts";

/** What a parent has to know about a child and git, since none of it shows in the parent's files. */
export async function gitNotes(run: RunContext, child: TaskState): Promise<string[]> {
  const switched = unmergedOf(child) && (await findSwitch(run, child));
  const held =
    switched && `${switched} So the user decides whether to take its work, with \`${howToTake(run, child)}\`.`;
  return [held, await commitsNote(run, child)].flatMap((note) => note || []);
}

async function commitsNote({ folders, host }: RunContext, { id, repository }: TaskState) {
  if (!repository?.commits.length) return undefined;
  const { snapshot, branch, commits } = repository;
  const to = join(host.scratchDir(given(parentIdOf(id))), `${id}-${snapshot.slice(0, 8)}`);
  await folders.store.exportFiles(snapshot, { paths: [COMMITS_FILE], to });
  return (
    `It made these commits${branch ? ` on ${branch}` : ""} in its own copy, so your repository does not have them. ` +
    `They are kept in ${join(to, COMMITS_FILE)}:\n${listOf(commits.map(({ subject }) => subject))}`
  );
}
