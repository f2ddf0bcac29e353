import { folderOwner, type Isolation, parentIdOf, type TaskState } from "@troupe/protocol";
import { folderToChange } from "../folders/copies.ts";
import { updateFolder } from "../folders/updates.ts";
import { runProjectCommand, setUpAfter } from "../folders/user-commands.ts";
import type { RunContext } from "../run/context.ts";
import { conflictNotice, listOf, markersLeftNotice, strandedNotice, unfitNotice, verifyNotice } from "./notices.ts";

/** How often a merge is made afresh because files changed under it. */
const MAX_ATTEMPTS = 5;

export type Landing =
  | { status: "landed" }
  /** Only the child can go on from here. */
  | { status: "objection"; text: string }
  | { status: "stopped" };

type Attempt = Landing | { status: "overtaken"; paths: string[] };

interface Merger {
  run: RunContext;
  child: TaskState;
  isolation: Isolation;
  parentId: string;
}

/** Merges a child's copy into its parent's folder, one child at a time. */
export async function land(run: RunContext, child: TaskState): Promise<Landing> {
  const { isolation } = child;
  const parentId = parentIdOf(child.id);
  if (!isolation || parentId === undefined) return { status: "landed" };
  if (!isolation.hasCopy && isolation.head === isolation.base) return { status: "landed" };
  await folderToChange(run, child.id);

  const stranded = await run.folders.store.strandedRefs(run.folders.of(child.id).root);
  if (stranded.length > 0) return { status: "objection", text: strandedNotice(stranded) };

  const merger = { run, child, isolation, parentId };
  const include: string[] = [];
  for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
    if (isolation.untold) return { status: "objection", text: isolation.untold };
    const head = await run.folders.trySnapshot(child.id, { include, alongside: [isolation.base] });
    if (typeof head !== "string") return { status: "objection", text: unfitNotice(head.message) };
    const marked = isolation.conflicted ? await run.folders.store.filesWithMarkers(head, isolation.base) : [];
    if (marked.length > 0) return { status: "objection", text: markersLeftNotice(marked) };
    if (head === isolation.base) return { status: "landed" };

    const queue = `merges into ${folderOwner(run.state, parentId).id}`;
    const result = await run.folders.inTurn(queue, () => tryToLand(merger, head, include));
    if (result.status !== "overtaken") return result;
    include.push(...result.paths);
  }
  const text = `Your work was not merged, because these kept changing meanwhile:\n${listOf([...new Set(include)])}`;
  return { status: "objection", text };
}

async function tryToLand(merger: Merger, head: string, include: string[]): Promise<Attempt> {
  const { run, child, isolation, parentId } = merger;
  const { folders, stops } = run;
  if (stops.kindFor(child.id)) return { status: "stopped" };
  await folderToChange(run, parentId);
  const { base } = isolation;
  const parent = await folders.snapshot(parentId, { include, alongside: [base, head] });
  const sides = { parent, child: head };
  const copy = folders.of(child.id).root;
  const { snapshot: merged, conflicts } = await folders.store.merge({ owner: run.state.rootId, base, ...sides, copy });

  const conflict = conflicts.length > 0 ? await conflictNotice(run, child.id, conflicts, sides) : undefined;
  if (conflict || run.project.settings.verify) {
    const caughtUp = await updateFolder(run, child, {
      kind: "catch_up",
      from: head,
      to: merged,
      base: parent,
      conflict,
    });
    if (!caughtUp.applied) return { status: "overtaken", paths: caughtUp.blocked };
    await setUpAfter(run, child.id, { before: head, after: merged });
    if (conflict) return { status: "objection", text: conflict };
    const problem = await runProjectCommand(run, child.id, "verify");
    if (stops.kindFor(child.id)) return { status: "stopped" };
    if (problem) return { status: "objection", text: verifyNotice(problem) };
  }

  const childSide = isolation.base === parent ? merged : head;
  const landed = await updateFolder(run, child, { kind: "land", from: parent, to: merged, head: childSide });
  if (!landed.applied) return { status: "overtaken", paths: landed.blocked };
  await setUpAfter(run, parentId, { before: parent, after: merged });
  return { status: "landed" };
}
