import { useState } from "react";
import type { Step } from "../chart/lit.ts";
import { drawingOf, Statechart } from "../chart/statechart.tsx";
import { useApp } from "../context.ts";
import { Tabs } from "../parts/tabs.tsx";

/** The batch's statechart, and that of its delivery, which comes into view for as long as it runs. */
export function BatchChart({ moves }: { moves: Step[] }) {
  const { t } = useApp();
  const [chosen, setChosen] = useState<string>();
  // A delivery's states are logged below the batch's state that runs it, which has none of its own.
  const leaves = drawingOf("batch")?.states.filter(({ kind }) => kind === "atomic") ?? [];
  const inner = moves.map(({ event, state }) => {
    const outer = leaves.find(({ id }) => state.startsWith(`${id}.`));
    return outer && { event, state: state.slice(outer.id.length + 1) };
  });
  const delivery = inner.filter((step) => step !== undefined);
  const start = delivery.findLastIndex(({ event }) => event === "xstate.init");
  const machine = chosen ?? (inner.at(-1) ? "delivery" : "batch");
  const steps = machine === "batch" ? moves.filter((_, at) => !inner[at]) : delivery.slice(Math.max(start, 0));
  const drawing = drawingOf(machine);
  const tabs = ["batch", "delivery"].map((id) => ({ id, name: id }));
  return (
    <section className="batch-chart">
      <div className="pane-head">
        <Tabs label={t.chart.actor} tabs={tabs} selected={machine} onSelect={setChosen} />
      </div>
      {drawing && <Statechart key={machine} drawing={drawing} steps={steps} tone="model" />}
    </section>
  );
}
