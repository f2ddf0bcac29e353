import { useApp } from "../context.ts";

const TONES = { succeeded: "done", failed: "failed", blocked: "person", running: "model" } as const;

export const REFRESH_MS = 1000;

type Counts = Record<"succeeded" | "failed" | "running" | "total", number> & { blocked?: number };

export function Progress({ counts }: { counts: Counts }) {
  const { t } = useApp();
  return (
    <span
      className="progress"
      role="progressbar"
      aria-label={t.batch.done}
      aria-valuenow={counts.succeeded + counts.failed}
      aria-valuemax={counts.total}
    >
      {(["succeeded", "failed", "blocked", "running"] as const).map((category) => (
        <span
          key={category}
          data-tone={TONES[category]}
          style={{ width: `${(100 * (counts[category] ?? 0)) / (counts.total || 1)}%` }}
        />
      ))}
    </span>
  );
}
