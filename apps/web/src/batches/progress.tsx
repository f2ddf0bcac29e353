const TONES = { succeeded: "done", failed: "failed", running: "model" } as const;
export type RowCategory = keyof typeof TONES | "waiting";

export const REFRESH_MS = 1000;

export const Progress = ({ counts }: { counts: Record<keyof typeof TONES | "total", number> }) => (
  <span
    className="progress"
    role="progressbar"
    aria-valuenow={counts.succeeded + counts.failed}
    aria-valuemax={counts.total}
  >
    {(["succeeded", "failed", "running"] as const).map((category) => (
      <span
        key={category}
        data-tone={TONES[category]}
        style={{ width: `${(100 * counts[category]) / (counts.total || 1)}%` }}
      />
    ))}
  </span>
);
