import type { Chart } from "@troupe/machines/charts";
import { messageOf } from "@troupe/protocol";
import type { Outline } from "@troupe/view";
import { useEffect, useState } from "react";
import type { Drawing } from "../chart/drawing.ts";
import { Statechart } from "../chart/statechart.tsx";
import { useApp } from "../context.ts";
import { Empty, Loading } from "../parts/states.tsx";

declare global {
  /** What layout.js defines. An export that needs it has it inline. */
  var chartLayout: { layOutChart(chart: Chart): Promise<Drawing> } | undefined;
}

const drawings = new WeakMap<Chart, Drawing>();

/** The layout engine is larger than the whole app, so it is fetched only now. */
async function draw(chart: Chart): Promise<void> {
  if (!globalThis.chartLayout) {
    await new Promise((onload, reject) => {
      const onerror = () => reject(new Error("layout.js could not be loaded."));
      document.head.append(Object.assign(document.createElement("script"), { src: "layout.js", onload, onerror }));
    });
  }
  const drawing = await globalThis.chartLayout?.layOutChart(chart);
  if (drawing) drawings.set(chart, drawing);
}

/** A user's own machine. */
export function UserChart({ outline: { source, moves }, tone }: { outline: Outline; tone: string }) {
  const { t } = useApp();
  const chart = source.chart as Chart;
  const [tried, setTried] = useState<{ chart: Chart; problem?: string }>();
  useEffect(() => {
    if (drawings.has(chart)) return;
    draw(chart).then(
      () => setTried({ chart }),
      (error) => setTried({ chart, problem: messageOf(error) }),
    );
  }, [chart]);
  const drawing = drawings.get(chart);
  // The fold adds to `moves` in place, and the chart compares them with the last ones that it had.
  if (drawing) return <Statechart drawing={drawing} steps={[...moves]} tone={tone} />;
  return tried?.chart === chart ? <Empty title={t.chart.notDrawn}>{tried.problem}</Empty> : <Loading />;
}
