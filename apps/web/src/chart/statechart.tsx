import { type Node, type NodeProps, ReactFlow, type Viewport, ViewportPortal } from "@xyflow/react";
import { memo, useState } from "react";
import { useApp } from "../context.ts";
import { useSize } from "../hooks.ts";
import { Button } from "../parts/button.tsx";
import type { Drawing, DrawnState } from "./drawing.ts";
import { Edges } from "./edges.tsx";
import { leavesOf, rowsTaken, rowsVisited, type Step, within } from "./lit.ts";

type StateNode = Node<{ state: DrawnState; look: string; name: string }>;

const MARGIN = 14;
/** Below this the labels cannot be read, so a small pane shows the part around the active state, until asked to fit. */
const LEGIBLE_ZOOM = 0.7;
const ZOOM = { least: 0.25, fitted: 1.15, most: 2.5, step: 1.25 };

const StateBox = ({ data: { state, look, name } }: NodeProps<StateNode>) => (
  <div
    className={`state ${state.kind} ${look} ${state.initial ? "initial" : ""} ${state.marked ? "marked" : ""} ${state.region ? "region" : ""}`}
    aria-current={look === "active" && state.kind !== "compound" ? "step" : undefined}
  >
    {name}
  </div>
);
const NODE_TYPES = { state: StateBox };

function fitted(
  drawing: Drawing,
  pane: { width: number; height: number },
  least: number,
  active?: DrawnState,
): Viewport {
  const whole = Math.min((pane.width - 2 * MARGIN) / drawing.width, (pane.height - 2 * MARGIN) / drawing.height);
  const zoom = Math.min(Math.max(whole, least), ZOOM.fitted);
  const offset = (room: number, size: number, focus: number) => {
    const spare = room - size * zoom;
    return spare >= 0 ? spare / 2 : Math.min(Math.max(room / 2 - focus * zoom, spare - MARGIN), MARGIN);
  };
  const { x = drawing.width / 2, y = 0, width = 0, height = 0 } = active ?? {};
  return {
    zoom,
    x: offset(pane.width, drawing.width, x + width / 2),
    y: offset(pane.height, drawing.height, y + height / 2),
  };
}

interface Props {
  drawing: Drawing;
  /** The actor's changes of state so far. */
  steps: readonly Step[];
  /** The colour of the active state. */
  tone: string;
}

function Drawn({ drawing, steps, tone }: Props) {
  const { t } = useApp();
  const [pane, paneRef] = useSize();
  const [moved, setMoved] = useState<Viewport>();
  const [showsWhole, setShowsWhole] = useState(false);
  const [before, last] = [steps.at(-2), steps.at(-1)];
  const seen = [...new Set(steps.map(({ state }) => state))];
  const lookOf = (id: string) =>
    last && within(last.state, id) ? "active" : seen.some((state) => within(state, id)) ? "visited" : "idle";
  const nodes = drawing.states.map((state): StateNode => {
    const { id, x, y, width, height } = state;
    const name = state.kind === "shared" ? (state.marked ? t.chart.marked : t.chart.any) : state.name;
    return { id, type: "state", position: { x, y }, width, height, data: { state, name, look: lookOf(id) } };
  });
  const viewport =
    moved ??
    fitted(
      drawing,
      pane,
      showsWhole ? ZOOM.least : LEGIBLE_ZOOM,
      drawing.states.find(({ id }) => id === leavesOf(last?.state ?? "")[0]),
    );
  function zoomBy(factor: number) {
    const zoom = Math.min(Math.max(viewport.zoom * factor, ZOOM.least), ZOOM.most);
    const around = (middle: number, at: number) => middle - ((middle - at) * zoom) / viewport.zoom;
    setMoved({ zoom, x: around(pane.width / 2, viewport.x), y: around(pane.height / 2, viewport.y) });
  }
  function fit() {
    setMoved(undefined);
    setShowsWhole(true);
  }
  return (
    <figure
      className="statechart"
      ref={paneRef}
      data-tone={tone}
      aria-label={t.chart.label(drawing.id, last?.state ?? "")}
    >
      {pane.width > 0 && (
        <ReactFlow
          nodes={nodes}
          nodeTypes={NODE_TYPES}
          viewport={viewport}
          // A viewport that we set is reported too, with an event that is no gesture.
          onMove={(event, next) => event instanceof Event && setMoved(next)}
          minZoom={ZOOM.least}
          maxZoom={ZOOM.most}
          nodesDraggable={false}
          nodesConnectable={false}
          nodesFocusable={false}
          elementsSelectable={false}
          attributionPosition="bottom-left"
        >
          <ViewportPortal>
            <Edges
              drawing={drawing}
              taken={new Set(before && last ? rowsTaken(drawing, before.state, last) : [])}
              visited={rowsVisited(drawing, steps)}
            />
          </ViewportPortal>
        </ReactFlow>
      )}
      <div className="zoom">
        <Button look="quiet" icon="minus" label={t.chart.zoomOut} onClick={() => zoomBy(1 / ZOOM.step)} />
        <Button look="quiet" icon="plus" label={t.chart.zoomIn} onClick={() => zoomBy(ZOOM.step)} />
        <Button look="quiet" icon="fit" label={t.chart.fit} onClick={fit} />
      </div>
    </figure>
  );
}

/** Steps are only ever added, so the last one tells whether anything has changed. */
export const Statechart = memo(
  Drawn,
  (a, b) => a.drawing === b.drawing && a.tone === b.tone && a.steps.at(-1) === b.steps.at(-1),
);

export const drawingOf = (machine: string): Drawing | undefined => CHARTS.find(({ id }) => id === machine);
