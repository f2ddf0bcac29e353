// No part of the app's script: the browser loads it as layout.js when a chart is opened.
import type { Chart, ChartState, ChartTransition } from "@troupe/machines/charts";
import Elk, { type ElkExtendedEdge, type ElkNode } from "elkjs/lib/elk.bundled.js";
import { type Drawing, type DrawnEdge, type DrawnState, ROW_HEIGHT } from "./drawing.ts";
import { initialOf, reasonOf, stateAt, statesIn, titleOf } from "./path.ts";

type Link = Omit<DrawnEdge, "points" | "label">;

interface Style {
  /** These states get room for their figures. */
  visited: ReadonlySet<string>;
  stacked: boolean;
  seed: number;
  gap: number;
}

/** A guard that takes this many states to the same place is drawn once. */
const SHARED_FROM = 3;
const SEVERAL = "*several";
const ANY = "*any";

/** As chart.css sets them. */
const FONTS = { state: "600 13px", label: "600 11.5px" };
/** Room for a state's visits and time. */
const FIGURES_WIDTH = 62;
const LINE = 28;

const ruler = new OffscreenCanvas(1, 1).getContext("2d");

function widthOf(text: string, font: string): number {
  if (!ruler) return 0;
  ruler.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
  return Math.ceil(ruler.measureText(text).width);
}

/**
 * ELK's result depends much on chance, and a wide chart is better off with each state's figures below its name.
 * Of a few tries, the one that is largest in a laptop's pane is kept.
 */
const TRIES = [
  { seed: 1, stacked: false },
  { seed: 1, stacked: true },
  { seed: 2, stacked: true },
];
const PANE = { width: 740, height: 500 };

/** Between layers. A chart that the pane has the height for gets the larger. */
const GAPS = { tight: 9, roomy: 16 };

const spacingOf = (gap: number) => ({
  "elk.spacing.nodeNode": "14",
  "elk.spacing.edgeNode": "9",
  "elk.spacing.edgeEdge": "7",
  "elk.spacing.edgeLabel": "0",
  "elk.layered.spacing.nodeNodeBetweenLayers": String(gap),
  "elk.layered.spacing.edgeNodeBetweenLayers": "7",
  "elk.layered.spacing.edgeEdgeBetweenLayers": "4",
  "elk.layered.nodePlacement.strategy": "NETWORK_SIMPLEX",
});

const OPTIONS = {
  "elk.algorithm": "layered",
  "elk.direction": "DOWN",
  "elk.hierarchyHandling": "INCLUDE_CHILDREN",
  "elk.json.shapeCoords": "ROOT",
  "elk.json.edgeCoords": "ROOT",
  "elk.padding": "[top=0,left=0,bottom=0,right=0]",
  "elk.layered.cycleBreaking.strategy": "DEPTH_FIRST",
};

const COMPACTION = "elk.layered.compaction.postCompaction.strategy";

const nodesIn = ({ children = [] }: ElkNode): ElkNode[] => children.flatMap((child) => [child, ...nodesIn(child)]);

function sharedWayOut({ transitions }: Chart): ChartTransition[] {
  const guarded = transitions.filter(({ event, label }) => event === "" && label !== "[else]");
  const groups = guarded.map((one) => guarded.filter(({ to, label }) => to === one.to && label === one.label));
  return groups.sort((a, b) => b.length - a.length).find(({ length }) => length >= SHARED_FROM) ?? [];
}

/** A line runs straighter to the first state inside its target, unless it can share its way with one that comes back. */
function targetOf(chart: Chart, { from, to }: ChartTransition): string {
  const comesBack = chart.transitions.some((other) => other.from === to && other.to === from);
  return comesBack ? to : initialOf(chart, stateAt(chart, to));
}

function linksOf(chart: Chart): Link[] {
  const shared = sharedWayOut(chart);
  const links = new Map<string, Link>();
  // The machine itself has no box to point at.
  for (const transition of chart.transitions.filter(({ to }) => to !== "")) {
    const [target, text] = [targetOf(chart, transition), reasonOf(transition)];
    const source = shared.includes(transition) ? SEVERAL : transition.from || ANY;
    const id = [source, target].sort().join(" ");
    const link = links.get(id) ?? { id, source, target, rows: [] };
    const back = source !== link.source;
    const row = link.rows.find((other) => other.text === text && other.back === back);
    if (row) row.transitions.push(transition);
    else link.rows.push({ text, back, transitions: [transition] });
    links.set(id, link);
  }
  return [...links.values()];
}

function nodeOf(state: ChartState, style: Style): ElkNode {
  const { path: id, final, children } = state;
  if (children.length > 0) {
    const layoutOptions = { ...spacingOf(style.gap), "elk.padding": "[top=26,left=10,bottom=10,right=10]" };
    return { id, children: children.map((child) => nodeOf(child, style)), layoutOptions };
  }
  const width = widthOf(titleOf(state), FONTS.state) + 34;
  if (final || !style.visited.has(id)) return { id, width, height: LINE };
  if (style.stacked) return { id, width: Math.max(width, FIGURES_WIDTH + 34), height: LINE + 13 };
  return { id, width: width + FIGURES_WIDTH, height: LINE };
}

function edgeOf({ id, source, target, rows }: Link): ElkExtendedEdge {
  const arrow = rows.some(({ back }) => back) ? "↓ " : "";
  const width = Math.max(...rows.map(({ text }) => widthOf(arrow + text, FONTS.label))) + 6;
  const label = {
    text: id,
    width,
    height: rows.length * ROW_HEIGHT,
    layoutOptions: { "elk.edgeLabels.inline": "true" },
  };
  return { id, sources: [source], targets: [target], labels: [label] };
}

function graphOf(chart: Chart, links: Link[], style: Style, options: Record<string, string>): ElkNode {
  const shared = [ANY, SEVERAL].filter((id) => links.some(({ source }) => source === id));
  const children = [
    ...chart.root.children.map((state) => nodeOf(state, style)),
    ...shared.map((id) => ({ id, width: 100, height: 22 })),
  ];
  return {
    id: "*",
    layoutOptions: { ...OPTIONS, ...spacingOf(style.gap), ...options },
    children,
    edges: links.map(edgeOf),
  };
}

async function layOut(chart: Chart, style: Style): Promise<Drawing> {
  const links = linksOf(chart);
  const run = (compaction: string) =>
    new Elk().layout(graphOf(chart, links, style, { "elk.randomSeed": String(style.seed), [COMPACTION]: compaction }));
  // ELK's compaction throws on some sound graphs, and the layout is then only a little wider without it.
  const graph = await run("EDGE_LENGTH").catch(() => run("NONE"));
  const routes = new Map(graph.edges?.map((edge) => [edge.id, edge]));
  return {
    id: chart.id,
    width: graph.width ?? 0,
    height: graph.height ?? 0,
    states: nodesIn(graph).map((node) => drawnState(node, chart)),
    edges: links.map((link) => drawnEdge(link, routes.get(link.id))),
  };
}

function drawnState({ id, x = 0, y = 0, width = 0, height = 0 }: ElkNode, chart: Chart): DrawnState {
  const box = { id, x, y, width, height };
  const states = statesIn(chart.root);
  const state = states.find(({ path }) => path === id);
  if (!state)
    return { ...box, name: "", kind: id === ANY ? "any" : "several", initial: false, region: false, stacked: false };
  return {
    ...box,
    name: titleOf(state),
    kind: state.final ? "final" : state.children.length > 0 ? "compound" : "atomic",
    initial: chart.root.initial === id,
    stacked: state.children.length === 0 && height > LINE,
    region: states.some(({ parallel, children }) => parallel && children.includes(state)),
  };
}

function drawnEdge(link: Link, route: ElkExtendedEdge | undefined): DrawnEdge {
  const { x = 0, y = 0, width = 0 } = route?.labels?.[0] ?? {};
  const sections = route?.sections ?? [];
  return {
    ...link,
    points: sections.flatMap(({ startPoint, bendPoints = [], endPoint }) => [startPoint, ...bendPoints, endPoint]),
    label: { x: x + width / 2, y, width },
  };
}

const scaleOf = ({ width, height }: Drawing) => Math.min(PANE.width / width, PANE.height / height, 1);

export async function layOutChart(chart: Chart, visited: Style["visited"]): Promise<Drawing> {
  const styles = TRIES.map((style) => ({ ...style, visited, gap: GAPS.tight }));
  const tries = await Promise.all(styles.map(async (style) => ({ style, tight: await layOut(chart, style) })));
  const { style, tight } = tries.reduce((best, next) => (scaleOf(next.tight) > scaleOf(best.tight) ? next : best));
  const roomy = await layOut(chart, { ...style, gap: GAPS.roomy });
  return scaleOf(roomy) >= 0.95 * scaleOf(tight) ? roomy : tight;
}
