import type { Chart } from "@troupe/machines/charts";
import { type Call, firstChars } from "@troupe/protocol";
import { doingOf, evidenceAt, type Interval, type Outline, plainLine, subjectOf, verbOf } from "@troupe/view";
import { useMemo } from "react";
import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { Icon } from "../parts/icon.tsx";
import { Tabs } from "../parts/tabs.tsx";
import { usePanes } from "../task/panes.ts";
import type { Actor, Scene } from "../task/scene.ts";
import { chartIn } from "./charts.ts";
import type { Step } from "./path.ts";
import { Statechart } from "./statechart.tsx";

const MACHINES = ["task", "stream-parser", "tool-executor", "delivery"];
const WORKFLOW_MACHINES = ["workflow", "tool-executor", "delivery"];
const MOST_CALLS = { picker: 50, list: 4 };

/** A lane repeats a state when what its time goes on changes. */
function stepsOf(life: readonly Interval[]): Step[] {
  const steps: Step[] = [];
  for (const { move, haltedAt: until } of life) {
    const last = steps.at(-1);
    if (last?.state === move.state && last.until === undefined) last.until = until;
    else steps.push({ ...move, until });
  }
  return steps;
}

/** The calls of the task that had an executor by then, oldest first. */
function callsOf({ recording, task, seq }: Scene): Call[] {
  const begun = new Set(recording.intervalsAt(task.id, seq).map(({ move }) => move.callId));
  const { entries } = recording.transcriptAt(task.id, recording.head.seq);
  return entries.flatMap((entry) => (entry.type === "call" && begun.has(entry.call.id) ? entry.call : []));
}

const nameOf = (call: Call) => firstChars(`${verbOf(call.name)} ${subjectOf(call)}`, 60);

function CallPicker({ calls, actor, onActor }: { calls: Call[]; actor: Actor; onActor(actor: Actor): void }) {
  const { t } = useApp();
  const offered = calls.filter(({ id }, index) => index >= calls.length - MOST_CALLS.picker || id === actor.callId);
  return (
    <select
      aria-label={t.chart.call}
      value={actor.callId ?? ""}
      onChange={({ target }) => onActor({ machine: actor.machine, callId: target.value || undefined })}
    >
      <option value="">{t.chart.latestCall}</option>
      {offered.map((call) => (
        <option key={call.id} value={call.id}>
          {nameOf(call)}
        </option>
      ))}
    </select>
  );
}

function LatestCalls({ calls, onActor }: { calls: Call[]; onActor(actor: Actor): void }) {
  const { t } = useApp();
  if (calls.length === 0) return null;
  return (
    <section className="latest-calls">
      <small>{t.chart.calls}</small>
      {calls.slice(-MOST_CALLS.list).map((call) => (
        <button key={call.id} type="button" onClick={() => onActor({ machine: "tool-executor", callId: call.id })}>
          <span className="subject">{nameOf(call)}</span>
          <Icon name="right" />
        </button>
      ))}
    </section>
  );
}

/** Grey, as the lanes have it for a wait, would be fainter than the path that led there. */
const toneOf = (activity?: Interval["activity"]) => (activity === "person" || activity === "tool" ? activity : "model");

function programTone({ recording, task, seq, root }: Scene): string {
  if (task.ending) return toneOf();
  if (root.status === "blocked") return "person";
  return toneOf(root.status === "running" ? doingOf(recording, task, seq).activity : undefined);
}

/** A user's own machine, in the pass that is in view. */
function UserChart({ scene, outline }: { scene: Scene; outline: Outline }) {
  const { goTo } = usePanes();
  const { recording, task, seq, at } = scene;
  const latest = recording.transcriptAt(task.id, recording.head.seq).outline;
  const { source, moves } = latest?.source === outline.source ? latest : outline;
  // The fold adds to `moves` in place.
  const steps = useMemo(() => [...moves], [source, moves.length]);
  const now = task.ending ? task.updatedAt : at;
  return <Statechart chart={source.chart as Chart} {...{ steps, seq, now }} tone={programTone(scene)} onGoTo={goTo} />;
}

function OwnChart({ scene, actor, calls, onActor }: Props & { calls: Call[] }) {
  const { goTo } = usePanes();
  const { recording, task, seq, at } = scene;
  const { machine } = actor;
  const chart = chartIn(useApp().preferences.language, machine);
  const callId =
    machine === "tool-executor" ? (calls.find(({ id }) => id === actor.callId) ?? calls.at(-1))?.id : undefined;
  // A task's replies share one chart, and so do its deliveries.
  const intervals = recording.lanes.intervals.get(task.id) ?? [];
  const life = intervals.filter(({ move }) => move.machine === machine && move.callId === callId);
  const steps = useMemo(() => stepsOf(life), [life[0], life.length, life.at(-1)?.haltedAt]);
  if (!chart) return null;
  return (
    <Statechart
      key={machine}
      {...{ chart, steps, seq }}
      now={at}
      tone={toneOf(life.findLast(({ move }) => move.seq <= seq)?.activity)}
      evidenceOf={(step) => evidenceAt(recording, step.seq ?? 0)}
      onGoTo={goTo}
    >
      {(machine === "task" || machine === "workflow") && <LatestCalls {...{ calls, onActor }} />}
    </Statechart>
  );
}

interface Props {
  scene: Scene;
  actor: Actor;
  /** No actor leads back to the map. */
  onActor(actor?: Actor): void;
}

export function ActorChart({ scene, actor, onActor }: Props) {
  const { t, preferences } = useApp();
  const { outline } = scene.recording.transcriptAt(scene.task.id, scene.seq);
  const tabs = [
    // A user's own machine takes the place of the task's.
    ...(outline?.source.chart ? [{ id: "task", name: outline.source.name }] : []),
    ...(outline ? WORKFLOW_MACHINES : MACHINES).map((id) => ({
      id,
      name: chartIn(preferences.language, id)?.root.title ?? id,
    })),
  ];
  const machine = (tabs.find(({ id }) => id === actor.machine) ?? tabs[0])?.id ?? "task";
  const calls = callsOf(scene);
  return (
    <section className="chart-pane" aria-label={t.task.tabs.chart}>
      <div className="pane-head">
        <Button look="quiet" icon="left" onClick={() => onActor()}>
          {t.map.title}
        </Button>
        <h2 className="subject wide">{plainLine(scene.task.title)}</h2>
        <span className="spacer" />
        {machine === "tool-executor" && calls.length > 0 && <CallPicker {...{ calls, actor, onActor }} />}
        <Tabs label={t.chart.actor} tabs={tabs} selected={machine} onSelect={(id) => onActor({ machine: id })} />
      </div>
      {outline && machine === "task" ? (
        <UserChart key={scene.task.id} {...{ scene, outline }} />
      ) : (
        <OwnChart {...{ scene, calls, onActor }} actor={{ ...actor, machine }} />
      )}
    </section>
  );
}
