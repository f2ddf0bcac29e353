import { join } from "node:path";
import { type MergeTarget, mergeInto, namesOf } from "@troupe/engine";
import { deliver, given } from "@troupe/machines";

export interface ChangeTarget extends Omit<MergeTarget, "include"> {
  /** Where a version that lost a conflict is put. */
  scratch: string;
  /** The caller's files win a conflict, since a person may have typed them. They are one side or the other. */
  onConflict: "keepTarget" | "keepChanges";
  /** Is given the ignored files in which the folder's own version stays. */
  onKept?(paths: string[]): Promise<void>;
  /** Gives the paths in the way, if there are any. */
  apply(step: { from: string; to: string }): Promise<string[] | undefined>;
}

/** Merges changes between a caller and a worker, into a folder that may be changing. Gives a notice of any conflict. */
export async function mergeChanges(target: ChangeTarget, base: string, head: string): Promise<string | undefined> {
  const { store, onConflict } = target;
  let notice: string | undefined;
  const { problem } = await deliver({
    async merge({ overtaken }) {
      const merged = await mergeInto({ ...target, include: overtaken.flat() }, [{ base, head }], onConflict);
      await target.onKept?.(merged.kept.flat());
      const paths = merged.conflicts.flat().flatMap(({ path, related }) => [path, ...related]);
      const loser = onConflict === "keepTarget" ? head : merged.from;
      notice = paths.length > 0 ? await setAside(target, loser, paths) : undefined;
      return merged;
    },
    async apply({ merge }) {
      const { from, to } = given(merge);
      return from === to ? undefined : target.apply({ from, to });
    },
  });
  if (!problem) return notice;
  if (onConflict === "keepChanges") throw new Error(problem);
  return setAside(target, head, await store.changedPaths(base, head));
}

async function setAside({ store, scratch }: ChangeTarget, snapshot: string, paths: string[]): Promise<string> {
  const to = join(scratch, `conflict-${snapshot.slice(0, 8)}`);
  await store.exportFiles(snapshot, { paths, to });
  return (
    `Changes made on the worker clash with changes made in the workspace meanwhile: ${namesOf(paths)}. ` +
    `The workspace keeps its own version. The worker's, unless it deleted the file, is under ${to}.`
  );
}
