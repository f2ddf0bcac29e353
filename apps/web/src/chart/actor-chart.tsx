import { type Call, callsOf, firstChars } from "@troupe/protocol";
import { type Interval, subjectOf, verbOf } from "@troupe/view";
import { useApp } from "../context.ts";
import { Tabs } from "../parts/tabs.tsx";
import type { Actor, Scene } from "../task/scene.ts";
import { causeOf, rowsTaken } from "./lit.ts";
import { drawingOf, Statechart } from "./statechart.tsx";

const MACHINES = ["task", "stream-parser", "tool-executor", "delivery"];
const MOST_CALLS = 50;

/** The intervals of one actor. A task has many parsers and deliveries in turn, and each starts with `xstate.init`. */
function lifeOf(intervals: readonly Interval[], { machine, callId }: Actor): Interval[] {
  const own = intervals.filter(({ move }) => move.machine === machine && move.callId === callId);
  const start =
    machine === "stream-parser" || machine === "delivery"
      ? own.findLastIndex(({ move }) => move.event === "xstate.init")
      : 0;
  return own.slice(Math.max(start, 0));
}

function CallPicker(props: { scene: Scene; begun: string[]; actor: Actor; onActor(actor: Actor): void }) {
  const { t } = useApp();
  const { scene, begun, actor, onActor } = props;
  const replies = scene.recording.eventsOf(scene.task.id).filter((event) => event.type === "reply.received");
  const calls = new Map<string, Call>(replies.flatMap(({ blocks }) => callsOf(blocks).map((call) => [call.id, call])));
  const offered = begun.filter((id, index) => index >= begun.length - MOST_CALLS || id === actor.callId);
  return (
    <select
      aria-label={t.chart.call}
      value={actor.callId ?? ""}
      onChange={({ target }) => onActor({ machine: actor.machine, callId: target.value || undefined })}
    >
      <option value="">{t.chart.latestCall}</option>
      {offered.map((id) => {
        const call = calls.get(id);
        return (
          <option key={id} value={id}>
            {call ? firstChars(`${verbOf(call.name)} ${subjectOf(call)}`, 60) : id}
          </option>
        );
      })}
    </select>
  );
}

export function ActorChart({ scene, actor, onActor }: { scene: Scene; actor: Actor; onActor(actor: Actor): void }) {
  const { t } = useApp();
  const { machine } = actor;
  const intervals = scene.recording.intervalsAt(scene.task.id, scene.seq);
  const begun = [...new Set(intervals.flatMap(({ move }) => (move.machine === machine && move.callId) || []))];
  const life = lifeOf(intervals, { machine, callId: begun.find((id) => id === actor.callId) ?? begun.at(-1) });
  const drawing = drawingOf(machine);
  const [before, last] = [life.at(-2)?.move, life.at(-1)];
  const rows = drawing && before && last ? rowsTaken(drawing, before.state, last.move) : [];
  const tone = !last || last.activity === "own" || last.activity === "children" ? "model" : last.activity;
  return (
    <section className="chart-pane" aria-label={t.task.tabs.chart}>
      <div className="pane-head">
        <Tabs
          label={t.chart.actor}
          tabs={MACHINES.map((id) => ({ id, name: id }))}
          selected={machine}
          onSelect={(id) => onActor({ machine: id })}
        />
        {begun.length > 0 && <CallPicker {...{ scene, begun, actor, onActor }} />}
        <p className="last-move wide" data-tone={tone}>
          {before && <span>{before.state}</span>}
          {before && <i>{causeOf(rows)} →</i>}
          {last ? <b>{last.move.state}</b> : t.chart.notStarted}
        </p>
      </div>
      {drawing && <Statechart key={machine} drawing={drawing} steps={life.map(({ move }) => move)} tone={tone} />}
    </section>
  );
}
