// No part of the app's script: it runs when the app is built, and in the browser as layout.js, for a user's machine.
import type { Chart, ChartState, ChartTransition } from "@troupe/machines/charts";
import Elk, { type ElkExtendedEdge, type ElkNode } from "elkjs/lib/elk.bundled.js";
import { type Drawing, type DrawnEdge, type DrawnState, ROW_HEIGHT } from "./drawing.ts";

type Link = Omit<DrawnEdge, "points" | "label">;

/** A guard that takes this many states to the same place is drawn once, and those states get a mark. */
const SHARED_FROM = 3;
const MARKED = "*marked";
const ANY = "*any";

/** About the mean width of a character, in the sizes that chart.css sets. */
const NAME_CHAR = 7.6;
const LABEL_CHAR = 6.1;

/** ELK's result depends much on chance. Of a few tries, the one that is largest in a laptop's pane is kept. */
const SEEDS = [1, 2, 3];
const PANE = { width: 1000, height: 540 };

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

const statesIn = (state: ChartState): ChartState[] => [state, ...state.children.flatMap(statesIn)];
const nodesIn = ({ children = [] }: ElkNode): ElkNode[] => children.flatMap((child) => [child, ...nodesIn(child)]);

function sharedWayOut({ transitions }: Chart): ChartTransition[] {
  const guarded = transitions.filter(({ event, label }) => event === "" && label !== "[else]");
  const groups = guarded.map((one) => guarded.filter(({ to, label }) => to === one.to && label === one.label));
  return groups.sort((a, b) => b.length - a.length).find(({ length }) => length >= SHARED_FROM) ?? [];
}

function linksOf(chart: Chart): Link[] {
  const shared = sharedWayOut(chart);
  const links = new Map<string, Link>();
  // The machine itself has no box to point at.
  for (const transition of chart.transitions.filter(({ to }) => to !== "")) {
    const { to: target, label: text } = transition;
    const source = shared.includes(transition) ? MARKED : transition.from || ANY;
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

function nodeOf({ path: id, name, children }: ChartState, gap: number): ElkNode {
  if (children.length === 0) return { id, width: Math.ceil(name.length * NAME_CHAR) + 34, height: 27 };
  const layoutOptions = { ...spacingOf(gap), "elk.padding": "[top=25,left=10,bottom=9,right=10]" };
  return { id, children: children.map((child) => nodeOf(child, gap)), layoutOptions };
}

function edgeOf({ id, source, target, rows }: Link): ElkExtendedEdge {
  const arrow = rows.some(({ back }) => back) ? 2 : 0;
  const width = Math.ceil(Math.max(...rows.map(({ text }) => text.length + arrow)) * LABEL_CHAR);
  const label = {
    text: id,
    width,
    height: rows.length * ROW_HEIGHT,
    layoutOptions: { "elk.edgeLabels.inline": "true" },
  };
  return { id, sources: [source], targets: [target], labels: [label] };
}

function graphOf(chart: Chart, links: Link[], gap: number, options: Record<string, string>): ElkNode {
  const shared = [ANY, MARKED].filter((id) => links.some(({ source }) => source === id));
  const children = [
    ...chart.root.children.map((state) => nodeOf(state, gap)),
    ...shared.map((id) => ({ id, width: 88, height: 22 })),
  ];
  return { id: "*", layoutOptions: { ...OPTIONS, ...spacingOf(gap), ...options }, children, edges: links.map(edgeOf) };
}

async function layOut(chart: Chart, seed: number, gap: number): Promise<Drawing> {
  const links = linksOf(chart);
  const run = (compaction: string) =>
    new Elk().layout(graphOf(chart, links, gap, { "elk.randomSeed": String(seed), [COMPACTION]: compaction }));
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
  if (!state) return { ...box, name: "", kind: "shared", initial: false, region: false, marked: id === MARKED };
  return {
    ...box,
    name: state.name,
    kind: state.final ? "final" : state.children.length > 0 ? "compound" : "atomic",
    initial: states.some(({ initial }) => initial === id),
    region: states.some(({ parallel, children }) => parallel && children.includes(state)),
    marked: sharedWayOut(chart).some(({ from }) => from === id),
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

export async function layOutChart(chart: Chart): Promise<Drawing> {
  const tries = await Promise.all(SEEDS.map(async (seed) => ({ seed, tight: await layOut(chart, seed, GAPS.tight) })));
  const { seed, tight } = tries.reduce((best, next) => (scaleOf(next.tight) > scaleOf(best.tight) ? next : best));
  const roomy = await layOut(chart, seed, GAPS.roomy);
  return scaleOf(roomy) >= 0.95 * scaleOf(tight) ? roomy : tight;
}
