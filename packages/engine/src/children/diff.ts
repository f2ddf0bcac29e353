import { clip, type TaskState } from "@troupe/protocol";
import { pathMatcher } from "@troupe/workspace";
import { netChanges } from "../history/spans.ts";
import type { RunContext } from "../run/context.ts";

const BINARY_DATA = /^GIT binary patch\n(?:(?!diff --git ).*\n)*/gm;

/** All that a task has changed, or only under `path`, without the files that the model may not read. */
export async function diffForModel(
  run: RunContext,
  task: TaskState,
  { path, chars }: { path?: string; chars: number },
) {
  const { store } = run.folders;
  const net = await netChanges(run, task);
  if (!net) return `${task.id} has changed no file.`;
  const isHidden = pathMatcher(run.project.ignore);
  const wanted = path?.replace(/^\.(\/|$)|\/$/g, "");
  const isWanted = (file: string) => !wanted || `${file}/`.startsWith(`${wanted}/`);
  const paths = (await store.changedPaths(net.before, net.after)).filter((file) => isWanted(file) && !isHidden(file));
  if (paths.length === 0) return `${task.id} has changed no file there that you may read.`;
  const shown = await store.pick(net.before, { owner: run.state.rootId, from: net.after, paths });
  const patch = String(await store.patch(net.before, shown)).replace(BINARY_DATA, "Binary file\n");
  // Masked first, since the cut could leave a part of a secret that no mask fits.
  return clip(run.masker.redact(patch), chars, "\n[Cut short. Ask review_task for the diff of one path.]");
}
