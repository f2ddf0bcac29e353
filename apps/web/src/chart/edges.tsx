import type { ChartTransition } from "@troupe/machines/charts";
import { useId } from "react";
import { type Drawing, type DrawnEdge, type Point, ROW_HEIGHT } from "./drawing.ts";

const CORNER = 7;
const HEAD = 5.5;

/** The point that lies `length` from `from` on the way to `to`, but no further than halfway. */
function towards(from: Point, to: Point, length: number): string {
  const share = Math.min(length / (Math.hypot(to.x - from.x, to.y - from.y) || 1), 0.5);
  return `${from.x + (to.x - from.x) * share} ${from.y + (to.y - from.y) * share}`;
}

const lineOf = (points: readonly Point[]): string =>
  points
    .map((point, index) => {
      const [before, after] = [points[index - 1], points[index + 1]];
      const at = `${point.x} ${point.y}`;
      if (!before || !after) return (before ? "L" : "M") + at;
      return `L${towards(point, before, CORNER)}Q${at} ${towards(point, after, CORNER)}`;
    })
    .join("");

function headOf([tip, ...rest]: readonly Point[]): string {
  const tail = rest.find(({ x, y }) => x !== tip?.x || y !== tip.y);
  if (!tip || !tail) return "";
  const angle = Math.atan2(tail.y - tip.y, tail.x - tip.x);
  const wing = (turn: number) => `${tip.x + HEAD * Math.cos(angle + turn)} ${tip.y + HEAD * Math.sin(angle + turn)}`;
  return `M${tip.x} ${tip.y}L${wing(0.55)}L${wing(-0.55)}Z`;
}

/** On a line that goes both ways, an arrow tells which way a row is for. */
function arrowOf({ rows, points }: DrawnEdge, back: boolean): string {
  if (!rows.some((row) => row.back)) return "";
  const goesDown = (points.at(-1)?.y ?? 0) >= (points[0]?.y ?? 0);
  return goesDown === back ? "↑ " : "↓ ";
}

/** The whole drawing, with a hole for each label. */
function aroundLabels({ width, height, edges }: Drawing): string {
  const box = (x: number, y: number, w: number, h: number) => `M${x} ${y}h${w}v${h}H${x}Z`;
  const holes = edges.map(({ label, rows }) =>
    box(label.x - label.width / 2, label.y, label.width, rows.length * ROW_HEIGHT),
  );
  return box(-CORNER, -CORNER, width + 2 * CORNER, height + 2 * CORNER) + holes.join("");
}

interface Props {
  drawing: Drawing;
  /** Those of the last step, and of all so far. */
  taken: ReadonlySet<ChartTransition>;
  visited: ReadonlySet<ChartTransition>;
  onSelect(transitions: ChartTransition[]): void;
}

export function Edges({ drawing, taken, visited, onSelect }: Props) {
  const clipId = useId();
  const rank = (rows: DrawnEdge["rows"]) => {
    const own = rows.flatMap(({ transitions }) => transitions);
    return own.some((one) => taken.has(one)) ? 2 : Number(own.some((one) => visited.has(one)));
  };
  const look = (rows: DrawnEdge["rows"]) => ["idle", "visited", "taken"][rank(rows)];
  const edges = drawing.edges.toSorted((a, b) => rank(a.rows) - rank(b.rows));
  const head = ({ rows, points }: DrawnEdge, back: boolean) => {
    const own = rows.filter((row) => row.back === back);
    return own.length > 0 && <path className={`head ${look(own)}`} d={headOf(back ? points : points.toReversed())} />;
  };
  return (
    <>
      <svg className="edges" width={drawing.width} height={drawing.height} aria-hidden>
        <clipPath id={clipId}>
          <path clipRule="evenodd" d={aroundLabels(drawing)} />
        </clipPath>
        <g clipPath={`url(#${clipId})`}>
          {edges.map((edge) => (
            <path key={edge.id} className={`line ${look(edge.rows)}`} d={lineOf(edge.points)} />
          ))}
        </g>
        {edges.map((edge) => (
          <g key={edge.id}>
            {head(edge, false)}
            {head(edge, true)}
          </g>
        ))}
      </svg>
      {drawing.edges.flatMap((edge) =>
        edge.rows.map((row, index) => (
          <button
            key={`${edge.id} ${row.back} ${row.text}`}
            type="button"
            className={`transition ${look([row])}`}
            style={{ left: edge.label.x, top: edge.label.y + index * ROW_HEIGHT }}
            onClick={() => onSelect(row.transitions)}
          >
            {arrowOf(edge, row.back) + row.text}
          </button>
        )),
      )}
    </>
  );
}
