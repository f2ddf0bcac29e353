import { useState } from "react";
import { chartIn } from "../chart/charts.ts";
import type { Step } from "../chart/path.ts";
import { Statechart } from "../chart/statechart.tsx";
import { useApp } from "../context.ts";
import { Tabs } from "../parts/tabs.tsx";

/** The batch's statechart, and that of its delivery, which comes into view for as long as it runs. */
export function BatchChart({ moves, running }: { moves: Step[]; running: boolean }) {
  const {
    t,
    preferences: { language },
  } = useApp();
  const charts = { batch: chartIn(language, "batch"), delivery: chartIn(language, "delivery") };
  const [chosen, setChosen] = useState<keyof typeof charts>();
  // A delivery's states are logged below the batch's state that runs it, which has none of its own.
  const leaves = charts.batch?.root.children.filter(({ children }) => children.length === 0) ?? [];
  const inner = moves.map((move) => {
    const outer = leaves.find(({ path }) => move.state.startsWith(`${path}.`));
    return outer && { ...move, state: move.state.slice(outer.path.length + 1) };
  });
  const delivery = inner.filter((step) => step !== undefined);
  const start = delivery.findLastIndex(({ event }) => event === "xstate.init");
  const machine = chosen ?? (inner.at(-1) ? "delivery" : "batch");
  const steps = machine === "batch" ? moves.filter((_, at) => !inner[at]) : delivery.slice(Math.max(start, 0));
  const now = running ? Date.now() : (moves.at(-1)?.at ?? 0);
  const chart = charts[machine];
  const tabs = (["batch", "delivery"] as const).map((id) => ({ id, name: charts[id]?.root.title ?? id }));
  return (
    <section className="batch-chart">
      <div className="pane-head">
        <Tabs<keyof typeof charts> label={t.chart.actor} tabs={tabs} selected={machine} onSelect={setChosen} />
      </div>
      {chart && <Statechart key={machine} {...{ chart, steps, now }} tone="model" />}
    </section>
  );
}
