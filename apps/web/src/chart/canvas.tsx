import { ReactFlow, type Viewport, ViewportPortal } from "@xyflow/react";
import { type FocusEvent, type ReactNode, useState } from "react";
import { useApp } from "../context.ts";
import { useSize } from "../hooks.ts";
import { Button } from "../parts/button.tsx";
import type { Drawing, DrawnState } from "./drawing.ts";

const MARGIN = 14;
/** Below this the labels cannot be read, so a small pane shows the part around the active state, until asked to fit. */
const LEGIBLE_ZOOM = 0.75;
const ZOOM = { least: 0.25, fitted: 1.1, most: 2.5, step: 1.25 };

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
  /** It is kept in view until a person moves the drawing. */
  focus?: DrawnState;
  label: string;
  children: ReactNode;
  onClear(): void;
}

/** Pans and zooms a drawing. */
export function Canvas({ drawing, focus, label, children, onClear }: Props) {
  const { t } = useApp();
  const [pane, paneRef] = useSize();
  const [moved, setMoved] = useState<Viewport>();
  const [showsWhole, setShowsWhole] = useState(false);
  const viewport = moved ?? fitted(drawing, pane, showsWhole ? ZOOM.least : LEGIBLE_ZOOM, focus);
  function zoomBy(factor: number) {
    const zoom = Math.min(Math.max(viewport.zoom * factor, ZOOM.least), ZOOM.most);
    const around = (middle: number, at: number) => middle - ((middle - at) * zoom) / viewport.zoom;
    setMoved({ zoom, x: around(pane.width / 2, viewport.x), y: around(pane.height / 2, viewport.y) });
  }
  function fit() {
    setMoved(undefined);
    setShowsWhole(true);
  }
  /** What the keyboard reaches is brought into view. */
  function focused({ target, currentTarget }: FocusEvent) {
    const [inner, outer] = [target.getBoundingClientRect(), currentTarget.getBoundingClientRect()];
    const x = Math.max(outer.left - inner.left, 0) + Math.min(outer.right - inner.right, 0);
    const y = Math.max(outer.top - inner.top, 0) + Math.min(outer.bottom - inner.bottom, 0);
    if ((x || y) && target.matches(":focus-visible")) setMoved({ ...viewport, x: viewport.x + x, y: viewport.y + y });
  }
  return (
    <figure onFocus={focused} className="canvas" ref={paneRef} aria-label={label}>
      {pane.width > 0 && (
        <ReactFlow
          viewport={viewport}
          // A viewport that we set is reported too, with an event that is no gesture.
          onMove={(event, next) => event instanceof Event && setMoved(next)}
          onPaneClick={onClear}
          minZoom={ZOOM.least}
          maxZoom={ZOOM.most}
          zoomOnDoubleClick={false}
          // Space would otherwise pan, and not press the state that has the focus.
          panActivationKeyCode={null}
          attributionPosition="bottom-left"
        >
          <ViewportPortal>{children}</ViewportPortal>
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
