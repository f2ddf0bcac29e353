import { mapOf, nodesIn, reuseText, type Work } from "@troupe/view";
import { useApp } from "../context.ts";
import { Banner } from "../parts/states.tsx";
import type { Scene } from "../task/scene.ts";
import { Branches, WORK_TONES } from "./branches.tsx";
import { Card } from "./cards.tsx";

/** The whole run at the moment in view. */
export function RunMap({ scene }: { scene: Scene }) {
  const { t } = useApp();
  const top = mapOf(scene);
  const agents = nodesIn(top).filter((node) => node.type === "agent");
  const reports = agents.flatMap(({ task }) => task.workflow ?? []);
  const works = (Object.keys(WORK_TONES) as Work[])
    .map((work) => ({ work, count: agents.slice(1).filter((node) => node.work === work).length }))
    .filter(({ count }) => count > 0);
  return (
    <section className="chart-pane" aria-label={t.map.label}>
      <div className="pane-head map-head">
        <h2>{t.map.title}</h2>
        <span className="note">{t.map.agents(agents.filter(({ task }) => !task.workflow).length)}</span>
        <ul className="legend">
          {works.map(({ work, count }) => (
            <li key={work} data-tone={WORK_TONES[work]}>
              <b>{count}</b> {t.map.work[work]}
            </li>
          ))}
        </ul>
      </div>
      <div className="run-map" data-past={!scene.atHead}>
        <div className="top">
          <Card scene={scene} node={top} />
          <Branches scene={scene} parent={top} size={agents.length} />
        </div>
        {reports.map((report, index) => (
          <div key={index}>
            {report.pass > 1 && <p className="note">{reuseText(report, t.workflow)}</p>}
            {report.gone.length > 0 && (
              <Banner>
                {t.workflow.gone} {report.gone.map(({ label, files }) => `${label} (${files.join(", ")})`).join("; ")}
              </Banner>
            )}
          </div>
        ))}
      </div>
    </section>
  );
}
