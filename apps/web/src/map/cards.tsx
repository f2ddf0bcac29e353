import { firstChars, type Usage } from "@troupe/protocol";
import { type AgentNode, type CallNode, type MapNode, titleOf } from "@troupe/view";
import { useEffect, useRef } from "react";
import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { costOf, Status, tokensOf } from "../parts/status.tsx";
import { usePanes } from "../task/panes.ts";
import type { Scene } from "../task/scene.ts";
import { NextStep, toneOfTrouble, whyOf } from "../task/trouble.tsx";
import { State } from "../timeline/cells.tsx";

const CALL_TONES = {
  running: "tool",
  blocked: "person",
  completed: "done",
  failed: "failed",
  interrupted: "queue",
  cancelled: "queue",
};

export function toneOf(node: MapNode): string {
  if (node.type === "call") return CALL_TONES[node.status];
  const { task, doing, trouble } = node;
  if (trouble && !trouble.shared) return toneOfTrouble(trouble);
  if (doing) return doing.activity === "own" ? "model" : doing.activity;
  return task.status === "completed" ? "done" : "queue";
}

/** Its cost, or its tokens if the model has no known price. */
export function Spent({ usage }: { usage: Usage | undefined }) {
  const { t } = useApp();
  if (!usage?.requests) return null;
  const tokens = t.workflow.tokens(tokensOf(usage));
  return (
    <span className="number" title={tokens}>
      {usage.costUsd === null ? tokens : costOf(usage)}
    </span>
  );
}

function Reused({ node }: { node: MapNode }) {
  const { t } = useApp();
  return node.step?.reused ? <span className="tag">{t.workflow.reused}</span> : null;
}

function AgentCard({ scene, node }: { scene: Scene; node: AgentNode }) {
  const { t } = useApp();
  const { zoom } = usePanes();
  const { task, step, trouble, behind, returns, work } = node;
  const title = titleOf(node);
  const selected = task.id === scene.task.id;
  const card = useRef<HTMLElement>(null);
  useEffect(() => {
    if (selected) card.current?.scrollIntoView({ block: "nearest" });
  }, [selected]);
  const open = () => zoom(task.id, { machine: "task" });
  const remarks = [behind && t.map.behind(behind), returns > Number(work === "sentBack") && t.map.returns(returns)];
  return (
    <article className="node" data-tone={toneOf(node)} ref={card} data-selected={selected} data-task={task.id}>
      <header>
        {task.id !== scene.root.id && <span className="ordinal">{task.id.slice(scene.root.id.length + 1)}</span>}
        <a className="subject" href={`#/tasks/${task.id}`} title={title} onDoubleClick={open}>
          {title}
        </a>
        <Reused node={node} />
        <Spent usage={step?.result?.usage ?? task.usage} />
        <Button look="quiet" icon="zoom" label={t.map.zoom(firstChars(title, 60))} onClick={open} />
      </header>
      <div className="now">
        <State scene={scene} task={task} />
        {trouble?.next === "answer" && <NextStep {...{ scene, trouble }} taskId={task.id} />}
      </div>
      {remarks.some(Boolean) && <small>{remarks.filter(Boolean).join(" · ")}</small>}
      {trouble && trouble.next !== "answer" && (
        <footer>
          <p>{whyOf(trouble, t)}</p>
          {!trouble.shared && <NextStep {...{ scene, trouble }} taskId={task.id} />}
        </footer>
      )}
    </article>
  );
}

function CallCard({ node }: { node: CallNode }) {
  const { t } = useApp();
  const { zoom } = usePanes();
  const { taskId, call, status, step } = node;
  const { code } = Object(step?.step.kind === "sh" && step.result?.value);
  const cancelled = step ? t.workflow.cancelled : t.outcome.denied;
  const verdict = status === "cancelled" ? cancelled : code ? t.workflow.exit(code) : undefined;
  const title = titleOf(node);
  return (
    <article className="node of-call" data-tone={toneOf(node)}>
      <button
        type="button"
        className="subject"
        title={title}
        onClick={() => zoom(taskId, { machine: "tool-executor", callId: call.id })}
      >
        {title}
      </button>
      <Reused node={node} />
      <Status status={status} label={status === "blocked" ? t.timeline.legend.person : verdict} />
    </article>
  );
}

export const Card = ({ scene, node }: { scene: Scene; node: MapNode }) =>
  node.type === "agent" ? <AgentCard {...{ scene, node }} /> : <CallCard node={node} />;
