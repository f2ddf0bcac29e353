import type { AnyStateMachine, AnyStateNode, AnyTransitionDefinition, InspectionEvent } from "xstate";

export interface ChartState {
  /** The dotted path that `actor.moved` events use; empty for the machine itself. */
  path: string;
  name: string;
  /** Its name in plain words, and what happens in it. */
  title?: string;
  description?: string;
  final: boolean;
  /** All its children are active at once. */
  parallel?: true;
  /** The path of the child that is entered first. */
  initial?: string;
  children: ChartState[];
}

export interface ChartTransition {
  from: string;
  to: string;
  /** The event's type, as `actor.moved` events have it; empty for an `always` transition. */
  event: string;
  /** The event and the guard, in few words. */
  label: string;
  /** Why it is taken, in plain words. */
  description?: string;
}

/** A machine's definition as plain data, to draw it from. Transitions that change no state are left out. */
export interface Chart {
  id: string;
  root: ChartState;
  transitions: ChartTransition[];
}

export const chartOf = ({ id, root }: AnyStateMachine): Chart => ({
  id,
  root: stateOf(root),
  transitions: transitionsOf(root),
});

const pathOf = (node: AnyStateNode): string => node.path.join(".");

function stateOf(node: AnyStateNode): ChartState {
  const [initial] = node.initial.target;
  return {
    path: pathOf(node),
    name: node.key,
    ...(node.description && { description: node.description }),
    final: node.type === "final",
    ...(node.type === "parallel" && { parallel: true }),
    ...(initial && { initial: pathOf(initial) }),
    children: Object.values<AnyStateNode>(node.states).map(stateOf),
  };
}

const transitionsOf = (node: AnyStateNode): ChartTransition[] => [
  ...[...node.transitions.values(), node.always ?? []].flatMap((rivals: AnyTransitionDefinition[]) =>
    rivals.flatMap((transition) => {
      const { target = [], eventType: event, description } = transition;
      const words = { label: labelOf(transition), ...(description && { description }) };
      return target.map((to: AnyStateNode) => ({ from: pathOf(node), to: pathOf(to), event, ...words }));
    }),
  ),
  ...Object.values<AnyStateNode>(node.states).flatMap(transitionsOf),
];

function labelOf(transition: AnyTransitionDefinition): string {
  const { source, eventType, guard } = transition;
  const [first] = (eventType === "" ? source.always : source.transitions.get(eventType)) ?? [];
  const condition = guard ? `[${guardName(guard)}]` : first === transition ? "" : "[else]";
  return `${eventName(eventType)} ${condition}`.trim();
}

const labels = new WeakMap<AnyTransitionDefinition, string>();

function knownLabelOf(transition: AnyTransitionDefinition): string {
  const label = labels.get(transition) ?? labelOf(transition);
  labels.set(transition, label);
  return label;
}

/** The labels of the transitions that a machine has just taken. Parallel regions may each take one. */
export function labelsTaken(inspected: InspectionEvent): string[] | undefined {
  if (inspected.type !== "@xstate.microstep") return undefined;
  return inspected._transitions.filter(({ target }) => target).map(knownLabelOf);
}

const eventName = (type: string): string =>
  type.replace(/^xstate\.(done|error)\.(?:actor|state)\..*/, "$1").replace(/^xstate\.after\.(\w+).*/, "after $1");

function guardName(guard: NonNullable<AnyTransitionDefinition["guard"]>): string {
  if (typeof guard === "string") return guard;
  if ("type" in guard) return guard.type;
  if (!("guards" in guard && Array.isArray(guard.guards))) return "?";
  // XState tells its combinators apart only by their functions' names, to which a bundler may add a number.
  const combinator = guard.name.replace(/\d+$/, "");
  const names = guard.guards.map(guardName);
  return combinator === "not" ? `not ${names}` : names.join(` ${combinator} `);
}
