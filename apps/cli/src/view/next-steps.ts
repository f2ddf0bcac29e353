import { type Budget, depthOf, rootIdOf, type Summary } from "@troupe/protocol";

import type { RunOptions } from "@troupe/runtime";
import { raisedBudget, spelledOut } from "@troupe/view";
import type { Paint } from "../output.ts";
import { argumentsFor } from "../run/options.ts";
import { shippedLines } from "./shipped.ts";
import { clip, commandLine, oneLine, plain, table } from "./text.ts";

interface Context {
  /** Absent if the tree is not one to resume. */
  options: RunOptions | undefined;
  budget: Budget;
  paint: Paint;
}

export type Step = [purpose: string, command: string];
type Wait = Pick<Summary["waiting"][number], "taskId" | "callId" | "reason">;

export function waysToSettle({ taskId, callId, reason }: Wait): Step[] {
  if (reason === "question") return [["answer", `${commandLine("answer", taskId)} "ANSWER"`]];
  if (reason === "review") {
    return [
      ["see it", commandLine("diff", taskId)],
      ["accept", commandLine("approve", taskId, callId)],
      ["send back", `${commandLine("deny", taskId, callId)} --reason "WHY"`],
      ["discard", commandLine("deny", taskId, callId)],
    ];
  }
  return [
    ["approve", commandLine("approve", taskId, callId)],
    ["refuse", commandLine("deny", taskId, callId)],
  ];
}

/** For a task that another process runs. */
export const waysToReach = (id: string): Step[] => [
  ["Watch and steer it:", commandLine("attach", id)],
  ["Stop it:", commandLine("cancel", id)],
];

function waysOn(summary: Summary, { options, budget }: Context): Step[] {
  if (!options) return [];
  const resume = (more: RunOptions = {}) =>
    commandLine("resume", rootIdOf(summary.id), ...argumentsFor({ ...options, ...more }));
  const { status, waiting, usage } = summary;
  if (status === "completed") return [];
  if (status === "running") return waysToReach(rootIdOf(summary.id));
  if (status === "over_budget") return [["Go on with a larger budget:", resume(raisedBudget(budget, usage))]];
  if (status !== "blocked") return [["Go on:", resume()]];
  const steps: Step[] = [["Then go on:", resume()]];
  if (!options.yes && waiting.some(({ reason }) => reason === "approval")) {
    steps.push(["Or approve edits and commands:", resume({ yes: true })]);
  }
  return steps;
}

export const unmergedBelow = ({ children }: Summary): Summary[] =>
  children.flatMap((child) => [...(child.unmerged ? [child] : []), ...unmergedBelow(child)]);

export const stepLines = (steps: readonly Step[], paint: Paint, indent = ""): string[] =>
  table(steps.map(([purpose, command]) => [indent + purpose, paint("cyan", command)]));

/** Until its tree has completed, a child that was only stopped will merge its own work on resume. */
function strandedWork(summary: Summary, paint: Paint): string[] {
  const stranded = [summary, ...unmergedBelow(summary)].filter(
    ({ id, status, unmerged }) =>
      unmerged && depthOf(id) > 0 && (status === "failed" || summary.status === "completed"),
  );
  return stranded.flatMap(({ id, checkpoints }) => {
    const steps: Step[] = [["see it", commandLine("diff", id)]];
    if (checkpoints > 0) steps.push(["take it", commandLine("restore", id, "--to", String(checkpoints))]);
    return ["", `The work of ${paint("bold", id)} was not merged, and is kept.`, ...stepLines(steps, paint, "  ")];
  });
}

function waysToReview({ id, status, checkpoints, unmerged, shipped }: Summary, { options }: Context): Step[] {
  if (options && status === "completed" && shipped?.commit) return [["Review:", commandLine("diff", id)]];
  if (!options || status !== "completed" || checkpoints === 0 || unmerged) return [];
  return [
    ["Review:", commandLine("diff", id)],
    ["Undo:", commandLine("restore", id)],
  ];
}

/** Why a tree stopped, what it waits for, and the commands that take it further. */
export function nextSteps(summary: Summary, context: Context): string[] {
  const { paint } = context;
  const waits = summary.waiting.flatMap((wait) => {
    const what = { question: "an answer", review: "your review", approval: `approval of ${oneLine(wait.tool)}` }[
      wait.reason
    ];
    const detail = clip(oneLine(spelledOut(wait.detail)), 400);
    return [
      "",
      `${paint("bold", wait.taskId)} waits for ${what}: ${detail}`,
      ...stepLines(waysToSettle(wait), paint, "  "),
    ];
  });
  const ways = stepLines([...waysOn(summary, context), ...waysToReview(summary, context)], paint);
  return [
    ...(summary.error ? [paint(summary.status === "failed" ? "red" : "yellow", plain(summary.error))] : []),
    ...(summary.shipped && summary.status === "completed" ? shippedLines(summary.shipped, paint) : []),
    ...strandedWork(summary, paint),
    ...waits,
    ...(ways.length > 0 ? ["", ...ways] : []),
  ];
}
