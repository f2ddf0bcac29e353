import { join } from "node:path";
import { type Conflict, isGeneratedLockfile } from "@troupe/workspace";
import type { RunContext } from "../run/context.ts";

const MAX_NAMED = 100;

export const listOf = (lines: readonly string[]): string =>
  [...lines.slice(0, MAX_NAMED), ...(lines.length > MAX_NAMED ? [`and ${lines.length - MAX_NAMED} more`] : [])]
    .map((line) => `- ${line}`)
    .join("\n");

export const markersLeftNotice = (paths: readonly string[]): string =>
  `Your work was not merged, because conflict markers are left in:\n${listOf(paths)}\n` +
  "Resolve them, then complete again.";

export const unfitNotice = (refusal: string): string =>
  `Your work was not merged. ${refusal}\nRemove or ignore what is in the way, then complete again.`;

function howToBringBack(ref: string): string {
  if (ref === "refs/stash") return "Run `git stash pop`. It may also hold uncommitted work that is not yours.";
  const branch = /^refs\/heads\/(.+)/.exec(ref)?.[1];
  const discard = branch ? "delete the branch" : "run `git reflog expire --expire=now HEAD`";
  return `Merge it, or if you do not want its commits, ${discard}.`;
}

export const strandedNotice = (refs: readonly string[]): string =>
  "Your work was not merged. Only your files as they are now get merged, and they lack what is in these:\n" +
  `${listOf(refs.map((ref) => `${ref}: ${howToBringBack(ref)}`))}\nThen complete again.`;

export const undecidedNotice = (taskIds: readonly string[]): string =>
  `Not completed, because you still hold the work of:\n${listOf(taskIds)}\n` +
  "Accept or discard each with review_task, then complete again.";

export const openTodosNotice = (items: readonly string[]): string =>
  `Not completed yet, because your todo list has open items:\n${listOf(items)}\n` +
  "Do what is still needed, then complete again. If they are done, or left on purpose, just complete again.";

export const checkNotice = (command: string, failure: string): string =>
  `Your work was checked with:\n${command}\n\nThe check ${failure}\n\nMend that, then complete again.`;

export const verifyNotice = (command: string, failure: string): string =>
  "Your work was not merged. Your files now hold it together with your parent's latest, and there:\n" +
  `The project's verify command, \`${command}\`, ${failure}\nMend that, then complete again.`;

/** Where there can be no markers, both versions are put in the child's scratch folder, so that it really can choose. */
export async function conflictNotice(
  { folders, host }: RunContext,
  taskId: string,
  conflicts: readonly Conflict[],
  sides: { parent: string; child: string },
): Promise<string> {
  const lockfiles = conflicts.filter(({ path, markers }) => markers && isGeneratedLockfile(path));
  const marked = conflicts.filter(({ path, markers }) => markers && !isGeneratedLockfile(path)).map(({ path }) => path);
  const unmarked = conflicts.filter(({ markers }) => !markers);
  const folder = join(host.scratchDir(taskId), `conflict-${sides.parent.slice(0, 8)}`);
  const paths = [...lockfiles, ...unmarked].flatMap(({ path, related }) => [path, ...related]);
  if (paths.length > 0) {
    await folders.store.exportFiles(sides.parent, { paths, to: join(folder, "parent") });
    await folders.store.exportFiles(sides.child, { paths, to: join(folder, "yours") });
  }
  const sections = ["Your work was not merged, because it conflicts with changes that reached your parent meanwhile."];
  if (marked.length > 0) {
    sections.push(`These files of yours now hold conflict markers. Keep what both sides meant:\n${listOf(marked)}`);
  }
  if (unmarked.length > 0) {
    sections.push(
      `These have no markers. Both versions, where they exist, are under ${folder}/parent and ${folder}/yours. ` +
        "Whatever your files hold when you complete again is your decision:\n" +
        listOf(unmarked.map(({ path, kind, detail }) => `${path} (${kind}): ${detail}`)),
    );
  }
  // Deleting one would make its package manager upgrade everything, so the parent's is the place to start.
  const toRegenerate = conflicts.map(({ path }) => path).filter(isGeneratedLockfile);
  if (toRegenerate.length > 0) {
    sections.push(
      "Do not merge these lockfiles by hand. Resolve the manifests first, put the version from " +
        `${folder}/parent in the place of each, and regenerate it with its package manager:\n${listOf(toRegenerate)}`,
    );
  }
  return [...sections, "Read them again, resolve them, check your work, then complete again."].join("\n\n");
}
