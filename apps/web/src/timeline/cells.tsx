import { firstChars, type Summary, taskOf, type Usage } from "@troupe/protocol";
import { type Doing, doingOf, duration, isCommand, plainLine, subjectOf, verbOf } from "@troupe/view";
import { useApp, type Words } from "../context.ts";
import { Icon, type IconName } from "../parts/icon.tsx";
import { cachedOf, NONE, Status, tokensOf } from "../parts/status.tsx";
import type { Scene } from "../task/scene.ts";

const ICONS: Partial<Record<Doing["activity"], IconName>> = {
  person: "blocked",
  queue: "waiting",
  children: "waiting",
};

/** With as many decimals in every row, so that they line up. */
const columnCost = ({ costUsd }: Usage): string => (costUsd === null ? NONE : `$${costUsd.toFixed(3)}`);

function detailOf({ reason, call, children, failure }: Doing, t: Words): string | undefined {
  if (children) return t.subtasks(children);
  if (!call) return failure && t.translate(failure);
  if (reason === "question") return plainLine(subjectOf(call));
  return firstChars(`${isCommand(call) ? "" : verbOf(call.name)} ${subjectOf(call)}`.trim(), 200);
}

/** What a task was doing at the moment in view, or how it had ended. */
export function State({ scene, task }: { scene: Scene; task: Summary }) {
  const { t } = useApp();
  if (task.status !== "running") {
    const own = task.waiting.find(({ taskId }) => taskId === task.id);
    const wait = own ?? task.waiting[0];
    const detail =
      (task.error && t.translate(task.error)) ??
      (wait?.reason === "review" && !own ? t.doing.review : undefined) ??
      plainLine(wait?.reason === "approval" ? t.translate(wait.detail) : (wait?.detail ?? task.result ?? ""));
    return (
      <span className="doing" title={detail}>
        <Status
          status={task.held ? "held" : task.status}
          label={own && task.status === "blocked" ? t.doing[own.reason] : undefined}
        />
        <span className="subject">{detail}</span>
      </span>
    );
  }
  const doing = doingOf(scene.recording, taskOf(scene.tree, task.id), scene.seq);
  const detail = detailOf(doing, t);
  return (
    <span className="doing" title={detail}>
      <span className="status" data-tone={doing.activity === "own" ? "model" : doing.activity}>
        <Icon name={ICONS[doing.activity] ?? "running"} />
        <span>{t.doing[doing.reason]}</span>
      </span>
      <span className="subject">{detail}</span>
      <time>{duration(Math.max(scene.at - doing.since, 0))}</time>
    </span>
  );
}

/** How a task stood at the moment in view; nothing if it was yet to come. */
export function TaskCells({ scene, task }: { scene: Scene; task: Summary | undefined }) {
  return (
    <>
      {task ? <State scene={scene} task={task} /> : <span className="doing" />}
      <span className="number">{task && tokensOf(task.usage)}</span>
      <span className="number">{task && cachedOf(task.usage)}</span>
      <span className="number cost">{task && columnCost(task.usage)}</span>
    </>
  );
}
