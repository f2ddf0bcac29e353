import type { Status, Summary } from "../summary.ts";
import { addUsage } from "../usage.ts";
import { isHeld, unmergedOf } from "./files.ts";
import { awaitsPerson, openReviewOf, type TaskState, type TreeState, taskOf } from "./state.ts";
import { reportOf, wantedChildren } from "./workflow.ts";

/** `held` tells whether a live process has the tree; the events alone cannot tell a running tree from a killed one. */
export function summarise(tree: TreeState, taskId: string, { held }: { held: boolean }): Summary {
  const task = taskOf(tree, taskId);
  const children = task.childIds.map((childId) => summarise(tree, childId, { held }));
  const isRoot = taskId === tree.rootId;
  return {
    id: task.id,
    mode: task.mode,
    status: statusOf(tree, task, held),
    result: task.ending?.result ?? null,
    output: task.ending?.output ?? null,
    error: task.ending?.error ?? (isRoot ? tree.lastEnd?.error : undefined) ?? null,
    usage: children.reduce((sum, child) => addUsage(sum, child.usage), task.usage),
    waiting: [
      ...waitsOf(task),
      ...reviewWaitOf(task),
      ...wantedChildren(task, children).flatMap(({ waiting }) => waiting),
    ],
    declined: [...task.declined, ...children.flatMap(({ declined }) => declined)],
    title: task.title,
    workspace: task.workspace,
    provider: task.model.provider,
    model: task.model.model,
    checkpoints: task.checkpoints.length,
    unmerged: unmergedOf(task) !== undefined,
    held: isHeld(task),
    shipped: task.shipped,
    ...(task.workflow && { workflow: reportOf(tree, task) }),
    forkOf: task.forkOf,
    partOf: task.partOf,
    createdAt: task.createdAt,
    updatedAt: children.reduce((latest, child) => Math.max(latest, child.updatedAt), task.updatedAt),
    children,
  };
}

function statusOf(tree: TreeState, task: TaskState, held: boolean): Status {
  if (task.ending) return task.ending.status;
  if (tree.inRun) return held ? "running" : "interrupted";
  const status = tree.lastEnd?.status ?? "interrupted";
  if (task.id === tree.rootId) return status;
  // An outage fails the run, not the children: they go on when it is resumed.
  return status === "blocked" || status === "over_budget" ? status : "interrupted";
}

const waitsOf = (task: TaskState): Summary["waiting"] =>
  (task.reply?.calls ?? []).filter(awaitsPerson).map(({ call, ask }) => ({
    taskId: task.id,
    callId: call.id,
    tool: call.name,
    reason: ask.reason,
    detail: ask.reason === "approval" ? ask.why : ask.question,
  }));

function reviewWaitOf(task: TaskState): Summary["waiting"] {
  const review = openReviewOf(task);
  if (!review) return [];
  return [
    { taskId: task.id, callId: review.reviewId, tool: "attempt_completion", reason: "review", detail: review.result },
  ];
}
