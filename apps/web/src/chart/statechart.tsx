import type { Chart, ChartTransition } from "@troupe/machines/charts";
import { type ReactNode, useMemo, useState } from "react";
import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { scrolling } from "../parts/scrolling.tsx";
import { Empty, Loading } from "../parts/states.tsx";
import { Canvas } from "./canvas.tsx";
import { StateDetails, TransitionDetails, timeOf } from "./details.tsx";
import type { DrawnState } from "./drawing.ts";
import { Edges } from "./edges.tsx";
import { type Hop, leavesOf, pathOf, type Stay, type Step, stateAt, staysOf, titleOf, within } from "./path.ts";
import { useDrawing } from "./use-drawing.ts";

type Selection = { state: string } | { transitions: ChartTransition[] };

function StateBox(props: { state: DrawnState; stay?: Stay; active: boolean; selected: boolean; onSelect(): void }) {
  const { t } = useApp();
  const { state, stay, active, selected, onSelect } = props;
  const { id, kind, name, x: left, y: top, width, height } = state;
  const style = { left, top, width, height };
  if (kind === "any" || kind === "several") {
    return (
      <div className="state shared" style={style}>
        {t.chart[kind]}
      </div>
    );
  }
  const look = active ? "active" : stay ? "visited" : "idle";
  return (
    <div
      className={`state ${kind} ${look} ${state.initial ? "initial" : ""} ${state.region ? "region" : ""}`}
      style={style}
    >
      <button
        type="button"
        data-state={id}
        data-stacked={state.stacked}
        aria-current={active && kind !== "compound" ? "step" : undefined}
        aria-pressed={selected}
        onClick={onSelect}
      >
        <span>{name}</span>
        {stay && kind === "atomic" && (
          <small>
            {stay.visits > 1 && `${stay.visits}× · `}
            {timeOf(stay.ms)}
          </small>
        )}
      </button>
    </div>
  );
}

interface Props {
  chart: Chart;
  /** All the actor's changes of state, also those after the moment in view, so that scrubbing moves nothing. */
  steps: readonly Step[];
  /** The moment in view. Without a `seq` it is after the last step. */
  seq?: number;
  now: number;
  /** The colour of the active state. */
  tone: string;
  evidenceOf?(step: Step): string | undefined;
  onGoTo?(seq: number): void;
  /** Goes below the details. */
  children?: ReactNode;
}

export function Statechart({ chart, steps, seq, now, tone, evidenceOf, onGoTo, children }: Props) {
  const { t } = useApp();
  const [selection, setSelection] = useState<Selection>();
  /** The states whose branches are all shown. The empty path stands for every one. */
  const [unfolded, setUnfolded] = useState<string[]>([]);
  const whole = useMemo(() => pathOf(chart, steps), [chart, steps]);
  const ever = useMemo(() => new Set(whole.flatMap(({ transitions }) => transitions)), [whole]);
  const path = whole.filter((hop) => (hop.seq ?? 0) <= (seq ?? Number.POSITIVE_INFINITY));
  const last = path.at(-1);
  const stays = staysOf(path, now);

  const isShown = (one: ChartTransition) => ever.has(one) || unfolded.some((state) => within(one.from, state));
  const folded = chart.transitions.filter((one) => !isShown(one));
  const visited = useMemo(() => [...staysOf(whole, 0).keys()], [whole]);
  const { drawing, problem } = useDrawing(chart, chart.transitions.filter(isShown), visited) ?? {};
  if (problem !== undefined) return <Empty title={t.chart.notDrawn}>{problem}</Empty>;
  if (!drawing) return <Loading />;

  const timesOf = (transitions: ChartTransition[], hops: Hop[]) =>
    hops.filter((hop) => hop.certain && hop.transitions.some((one) => transitions.includes(one)));
  /** The last time that it had been taken by then, or else the first time that it will be. */
  const nearest = (transitions: ChartTransition[]) =>
    timesOf(transitions, path).at(-1) ?? timesOf(transitions, whole)[0];
  const goTo = onGoTo && ((hop: Hop) => hop.seq !== undefined && onGoTo(hop.seq));
  function selectTransitions(transitions: ChartTransition[]) {
    const hop = nearest(transitions);
    // Going there makes it the last transition, which the details show unasked.
    setSelection(hop && goTo ? undefined : { transitions });
    if (hop) goTo?.(hop);
  }
  function transitionDetails(transitions: ChartTransition[], hop = nearest(transitions)) {
    const evidence = hop && evidenceOf?.(hop);
    return (
      <TransitionDetails {...{ chart, transitions, hop, evidence }} times={timesOf(transitions, whole)} onGoTo={goTo} />
    );
  }
  function stateDetails(id: string) {
    const branches = folded.filter(({ from }) => from === id).length;
    const active = last !== undefined && within(last.state, id);
    return (
      <StateDetails key={id} {...{ chart, active }} path={id} stay={stays.get(id)}>
        {branches > 0 && (
          <Button look="quiet" icon="plus" onClick={() => setUnfolded([...unfolded, id])}>
            {t.chart.unfold(branches)}
          </Button>
        )}
      </StateDetails>
    );
  }

  const leaves = last ? leavesOf(last.state) : [];
  const names = leaves.map((id) => titleOf(stateAt(chart, id))).join(", ");
  const showsAll = unfolded.includes("");
  return (
    <div className="statechart" data-tone={tone}>
      <Canvas
        key={`${showsAll}`}
        drawing={drawing}
        focus={drawing.states.find(({ id }) => id === leaves[0])}
        label={t.chart.label(chart.root.title ?? chart.id, names)}
        onClear={() => setSelection(undefined)}
      >
        {drawing.states.map((state) => {
          const selected = selection !== undefined && "state" in selection && selection.state === state.id;
          return (
            <StateBox
              key={state.id}
              {...{ state, selected }}
              stay={stays.get(state.id)}
              active={last !== undefined && within(last.state, state.id)}
              onSelect={() => setSelection(selected ? undefined : { state: state.id })}
            />
          );
        })}
        <Edges
          drawing={drawing}
          taken={new Set(last?.certain ? last.transitions : [])}
          visited={new Set(path.flatMap((hop) => (hop.certain ? hop.transitions : [])))}
          onSelect={selectTransitions}
        />
      </Canvas>
      <div className="folding">
        {folded.length > 0 && (
          <Button look="quiet" icon="plus" onClick={() => setUnfolded([""])}>
            {t.chart.unfold(folded.length)}
          </Button>
        )}
        {unfolded.length > 0 && (
          <Button look="quiet" icon="minus" onClick={() => setUnfolded([])}>
            {t.chart.fold}
          </Button>
        )}
      </div>
      <section ref={scrolling} className="details" aria-label={t.chart.details}>
        <h2 className="spoken">{t.chart.details}</h2>
        {selection && ("state" in selection ? stateDetails(selection.state) : transitionDetails(selection.transitions))}
        {!selection && leaves.map(stateDetails)}
        {!selection && last?.certain && transitionDetails(last.transitions.slice(0, 1), last)}
        {!selection && !last && (
          <section>
            <h3>{t.chart.notStarted}</h3>
            <p>{chart.root.description}</p>
          </section>
        )}
        {children}
      </section>
    </div>
  );
}
