import { duration } from "@troupe/view";
import { type KeyboardEvent, useEffect, useEffectEvent, useState } from "react";
import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import type { Cursor, Scene } from "../task/scene.ts";
import { Legend } from "./legend.tsx";

/** However long the run, its replay takes no longer than this. */
const LONGEST_REPLAY_MS = 60_000;
const TICK_STEPS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 86_400];
const MOST_TICKS = 7;

interface Props {
  scene: Scene;
  time: number;
  extent: number;
  onCursor(cursor: Cursor | undefined): void;
  onScrub(time: number): void;
}

function ticksOf(extent: number): { at: number; label: string }[] {
  const step = TICK_STEPS_S.find((seconds) => seconds * 1000 * MOST_TICKS >= extent) ?? extent / 1000;
  return Array.from({ length: Math.ceil((extent * 0.95) / 1000 / step) }, (_, index) => ({
    at: index * step * 1000,
    label: duration(index * step * 1000).replace(/\.0| 0[sm]/, ""),
  }));
}

/** The controls of time, and the heads of the columns below them. */
export function Transport({ scene, time, extent, onCursor, onScrub }: Props) {
  const { t, readOnly } = useApp();
  const { recording, seq, task, atHead } = scene;
  const [playing, setPlaying] = useState(false);

  const advance = useEffectEvent((ms: number) => {
    const next = time + ms * Math.max(extent / LONGEST_REPLAY_MS, 1);
    if (next >= extent) setPlaying(false);
    onScrub(next);
  });
  useEffect(() => {
    if (!playing) return;
    let last = performance.now();
    let frame = requestAnimationFrame(function tick() {
      const now = performance.now();
      advance(now - last);
      last = now;
      frame = requestAnimationFrame(tick);
    });
    return () => cancelAnimationFrame(frame);
  }, [playing]);

  function play() {
    if (!playing && atHead) onScrub(0);
    setPlaying(!playing);
  }

  /** To the selected task's next or previous change of state. */
  function step(direction: number) {
    const own = (recording.lanes.intervals.get(task.id) ?? []).map(({ move }) => move);
    const noted = recording.eventsOf(task.id).filter(({ type }) => type === "workflow.noted");
    const moves = [...own, ...noted].map(({ seq }) => seq).sort((a, b) => a - b);
    const to = direction > 0 ? moves.find((other) => other > seq) : (moves.findLast((other) => other < seq) ?? seq);
    setPlaying(false);
    onCursor(to === undefined ? undefined : { seq: to, time: recording.lanes.clock[to] ?? 0 });
  }

  function pressed(event: KeyboardEvent) {
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (direction) step(direction);
    else if (event.key === " ") play();
    else return;
    event.preventDefault();
  }

  const isLive = scene.held && !readOnly;
  return (
    <>
      <div className="transport">
        <Button look="quiet" icon="back" label={t.timeline.back} onClick={() => step(-1)} />
        <Button
          look="quiet"
          icon={playing ? "pause" : "play"}
          label={playing ? t.timeline.pause : t.timeline.play}
          onClick={play}
        />
        <Button look="quiet" icon="forward" label={t.timeline.forward} disabled={atHead} onClick={() => step(1)} />
        <span className="clock">
          <b>{duration(time)}</b>
          <span className="wide">{t.timeline.event(seq, recording.head.seq)}</span>
        </span>
        {(isLive || !atHead) && (
          <Button className={atHead ? "live" : ""} look={atHead ? "quiet" : undefined} onClick={() => onScrub(extent)}>
            {isLive ? t.timeline.live : t.timeline.end}
          </Button>
        )}
        <Legend scene={scene} />
      </div>
      <div className="row heads">
        <span>{t.timeline.task}</span>
        <span>{t.timeline.state}</span>
        <span className="number">{t.figures.tokens}</span>
        <span className="number">{t.figures.cached}</span>
        <span className="number">{t.figures.cost}</span>
        <div className="axis">
          {ticksOf(extent).map(({ at, label }) => (
            <span key={at} style={{ left: `${(100 * at) / extent}%` }}>
              {label}
            </span>
          ))}
          <input
            type="range"
            aria-label={t.timeline.scrub}
            aria-valuetext={`${duration(time)}, ${t.timeline.event(seq, recording.head.seq)}`}
            max={extent}
            value={time}
            onChange={({ target }) => onScrub(target.valueAsNumber)}
            onKeyDown={pressed}
          />
        </div>
      </div>
    </>
  );
}
