import {
  clip,
  isHeld,
  MAX_RESULT_CHARS,
  type Outcome,
  parentIdOf,
  spansOf,
  type TaskState,
  unmergedOf,
} from "@troupe/protocol";
import { GitError, withPathsIn } from "@troupe/workspace";
import { listOf } from "../delivery/notices.ts";
import { listKept } from "../folders/kept.ts";
import type { RunContext } from "../run/context.ts";
import { diffForModel } from "./diff.ts";
import { gitNotes } from "./git-notes.ts";

/** A copy is gone once its task has ended, so a path into it becomes the same path in the folder above. */
export function inParentPaths({ folders }: RunContext, task: TaskState, text: string): string {
  if (!task.isolation) return text;
  const parentId = parentIdOf(task.id);
  const above = parentId === undefined ? task.workspace : folders.of(parentId).root;
  return withPathsIn(above, [folders.of(task.id).root], text);
}

/** What the parent is told of a child that has ended. */
export async function childOutcome(run: RunContext, child: TaskState): Promise<Outcome | undefined> {
  const { id, ending } = child;
  if (!ending) return undefined;
  const delivered = spansOf(child.delivered.filter(({ seq }) => seq > child.delegatedAt));
  const unmerged = [unmergedOf(child) ?? []].flat();
  const filesIn = async (spans: typeof delivered) => {
    const changes = await Promise.all(
      spans.map(({ before, after }) => run.folders.store.changedPaths(before, after).catch(unlessLost)),
    );
    return [...new Set(changes.flat())];
  };
  const [changed, kept] = await Promise.all([filesIn(delivered), filesIn(unmerged)]);

  const ignored = listKept(run.folders.home, id);
  const completed = ending.status === "completed";
  const notes = [
    ...(changed.length > 0 ? [`It changed these files of yours:\n${listOf(changed)}`] : []),
    ...(isHeld(child)
      ? [await heldNote(run, child, kept)]
      : kept.length > 0
        ? [`Its changes to these files were not merged, and are kept:\n${listOf(kept)}`]
        : []),
    ...(ignored.length > 0
      ? [
          `Ignored files that were too large or that you had changed too, and inner repositories, are kept as:\n${listOf(ignored)}`,
        ]
      : []),
    ...(await gitNotes(run, child)),
    ...(completed || ending.status === "cancelled"
      ? []
      : [`To have it go on, call ${child.workflow ? "run_workflow" : "new_task"} with task_id "${id}".`]),
  ].join("\n\n");
  const verb = completed ? "completed" : ending.status === "failed" ? "failed" : "was stopped";
  const said = fitted(ending.error ?? ending.result ?? "", MAX_RESULT_CHARS - notes.length - 500);
  return { status: completed ? "ok" : "error", text: `Subtask ${id} ${verb}:\n${said}\n\n${notes}`.trim() };
}

async function heldNote(run: RunContext, child: TaskState, files: readonly string[]): Promise<string> {
  const passed = child.checks.last ? " It has passed its check." : "";
  return (
    `Its work is held, and not in your files.${passed} Accept or discard it with review_task, ` +
    `or send it back with new_task and task_id "${child.id}". It changes:\n${listOf(files)}\n\n` +
    (await diffForModel(run, child, { chars: MAX_RESULT_CHARS / 2 }))
  );
}

const fitted = (text: string, chars: number): string =>
  clip(text, chars, "\n[Cut short. Continue the subtask to ask for the rest.]");

/** A store that has lost its objects costs the list of files, and not the result. */
function unlessLost(error: unknown): string[] {
  if (error instanceof GitError) return [];
  throw error;
}
