import type { Summary } from "@troupe/protocol";
import type { Output, Paint } from "../output.ts";
import { cost, statusLabel } from "./figures.ts";
import { fittedTable, oneLine } from "./text.ts";

function rowsOf(task: Summary, branch: string, stem: string, paint: Paint): string[][] {
  const { id, status, held, mode, usage, title, children } = task;
  const below = children.flatMap((child, index) => {
    const [ownBranch, ownStem] = index === children.length - 1 ? ["└ ", "  "] : ["├ ", "│ "];
    return rowsOf(child, stem + ownBranch, stem + ownStem, paint);
  });
  return [
    [
      paint("dim", branch) + id,
      held ? paint("yellow", "■ held") : statusLabel(status, paint),
      oneLine(mode),
      cost(usage),
      oneLine(title),
    ],
    ...below,
  ];
}

/** A row for each task. A task's cost includes that of the tasks below it. */
export const treeLines = (task: Summary, output: Output): string[] =>
  fittedTable(rowsOf(task, "", "", output.paint), output.columns);
