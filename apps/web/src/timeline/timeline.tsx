import { useVirtualizer } from "@tanstack/react-virtual";
import { parentIdOf, type Summary } from "@troupe/protocol";
import { criticalPath, flatten, plainLine } from "@troupe/view";
import { type CSSProperties, type KeyboardEvent, useEffect, useRef, useState } from "react";
import { chartIn } from "../chart/charts.ts";
import { useApp } from "../context.ts";
import { navigate, useNarrow, useRoute } from "../hooks.ts";
import { Icon } from "../parts/icon.tsx";
import type { Actor, Cursor, Scene } from "../task/scene.ts";
import { TaskCells } from "./cells.tsx";
import { Lane } from "./lane.tsx";
import { type Row, rowsOf } from "./rows.ts";
import { Transport } from "./transport.tsx";

/** As timeline.css sets them. */
const ROW_HEIGHT = { wide: 26, narrow: 60 };

interface Props {
  scene: Scene;
  present: Summary;
  /** The time, if the tree is running before our eyes. */
  now?: number;
  cursor?: Cursor;
  actor?: Actor;
  onCursor(cursor: Cursor | undefined): void;
  onActor(actor: Actor): void;
}

/** The tree of tasks, each with its lane. */
export function Timeline({ scene, present, now, cursor, actor, onCursor, onActor }: Props) {
  const { t, preferences } = useApp();
  const { recording } = scene;
  const [, routed = ""] = useRoute();
  const selected = recording.head.tasks.has(routed) ? routed : scene.task.id;
  const [collapsed, setCollapsed] = useState<ReadonlySet<string>>(new Set());
  const rows = rowsOf(recording, present, {
    collapsed,
    opened: actor && actor.machine !== "task" ? selected : undefined,
  });
  const then = new Map(flatten(scene.root).map((task) => [task.id, task]));
  const critical = new Set(present.children.length > 0 ? criticalPath(present) : []);
  const extent = Math.max(recording.lanes.clockAt(now ?? 0), 1);
  const time = cursor?.time ?? extent;

  const rowHeight = ROW_HEIGHT[useNarrow() ? "narrow" : "wide"];
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: rows.length,
    estimateSize: () => rowHeight,
    getScrollElement: () => scroller.current,
    overscan: 3,
  });
  // The list keeps sizes until it is told.
  useEffect(() => list.measure(), [rowHeight]);
  const index = rows.findIndex(({ task }) => task.id === selected);
  // Rows that come and go must not move the view.
  useEffect(() => list.scrollToIndex(Math.max(index, 0)), [selected]);

  const scrub = (to: number) => onCursor(to >= extent ? undefined : { seq: recording.lanes.seqAt(to), time: to });
  const select = (taskId: string | undefined) => taskId && navigate(`tasks/${taskId}`);
  const toggle = (taskId: string) =>
    setCollapsed(
      new Set(collapsed.has(taskId) ? [...collapsed].filter((id) => id !== taskId) : [...collapsed, taskId]),
    );

  function pressed(event: KeyboardEvent) {
    const tasks = rows.filter(({ machine }) => machine === "task").map(({ task }) => task);
    const at = tasks.findIndex(({ id }) => id === selected);
    const isOpen = tasks[at]?.children.length && !collapsed.has(selected);
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: tasks.length - 1 }[event.key];
    if (to !== undefined) select(tasks[to]?.id);
    else if (event.key === "ArrowLeft") isOpen ? toggle(selected) : select(parentIdOf(selected));
    else if (event.key === "ArrowRight" && collapsed.has(selected)) toggle(selected);
    else return;
    event.preventDefault();
  }

  function rowOf({ key, task, machine, depth, intervals }: Row, top: number) {
    const isTask = machine === "task";
    const expanded = isTask && task.children.length > 0 ? !collapsed.has(task.id) : undefined;
    return (
      // biome-ignore lint/a11y/useKeyWithClickEvents: the tree takes the keys
      <div
        key={key}
        id={isTask ? `row-${task.id}` : undefined}
        role="treeitem"
        tabIndex={-1}
        aria-level={depth + 1}
        aria-selected={isTask && task.id === selected}
        aria-expanded={expanded}
        className={`row ${isTask ? "" : "actor"} ${then.has(task.id) ? "" : "unborn"} ${isTask && critical.has(task.id) ? "critical" : ""}`}
        style={{ top, "--depth": depth } as CSSProperties}
        onClick={() => select(task.id)}
      >
        <span className="name" title={task.title}>
          <span className="twisty" onPointerDown={() => expanded !== undefined && toggle(task.id)}>
            {expanded !== undefined && <Icon name="right" />}
          </span>
          {isTask && depth > 0 && <span className="ordinal">{task.id.slice(present.id.length + 1)}</span>}
          <span className="subject">
            {isTask ? plainLine(task.title) : chartIn(preferences.language, machine)?.root.title}
          </span>
          {isTask && <span className="mode">{(then.get(task.id) ?? task).mode}</span>}
        </span>
        {isTask && <TaskCells scene={scene} task={then.get(task.id)} />}
        <Lane
          {...{ intervals, extent, time }}
          known={recording.head.seq}
          onScrub={(to, interval) => {
            scrub(to);
            if (interval && !isTask) onActor({ machine, callId: interval.move.callId });
          }}
        />
      </div>
    );
  }

  const style = { "--rows": rows.length } as CSSProperties;
  return (
    <section className="timeline" data-past={!scene.atHead} style={style} aria-label={t.timeline.title}>
      <Transport {...{ scene, time, extent, onCursor }} onScrub={scrub} />
      <div
        className="rows"
        ref={scroller}
        role="tree"
        tabIndex={0}
        aria-label={t.nav.tasks}
        aria-activedescendant={`row-${selected}`}
        onKeyDown={pressed}
      >
        <div style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ index, start }) => rows[index] && rowOf(rows[index], start))}
        </div>
      </div>
    </section>
  );
}
