import { addUsage, awaitsPerson, callOf, NO_USAGE, type Summary, startsAgent, type Usage } from "@troupe/protocol";
import {
  flatten,
  isUnderWay,
  type Outline,
  type Phase,
  phasesToCome,
  progressText,
  reuseText,
  type StepView,
  stagesOf,
  statusOfStep,
} from "@troupe/view";
import { useState } from "react";
import { Progress } from "../batches/progress.tsx";
import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { Banner, Empty } from "../parts/states.tsx";
import { costOf, Status, tokensOf } from "../parts/status.tsx";
import type { Scene } from "../task/scene.ts";

/** A wide fan-out shows this many steps, and more when asked. */
const PAGE = 12;

/** The workflow at the moment in view, and the summaries of it and its agents by id. */
interface Moment {
  scene: Scene;
  tasks: ReadonlyMap<string, Summary>;
}

const usageOf = ({ step, result, childId = "" }: StepView, { tasks }: Moment): Usage | undefined =>
  startsAgent(step) ? (result?.usage ?? tasks.get(childId)?.usage) : undefined;

function statusOf(view: StepView, { scene, tasks }: Moment) {
  if (view.result) return statusOfStep(view);
  const call = callOf(scene.task, view.callId);
  if ((call && awaitsPerson(call)) || tasks.get(view.childId ?? "")?.waiting.length) return "blocked";
  return scene.root.status === "running" ? "running" : "interrupted";
}

function Spent({ usage }: { usage: Usage | undefined }) {
  const { t } = useApp();
  if (!usage?.requests) return null;
  const tokens = t.workflow.tokens(tokensOf(usage));
  return (
    <span className="number" title={tokens}>
      {usage.costUsd === null ? tokens : costOf(usage)}
    </span>
  );
}

function StepCard({ view, moment }: { view: StepView; moment: Moment }) {
  const { t } = useApp();
  const { step, label, childId, reused, result } = view;
  const status = statusOf(view, moment);
  const { code } = Object(step.kind === "sh" && result?.value);
  const verdict = status === "cancelled" ? t.workflow.cancelled : code ? t.workflow.exit(code) : undefined;
  const Card = childId === undefined ? "div" : "a";
  return (
    <Card
      className="step"
      href={childId && `#/tasks/${childId}`}
      title={label}
      data-status={status}
      data-reused={reused}
    >
      <b className="subject">{label}</b>
      {result && <span className="origin">{reused ? t.workflow.reused : t.workflow.ran}</span>}
      <Status status={status} label={verdict} />
      <Spent usage={usageOf(view, moment)} />
    </Card>
  );
}

function PhaseBox({ phase, moment }: { phase: Phase; moment: Moment }) {
  const { t } = useApp();
  const [most, setMost] = useState(PAGE);
  const { title = t.workflow.steps, steps, ended, failed } = phase;
  // What is under way or has gone wrong is not to be hidden behind what went well.
  const isCalm = (step: StepView) => Number(statusOfStep(step) === "completed");
  const shown = new Set(steps.toSorted((a, b) => isCalm(a) - isCalm(b)).slice(0, most));
  const stages = stagesOf(phase).map((stage) => stage.filter((step) => shown.has(step)));
  const usages = steps.flatMap((step) => (step.reused ? [] : (usageOf(step, moment) ?? [])));
  const counts = { total: steps.length, succeeded: ended - failed, failed, running: 0 };
  return (
    <li className="phase" aria-label={title} data-active={isUnderWay(phase)}>
      <header>
        <h3 className="subject">{title}</h3>
        <Spent usage={usages.reduce((sum, usage) => addUsage(sum, usage), NO_USAGE)} />
      </header>
      {steps.length > 0 && <Progress counts={counts} />}
      {steps.length > 0 && <small>{progressText(phase, t.workflow)}</small>}
      {stages.map(
        (stage) =>
          stage[0] && (
            <div className="stage" key={stage[0].callId}>
              {stage.map((view) => (
                <StepCard key={view.callId} {...{ view, moment }} />
              ))}
            </div>
          ),
      )}
      {steps.length > most && (
        <Button look="quiet" onClick={() => setMost(most + 10 * PAGE)}>
          {t.showMore(Math.min(steps.length - most, 10 * PAGE))}
        </Button>
      )}
    </li>
  );
}

/** Phases follow each other from left to right. In a phase, an arrow leads to the steps that waited for those above. */
export function StepGraph({ scene, outline }: { scene: Scene; outline: Outline }) {
  const { t } = useApp();
  const moment = { scene, tasks: new Map(flatten(scene.root).map((task) => [task.id, task])) };
  const report = moment.tasks.get(scene.task.id)?.workflow;
  const toCome = phasesToCome(outline);
  if (outline.phases.length + toCome.length === 0) return <Empty title={t.workflow.none} />;
  return (
    <div className="step-graph">
      <ol aria-label={t.workflow.steps}>
        {outline.phases.map((phase, index) => (
          <PhaseBox key={index} {...{ phase, moment }} />
        ))}
        {toCome.map((title) => (
          <li className="phase to-come" key={title} aria-label={title}>
            <h3 className="subject">{title}</h3>
          </li>
        ))}
      </ol>
      {report && report.pass > 1 && <p className="note">{reuseText(report, t.workflow)}</p>}
      {report && report.gone.length > 0 && (
        <Banner>
          {t.workflow.gone} {report.gone.map(({ label, files }) => `${label} (${files.join(", ")})`).join("; ")}
        </Banner>
      )}
    </div>
  );
}
