import type { Chart, ChartState, ChartTransition } from "./chart.ts";

export type Language = "en" | "zh-CN";

/** What a machine's chart says to people. */
export interface Descriptions {
  /** By path. The empty one is the machine itself. */
  states: Record<string, Record<Language, [title: string, description: string]>>;
  /** Why each is taken, in few words. The key is its source and its label, or only the label if that says enough. */
  transitions: Record<string, Record<Language, string>>;
}

/** The key under which a transition is described, if it is. */
export const keyOf = ({ from, label }: ChartTransition, { transitions }: Descriptions): string | undefined =>
  [`${from} ${label}`, label].find((key) => Object.hasOwn(transitions, key));

export function described(chart: Chart, descriptions: Descriptions, language: Language): Chart {
  function describedState(state: ChartState): ChartState {
    const [title, description] = descriptions.states[state.path]?.[language] ?? [];
    return { ...state, title, description, children: state.children.map(describedState) };
  }
  const transitions = chart.transitions.map((transition) => ({
    ...transition,
    description: descriptions.transitions[keyOf(transition, descriptions) ?? ""]?.[language],
  }));
  return { ...chart, root: describedState(chart.root), transitions };
}
