import { depthOf, type Summary } from "@troupe/protocol";
import { type Interval, isOwnMove, packCalls, type Recording } from "@troupe/view";

export interface Row {
  key: string;
  /** As it is at present, so that rows keep their places while time moves. */
  task: Summary;
  machine: string;
  depth: number;
  intervals(): readonly Interval[];
}

/** A row for each task in view. A task that is `opened` also gets rows for its parser, its calls and its delivery. */
export function rowsOf(
  recording: Recording,
  task: Summary,
  view: { collapsed: ReadonlySet<string>; opened?: string },
): Row[] {
  const all = recording.lanes.intervals.get(task.id) ?? [];
  const of = (machine: string) => () => all.filter(({ move }) => move.machine === machine);
  const depth = depthOf(task.id);
  const row = (machine: string, intervals: Row["intervals"], index = 0): Row => ({
    ...{ task, machine, intervals },
    key: `${task.id} ${machine} ${index}`,
    depth: machine === "task" ? depth : depth + 1,
  });
  // A workflow's chart only waits while its steps run commands or ask a person.
  const isOwn = ({ move, activity }: Interval) =>
    isOwnMove(move) || (task.workflow && move.callId && (activity === "tool" || activity === "person"));
  const actors = () => [
    ...(task.workflow ? [] : [row("stream-parser", of("stream-parser"))]),
    ...packCalls(all).map((intervals, index) => row("tool-executor", () => intervals, index)),
    ...(of("delivery")().length > 0 ? [row("delivery", of("delivery"))] : []),
  ];
  return [
    row("task", () => all.filter(isOwn)),
    ...(view.opened === task.id ? actors() : []),
    ...(view.collapsed.has(task.id) ? [] : task.children.flatMap((child) => rowsOf(recording, child, view))),
  ];
}
