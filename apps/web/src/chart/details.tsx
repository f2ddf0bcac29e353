import type { Chart, ChartTransition } from "@troupe/machines/charts";
import { duration } from "@troupe/view";
import type { ReactNode } from "react";
import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { Figure } from "../parts/status.tsx";
import { type Hop, reasonOf, type Stay, stateAt, titleOf } from "./path.ts";

/** Most states last for less than the tenth of a second that `duration` shows. */
export const timeOf = (ms: number): string => (ms < 100 ? `${ms}ms` : duration(ms));

interface StateProps {
  chart: Chart;
  path: string;
  stay?: Stay;
  active: boolean;
  children?: ReactNode;
}

export function StateDetails({ chart, path, stay, active, children }: StateProps) {
  const { t } = useApp();
  const state = stateAt(chart, path);
  return (
    <section data-active={active}>
      <small>{active ? t.chart.now : t.chart.state}</small>
      <h3>{titleOf(state) || path}</h3>
      {state?.description && <p>{state.description}</p>}
      {stay ? (
        <dl className="figures">
          <Figure name={t.chart.visits} value={stay.visits} />
          {!state?.final && <Figure name={t.chart.time} value={timeOf(stay.ms)} />}
        </dl>
      ) : (
        <p className="note">{t.chart.neverVisited}</p>
      )}
      <code>{path}</code>
      {children}
    </section>
  );
}

interface TransitionProps {
  chart: Chart;
  /** Several if they share a label in the drawing. */
  transitions: ChartTransition[];
  /** Each time that it was taken, and the one in view. */
  times: Hop[];
  hop?: Hop;
  /** What the journal says of that time, such as a provider's error. */
  evidence?: string;
  onGoTo?(hop: Hop): void;
}

export function TransitionDetails({ chart, transitions, times, hop, evidence, onGoTo }: TransitionProps) {
  const { t, preferences } = useApp();
  const taken = transitions.filter((one) => !hop || hop.transitions.includes(one));
  const [first] = taken;
  if (!first) return null;
  const nameOf = (path: string) => (path === "" ? t.chart.any : titleOf(stateAt(chart, path)));
  const index = hop ? times.indexOf(hop) : -1;
  const stepper = (to: Hop | undefined) => ({ disabled: !to, onClick: () => to && onGoTo?.(to) });
  return (
    <section>
      <small>{t.chart.transition}</small>
      <h3>
        {taken.map(({ from }) => nameOf(from)).join(" / ")} → {nameOf(first.to)}
      </h3>
      {first.description && <p>{(hop ? t.chart.because : t.chart.when)(reasonOf(first))}</p>}
      {evidence && <pre>{evidence}</pre>}
      {hop ? (
        <div className="occurrence">
          <span className="note">
            {new Date(hop.at).toLocaleTimeString(preferences.language, { hourCycle: "h23" })}
            {hop.seq !== undefined && ` · ${t.chart.event(hop.seq)}`}
            {times.length > 1 && <b>{t.chart.occurrence(index + 1, times.length)}</b>}
          </span>
          {times.length > 1 && onGoTo && (
            <>
              <Button look="quiet" icon="left" label={t.chart.earlier} {...stepper(times[index - 1])} />
              <Button look="quiet" icon="right" label={t.chart.later} {...stepper(times[index + 1])} />
            </>
          )}
        </div>
      ) : (
        <p className="note">{t.chart.neverTaken}</p>
      )}
      <code>{first.label}</code>
    </section>
  );
}
