import type { AnyStateMachine, AnyStateNode, AnyTransitionDefinition } from "xstate";

export interface ChartState {
  /** The dotted path that `actor.moved` events use; empty for the machine itself. */
  path: string;
  name: string;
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
    final: node.type === "final",
    ...(node.type === "parallel" && { parallel: true }),
    ...(initial && { initial: pathOf(initial) }),
    children: Object.values<AnyStateNode>(node.states).map(stateOf),
  };
}

const transitionsOf = (node: AnyStateNode): ChartTransition[] => [
  ...[...node.transitions.values(), node.always ?? []].flatMap((rivals: AnyTransitionDefinition[]) =>
    rivals.flatMap(({ target = [], eventType: event, guard }, rank) => {
      const condition = guard ? `[${guardName(guard)}]` : rank > 0 ? "[else]" : "";
      const label = `${eventName(event)} ${condition}`.trim();
      return target.map((to: AnyStateNode) => ({ from: pathOf(node), to: pathOf(to), event, label }));
    }),
  ),
  ...Object.values<AnyStateNode>(node.states).flatMap(transitionsOf),
];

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
