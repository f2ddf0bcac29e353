// The way that an actor has taken through its chart.
import type { Chart, ChartState, ChartTransition } from "@troupe/machines/charts";

/** A change of state, as a task's or a batch's log has it. */
export interface Step {
  event: string;
  state: string;
  /** The labels of the transitions taken. Format 1 had none. */
  via?: string[];
  /** When it came, and when its run ended if that was before the next step, in milliseconds since 1970. */
  at: number;
  until?: number;
  /** Its event in a task's journal. */
  seq?: number;
}

export interface Hop extends Step {
  /** More than one for parallel regions, or if the step does not tell rivals apart: then it is not `certain`. */
  transitions: ChartTransition[];
  certain: boolean;
}

const INIT = "xstate.init";

export const statesIn = (state: ChartState): ChartState[] => [state, ...state.children.flatMap(statesIn)];

export const stateAt = ({ root }: Chart, path: string): ChartState | undefined =>
  statesIn(root).find((state) => state.path === path);

/** A user's machine has only the names and labels of its code, unless it gives descriptions. */
export const titleOf = (state: ChartState | undefined): string => state?.title ?? state?.name ?? "";
export const reasonOf = ({ description, label }: ChartTransition): string => description ?? label;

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

function transitionsTaken({ transitions }: Chart, from: string, { event, state, via }: Step): ChartTransition[] {
  const [left, entered] = [changed(from, state), changed(state, from)];
  const possible = transitions.filter((one) => within(left, one.from) && within(entered, one.to));
  // A step names the event that set things going, also for the `always` transitions that followed it.
  const named = possible.filter((one) => (via ? via.includes(one.label) : one.event === event));
  const found = named.length > 0 ? named : possible.filter((one) => /^$|^xstate\.done\.state\./.test(one.event));
  // A state's own transition wins over that of a state around it.
  return found.filter((one) => !found.some(({ from }) => from !== one.from && within(from, one.from)));
}

/** The state that is active once this one has been entered. Of parallel regions, it is the state around them. */
export const initialOf = (chart: Chart, state = chart.root): string =>
  state.initial ? initialOf(chart, stateAt(chart, state.initial)) : state.path;

/** Each step with its transition. An initial state that the actor left at once is not logged, and is put back here. */
export function pathOf(chart: Chart, steps: readonly Step[]): Hop[] {
  const known = new Map<string, ChartTransition[]>();
  function between(from: string, step: Step): ChartTransition[] {
    const key = `${from} ${step.event} ${step.via} ${step.state}`;
    const found = known.get(key) ?? transitionsTaken(chart, from, step);
    known.set(key, found);
    return found;
  }
  const initial = initialOf(chart);
  const path: Hop[] = [];
  for (const step of steps) {
    const last = path.at(-1);
    const goesOn = last && (step.event !== INIT || (last.event === INIT && last.until === undefined));
    let transitions = goesOn ? between(last.state, step) : [];
    if (step.event === INIT && transitions.length === 0 && step.state !== initial) {
      transitions = between(initial, step);
      const start = { ...step, state: initial, until: step.at, transitions: [], certain: true };
      if (transitions.length > 0) path.push(start);
    }
    if (last && goesOn) last.until ??= step.at;
    const certain = transitions.length === 1 || transitions.every(({ label }) => step.via?.includes(label));
    path.push({ ...step, transitions, certain });
  }
  return path;
}

export interface Stay {
  visits: number;
  ms: number;
}

/** By state, those around others too. `now` ends the last hop, if it lasts. */
export function staysOf(path: readonly Hop[], now: number): Map<string, Stay> {
  const stays = new Map<string, Stay>();
  const active = new Map<string, string[]>();
  for (const [index, { state, at, until, transitions }] of path.entries()) {
    const paths = active.get(state) ?? [...new Set(leavesOf(state).flatMap(withAncestors))];
    active.set(state, paths);
    const before = transitions.length > 0 ? path[index - 1]?.state : undefined;
    const end = index === path.length - 1 ? Math.min(until ?? now, now) : (until ?? at);
    for (const id of paths) {
      const stay = stays.get(id) ?? { visits: 0, ms: 0 };
      if (before === undefined || !within(before, id)) stay.visits++;
      stay.ms += Math.max(end - at, 0);
      stays.set(id, stay);
    }
  }
  return stays;
}

const withAncestors = (path: string): string[] =>
  path.split(".").map((_, depth, names) => names.slice(0, depth + 1).join("."));

/** The chart with only these transitions, the states that they join, and those that the path has been in. */
export function partOf(chart: Chart, transitions: ChartTransition[], visited: Iterable<string>): Chart {
  const ends = transitions.flatMap(({ from, to }) => [from, initialOf(chart, stateAt(chart, to))]);
  const kept = new Set([...visited, ...ends, initialOf(chart)].flatMap(withAncestors));
  const pruned = (state: ChartState): ChartState => ({
    ...state,
    children: state.children.filter(({ path }) => kept.has(path)).map(pruned),
  });
  return { ...chart, root: pruned(chart.root), transitions };
}
