import { taskOf } from "@troupe/protocol";
import { type Activity, doingOf, flatten } from "@troupe/view";
import { useApp } from "../context.ts";
import type { Scene } from "../task/scene.ts";

const ACTIVITIES = ["model", "tool", "queue", "person", "children"] as const;

/** What the colours mean, and how many tasks were at each at the moment in view: most of a large tree is out of sight. */
export function Legend({ scene: { recording, root, seq, tree } }: { scene: Scene }) {
  const { t } = useApp();
  const counts = new Map<Activity | undefined, number>();
  for (const { id, workflow } of flatten(root).filter(({ status }) => status === "running")) {
    const activity = workflow
      ? doingOf(recording, taskOf(tree, id), seq).activity
      : recording.intervalsAt(id, seq).findLast(({ move }) => move.machine === "task")?.activity;
    counts.set(activity, (counts.get(activity) ?? 0) + 1);
  }
  return (
    <ul className="legend">
      {ACTIVITIES.map((activity) => (
        <li key={activity} data-tone={activity}>
          {t.timeline.legend[activity]}
          {root.status === "running" && <b>{counts.get(activity) ?? 0}</b>}
        </li>
      ))}
      <li className="critical">{t.timeline.critical}</li>
    </ul>
  );
}
