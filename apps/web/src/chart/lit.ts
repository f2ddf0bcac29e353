import type { Drawing, DrawnEdge } from "./drawing.ts";

/** A change of state, as a task's or a batch's log has it. */
export interface Step {
  event: string;
  state: string;
}

type Row = DrawnEdge["rows"][number];

/** The active states that have no children. A machine with parallel states has several. */
export const leavesOf = (state: string): string[] => state.split(",");

/** Whether a state is `outer` or lies inside it. The empty path is the whole machine. */
export const within = (state: string, outer: string): boolean =>
  outer === "" || leavesOf(state).some((leaf) => `${leaf}.`.startsWith(`${outer}.`));

/** Leaves out the parallel states that took no part in a transition. */
const changed = (state: string, other: string): string =>
  leavesOf(state)
    .filter((leaf) => !leavesOf(other).includes(leaf))
    .join() || state;

/**
 * The rows for the transition that led from one state to the next. A step names the event that set things going,
 * which is also the case for the `always` transitions that followed it. Guards are not logged, so rivals that differ
 * only in theirs are all returned.
 */
export function rowsTaken({ edges }: Drawing, from: string, { event, state }: Step): Row[] {
  const [left, entered] = [changed(from, state), changed(state, from)];
  const rowsFor = (fits: (type: string) => boolean) =>
    edges
      .flatMap(({ rows }) => rows)
      .filter(({ transitions }) =>
        transitions.some((one) => fits(one.event) && within(left, one.from) && within(entered, one.to)),
      );
  const named = rowsFor((type) => type === event);
  return named.length > 0 ? named : rowsFor((type) => type === "" || type.startsWith("xstate.done.state."));
}

/** What to call a transition. Of rivals, only the event is known. */
export const causeOf = ([row, rival]: readonly Row[]): string =>
  (rival ? row?.text.replace(/ ?\[.*/, "") : row?.text) ?? "";

/** Every row that an actor has taken. */
export function rowsVisited(drawing: Drawing, steps: readonly Step[]): Set<Row> {
  const distinct = new Map<string, [string, Step]>();
  for (const [index, step] of steps.entries()) {
    const from = steps[index - 1]?.state;
    if (from !== undefined) distinct.set(`${from} ${step.event} ${step.state}`, [from, step]);
  }
  return new Set([...distinct.values()].flatMap(([from, step]) => rowsTaken(drawing, from, step)));
}
