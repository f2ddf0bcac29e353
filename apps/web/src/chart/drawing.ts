import type { ChartTransition } from "@troupe/machines/charts";

export interface Point {
  x: number;
  y: number;
}

export interface DrawnState extends Point {
  /** The dotted path, unless it stands for other states. */
  id: string;
  name: string;
  width: number;
  height: number;
  /** The last two stand for states that have the same way out. */
  kind: "atomic" | "compound" | "final" | "any" | "several";
  initial: boolean;
  /** It is active together with its siblings. */
  region: boolean;
  /** Its figures go below its name. */
  stacked: boolean;
}

/** One line for all the transitions between two states, in either direction. */
export interface DrawnEdge {
  id: string;
  source: string;
  target: string;
  /** `back` goes from the target to the source. Transitions with the same label share a row. */
  rows: { text: string; back: boolean; transitions: ChartTransition[] }[];
  points: Point[];
  /** The middle of the label's top edge, and its width. */
  label: Point & { width: number };
}

/** A statechart with a place for everything, in one system of coordinates. */
export interface Drawing {
  id: string;
  width: number;
  height: number;
  states: DrawnState[];
  edges: DrawnEdge[];
}

/** The height of a row of an edge's label. */
export const ROW_HEIGHT = 16;
