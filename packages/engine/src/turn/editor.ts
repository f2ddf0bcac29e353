import { isDeepStrictEqual } from "node:util";
import { type EditorFacts, editorFacts } from "@troupe/context";
import type { TaskState } from "@troupe/protocol";
import type { RunContext } from "../run/context.ts";

/** An editor shows the user's folder, and so says nothing true of a task's own copy. */
export async function editorFactsOf(run: RunContext, task: TaskState): Promise<EditorFacts | undefined> {
  const view = run.editor?.();
  if (view && run.folders.of(task.id).root === run.project.root) return editorFacts(view, run.project);
}

/** Every turn stays in the conversation, so each list is given only when it has changed. */
export function watchEditor(run: RunContext, task: TaskState): () => Promise<Partial<EditorFacts>> {
  let told: EditorFacts = { tabs: [], problems: [] };
  return async () => {
    const facts = await editorFactsOf(run, task);
    if (!facts) return {};
    const before = told;
    told = facts;
    const ifNew = (list: keyof EditorFacts) => (isDeepStrictEqual(told[list], before[list]) ? undefined : told[list]);
    return { tabs: ifNew("tabs"), problems: ifNew("problems") };
  };
}
