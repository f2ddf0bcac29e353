import { firstChars, parentIdOf } from "@troupe/protocol";
import { doingOf, type Interval, type Outline, subjectOf, verbOf } from "@troupe/view";
import { useApp } from "../context.ts";
import { Icon } from "../parts/icon.tsx";
import { Tabs } from "../parts/tabs.tsx";
import type { Actor, Scene } from "../task/scene.ts";
import { StepGraph } from "../workflow/step-graph.tsx";
import { UserChart } from "../workflow/user-chart.tsx";
import { causeOf, rowsTaken } from "./lit.ts";
import { drawingOf, Statechart } from "./statechart.tsx";

const MACHINES = ["task", "stream-parser", "tool-executor", "delivery"];
const WORKFLOW_MACHINES = ["workflow", "tool-executor", "delivery"];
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
  const { entries } = scene.recording.transcriptAt(scene.task.id, scene.recording.head.seq);
  const calls = new Map(entries.flatMap((entry) => (entry.type === "call" ? [[entry.call.id, entry.call]] : [])));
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

/** A workflow's own program takes the place of the task's chart: as its machine if it has one, else as its steps. */
function tabsOf(outline: Outline | undefined, steps: string) {
  const named = (ids: string[]) => ids.map((id) => ({ id, name: id }));
  if (!outline) return named(MACHINES);
  const { name, chart } = outline.source;
  return [{ id: "task", name }, ...(chart ? [{ id: "steps", name: steps }] : []), ...named(WORKFLOW_MACHINES)];
}

/** The way back from an agent to the workflow that started it. */
function WorkflowLink({ scene: { task, tree } }: { scene: Scene }) {
  const parent = tree.tasks.get(parentIdOf(task.id) ?? "");
  if (!parent?.workflow) return null;
  return (
    <a className="to-workflow" href={`#/tasks/${parent.id}`}>
      <Icon name="left" />
      <span className="subject">{parent.workflow.source.name}</span>
    </a>
  );
}

const toneOf = (activity: Interval["activity"] = "own") =>
  activity === "own" || activity === "children" ? "model" : activity;

function programTone({ recording, task, seq, root }: Scene): string {
  if (task.ending) return task.ending.status === "completed" ? "model" : "queue";
  if (root.status === "running") return toneOf(doingOf(recording, task, seq).activity);
  return root.status === "blocked" ? "person" : "queue";
}

export function ActorChart({ scene, actor, onActor }: { scene: Scene; actor: Actor; onActor(actor: Actor): void }) {
  const { t } = useApp();
  const { outline } = scene.recording.transcriptAt(scene.task.id, scene.seq);
  const tabs = tabsOf(outline, t.workflow.steps);
  const machine = tabs.some(({ id }) => id === actor.machine) ? actor.machine : "task";
  const head = (
    <>
      <WorkflowLink scene={scene} />
      <Tabs label={t.chart.actor} tabs={tabs} selected={machine} onSelect={(id) => onActor({ machine: id })} />
    </>
  );
  if (outline && !WORKFLOW_MACHINES.includes(machine)) {
    return (
      <section className="chart-pane" aria-label={t.task.tabs.chart}>
        <div className="pane-head">{head}</div>
        {outline.source.chart && machine === "task" ? (
          <UserChart key={scene.task.id} outline={outline} tone={programTone(scene)} />
        ) : (
          <StepGraph key={scene.task.id} {...{ scene, outline }} />
        )}
      </section>
    );
  }

  const intervals = scene.recording.intervalsAt(scene.task.id, scene.seq);
  const begun = [...new Set(intervals.flatMap(({ move }) => (move.machine === machine && move.callId) || []))];
  const life = lifeOf(intervals, { machine, callId: begun.find((id) => id === actor.callId) ?? begun.at(-1) });
  const drawing = drawingOf(machine);
  const [before, last] = [life.at(-2)?.move, life.at(-1)];
  const rows = drawing && before && last ? rowsTaken(drawing, before.state, last.move) : [];
  const tone = toneOf(last?.activity);
  return (
    <section className="chart-pane" aria-label={t.task.tabs.chart}>
      <div className="pane-head">
        {head}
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
