import type { Chart } from "@troupe/machines/charts";
import { messageOf } from "@troupe/protocol";
import { useEffect, useState } from "react";
import type { Drawing } from "./drawing.ts";
import { partOf } from "./path.ts";

declare global {
  /** What layout.js defines. An export has it inline. */
  var chartLayout: typeof import("./layout.ts") | undefined;
}

/** By chart, and then by the part of it that is shown. */
const drawings = new WeakMap<Chart, Map<string, Drawing>>();
let loading: Promise<unknown> | undefined;

/** The layout engine is larger than the whole app, so it is fetched only when a chart is opened. */
async function layoutEngine() {
  loading ??= new Promise((onload, reject) => {
    if (globalThis.chartLayout) return onload(undefined);
    const onerror = () => {
      loading = undefined;
      reject(new Error("layout.js could not be loaded."));
    };
    document.head.append(Object.assign(document.createElement("script"), { src: "layout.js", onload, onerror }));
  });
  await loading;
  return globalThis.chartLayout;
}

/** Lays out the part of a chart that `shown` picks. The last drawing stays until the next is ready. */
export function useDrawing(chart: Chart, shown: Chart["transitions"], visited: string[]) {
  const key = `${shown.map((one) => chart.transitions.indexOf(one))} ${visited.toSorted()}`;
  const [latest, setLatest] = useState<{ chart: Chart; drawing?: Drawing; problem?: string }>();
  const ready = drawings.get(chart)?.get(key);
  if (ready && latest?.drawing !== ready) setLatest({ chart, drawing: ready });
  useEffect(() => {
    if (ready) return;
    let isWanted = true;
    layoutEngine()
      .then((engine) => (isWanted ? engine?.layOutChart(partOf(chart, shown, visited), new Set(visited)) : undefined))
      .then(
        (drawing) => {
          if (drawing) drawings.set(chart, (drawings.get(chart) ?? new Map()).set(key, drawing));
          if (isWanted) setLatest({ chart, drawing });
        },
        (error) => isWanted && setLatest({ chart, problem: messageOf(error) }),
      );
    return () => {
      isWanted = false;
    };
  }, [chart, key]);
  return latest?.chart === chart ? latest : undefined;
}
