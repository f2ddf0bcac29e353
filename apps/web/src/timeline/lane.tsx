import { duration, type Interval } from "@troupe/view";
import { type CSSProperties, memo, type PointerEvent } from "react";
import { chartIn } from "../chart/charts.ts";
import { stateAt, titleOf } from "../chart/path.ts";
import { useApp } from "../context.ts";

/** The width of a lane in its own units. Anything that happened is at least one wide. */
const UNITS = 1000;

/** From the bottom up, so that a wait never hides brief work. */
const LAYERS = ["own", "children", "queue", "model", "tool", "person"];

function shapesOf(intervals: readonly Interval[], extent: number): [activity: string, path: string][] {
  const shapes = new Map<string, string>();
  for (const { activity, from, to = extent } of intervals) {
    if (to === from) continue;
    const [x, width] = [(from / extent) * UNITS, Math.max(((to - from) / extent) * UNITS, 1)];
    const [top, height] = activity === "children" ? [5, 2] : [0, 12];
    shapes.set(
      activity,
      `${shapes.get(activity) ?? ""}M${x.toFixed(1)} ${top}h${width.toFixed(1)}v${height}H${x.toFixed(1)}Z`,
    );
  }
  return [...shapes].sort(([a], [b]) => LAYERS.indexOf(a) - LAYERS.indexOf(b));
}

/** `known` is the newest event: intervals change in place as they end. */
const Bars = memo(
  ({ intervals, extent }: { intervals(): readonly Interval[]; extent: number; known: number }) => (
    <svg viewBox={`0 0 ${UNITS} 12`} preserveAspectRatio="none" aria-hidden>
      {shapesOf(intervals(), extent).map(([activity, path]) => (
        <path key={activity} d={path} data-tone={activity} />
      ))}
    </svg>
  ),
  (a, b) => a.extent === b.extent && a.known === b.known,
);

interface Props {
  intervals(): readonly Interval[];
  /** The working time at the lane's right edge. */
  extent: number;
  /** Where the playhead is. */
  time: number;
  known: number;
  onScrub(time: number, interval: Interval | undefined): void;
}

export function Lane({ intervals, extent, time, known, onScrub }: Props) {
  const { language } = useApp().preferences;
  function nameOf({ machine, state }: Interval["move"]): string {
    const chart = chartIn(language, machine);
    return (chart && titleOf(stateAt(chart, state))) || state;
  }
  function point({ currentTarget: lane, clientX, pointerId }: PointerEvent<HTMLElement>) {
    const { left, width } = lane.getBoundingClientRect();
    const pointed = Math.min(Math.max((clientX - left) / width, 0), 1) * extent;
    const interval = intervals().findLast(({ from, to = extent }) => from <= pointed && pointed < to);
    lane.title = interval ? `${nameOf(interval.move)} · ${duration((interval.to ?? extent) - interval.from)}` : "";
    if (lane.hasPointerCapture(pointerId)) onScrub(pointed, interval);
  }
  return (
    <div
      className="lane"
      // Set on the whole timeline, it would have every row styled again at each frame.
      style={{ "--at": `${(100 * time) / extent}%` } as CSSProperties}
      onPointerMove={point}
      onPointerDown={(event) => {
        event.currentTarget.setPointerCapture(event.pointerId);
        point(event);
      }}
    >
      <Bars {...{ intervals, extent, known }} />
    </div>
  );
}
