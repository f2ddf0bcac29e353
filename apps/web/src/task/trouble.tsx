import { parentIdOf } from "@troupe/protocol";
import { doingOf, flatten, runTroubleOf, type Trouble, troubleOf } from "@troupe/view";
import { useApp, type Words } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { clickGuard } from "../parts/click-guard.ts";
import { usePanes } from "./panes.ts";
import type { Scene } from "./scene.ts";
import { useSteering } from "./steering.ts";

const WAITS_FOR_A_PERSON: Trouble["kind"][] = ["approval", "question", "review", "held", "budget", "slow"];

export const toneOfTrouble = ({ kind }: Trouble): string =>
  WAITS_FOR_A_PERSON.includes(kind) ? "person" : kind === "stopped" || kind === "retry" ? "queue" : "failed";

export const whyOf = ({ kind, keyVariable = "" }: Trouble, t: Words): string =>
  kind === "key" ? t.trouble.key(keyVariable) : t.trouble.why[kind];

/** The button for what to do about it. What changes a tree is offered only at present. */
export function NextStep({ scene, taskId, trouble }: { scene: Scene; taskId: string; trouble: Trouble }) {
  const { t, readOnly, attempt } = useApp();
  const { show } = usePanes();
  const steering = useSteering(scene);
  const { next } = trouble;
  if (next === "answer" || next === "chat" || next === "request" || next === "changes") {
    if (readOnly && next === "changes") return null;
    return <Button onClick={() => show(taskId, next === "answer" ? "chat" : next)}>{t.trouble.next[next]}</Button>;
  }
  if (readOnly || !scene.atHead || (next !== "retry" && scene.held)) return null;
  // A subtask that has ended reads no messages, and a root is opened again by one.
  const parent = scene.tree.tasks.get(parentIdOf(taskId) ?? "");
  const to = parent && !parent.ending ? parent.id : scene.tree.rootId;
  if (next === "retry" && scene.tree.tasks.get(to)?.workflow) return null;
  const ask = () => attempt(() => steering.say(to, t.trouble.retryMessage(taskId), []), t.trouble.told(to));
  return (
    <Button ref={clickGuard} onClick={next === "retry" ? ask : () => attempt(steering.resume)}>
      {t.trouble.next[next]}
    </Button>
  );
}

/** Ends the chat of a task that does not get on. Approvals, reviews and retries have their own entries there. */
export function TroubleCard({ scene }: { scene: Scene }) {
  const { t } = useApp();
  const { recording, task, seq, root } = scene;
  const summary = flatten(root).find(({ id }) => id === task.id);
  const doing = summary?.status === "running" ? doingOf(recording, task, seq) : undefined;
  const trouble = summary && troubleOf(scene, summary, doing, runTroubleOf(scene));
  if (!trouble || trouble.next === "answer" || trouble.kind === "retry") return null;
  const isSaid = task.ending || recording.transcriptAt(task.id, seq).entries.at(-1)?.type === "request.failed";
  const advice: Partial<Record<Trouble["kind"], string>> = t.trouble.advice;
  return (
    <div className="trouble" data-tone={toneOfTrouble(trouble)} role="status">
      <b>{whyOf(trouble, t)}</b>
      {trouble.detail && !isSaid && <p className="verbatim">{t.translate(trouble.detail)}</p>}
      {advice[trouble.kind] && <p>{advice[trouble.kind]}</p>}
      {trouble.next !== "chat" && <NextStep {...{ scene, trouble }} taskId={task.id} />}
    </div>
  );
}
