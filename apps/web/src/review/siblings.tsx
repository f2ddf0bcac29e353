// The children of one task that may be tries at one job: those that wait for review, and those that it holds.
import { awaitsPerson, isHeld, openReviewOf, type TaskState, taskOf } from "@troupe/protocol";
import { ACCEPT, DISCARD, plainLine } from "@troupe/view";
import { useState } from "react";
import { path } from "../api.ts";
import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { Status } from "../parts/status.tsx";
import type { Scene } from "../task/scene.ts";
import { useSteering } from "../task/steering.ts";
import { Check } from "./card.tsx";
import { Compare, idsOf } from "./compare.tsx";

interface Props {
  scene: Scene;
  parent: TaskState;
}

const childrenOf = ({ scene, parent }: Props) => parent.childIds.map((id) => taskOf(scene.recording.head, id));
const candidateOf = ({ id }: TaskState) => ({ id, patch: path`tasks/${id}/diff`, pickable: true });

export function CompareReviews(props: Props) {
  const { t } = useApp();
  const steering = useSteering(props.scene);
  const [open, setOpen] = useState(false);
  const candidates = childrenOf(props).flatMap((child) => {
    const review = openReviewOf(child);
    if (!review) return [];
    const facts = (
      <>
        <p className="note">{plainLine(child.title)}</p>
        <Check check={review.check} />
      </>
    );
    return { ...candidateOf(child), ...review, facts };
  });
  return (
    <>
      {candidates.length > 1 && <Button onClick={() => setOpen(true)}>{t.compare.open(idsOf(candidates))}</Button>}
      {open && (
        <Compare
          candidates={candidates}
          effect={({ id }, others) => t.compare.acceptsAndDiscards(id, idsOf(others))}
          onPick={async (picked, others) => {
            // First, so that nothing is discarded if the pick comes too late.
            await steering.decide(picked.id, picked.reviewId, ACCEPT);
            for (const { id, reviewId } of others) await steering.decide(id, reviewId, DISCARD);
          }}
          onClose={() => setOpen(false)}
        />
      )}
    </>
  );
}

/** Held work is its parent's to decide on, so a pick is a message to the parent, or the answer to its question. */
export function CompareHeld(props: Props) {
  const { t } = useApp();
  const { scene, parent } = props;
  const steering = useSteering(scene);
  const [open, setOpen] = useState(false);
  const candidates = childrenOf(props)
    .filter(isHeld)
    .map((child) => {
      const { last } = child.checks;
      const facts = (
        <>
          <p className="note">{plainLine(child.title)}</p>
          {last && (
            <Status
              {...(last.exit === 0
                ? { status: "completed", label: t.review.passed }
                : { status: "failed", label: t.batch.failedVerify })}
            />
          )}
        </>
      );
      return { ...candidateOf(child), result: child.ending?.result ?? "", facts };
    });
  function tell(text: string) {
    const question = parent.reply?.calls.filter(awaitsPerson).find(({ ask }) => ask.reason === "question");
    return question
      ? steering.decide(parent.id, question.call.id, { type: "answer", text })
      : steering.say(parent.id, text, []);
  }
  return (
    <>
      {candidates.length > 1 && (
        <Button title={t.compare.held(parent.id)} onClick={() => setOpen(true)}>
          {t.compare.open(idsOf(candidates))}
        </Button>
      )}
      {open && (
        <Compare
          candidates={candidates}
          effect={({ id }, others) => t.compare.tellsParent(parent.id, id, idsOf(others))}
          onPick={({ id }, others) =>
            tell(`I pick ${id}. With review_task, accept its work and discard that of ${idsOf(others)}.`)
          }
          confirmation={t.compare.told(parent.id)}
          onClose={() => setOpen(false)}
        />
      )}
    </>
  );
}
