import type { Decision, ReviewRequest } from "@troupe/protocol";
import { ACCEPT, DISCARD, type OpenReview, sendBack } from "@troupe/view";
import { useState } from "react";
import { path } from "../api.ts";
import { keepAsDraft } from "../compose/draft.ts";
import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { clickGuard } from "../parts/click-guard.ts";
import { Fold } from "../parts/fold.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { Patch } from "../parts/patch.tsx";
import { Pre } from "../parts/scrolling.tsx";
import { Banner } from "../parts/states.tsx";
import { Status } from "../parts/status.tsx";
import type { Scene } from "../task/scene.ts";
import { useSteering } from "../task/steering.ts";
import { useNotes } from "./comments.tsx";

/** The command that the work has passed, which opens to its output. */
export function Check({ check }: Pick<ReviewRequest, "check">) {
  const { t } = useApp();
  if (!check) return <p className="why">{t.review.unchecked}</p>;
  const summary = (
    <>
      <Status status="completed" label={t.review.passed} />
      <span className="subject code">{check.command}</span>
    </>
  );
  return (
    <Fold className="call" summary={summary}>
      <Pre>{check.output}</Pre>
    </Fold>
  );
}

/** A review as the journal has it, which is without the diff. */
export const ReviewRecord = ({ review }: { review: ReviewRequest }) => (
  <>
    <Markdown text={review.result} />
    <Check check={review.check} />
    <Pre>{review.files.join("\n")}</Pre>
  </>
);

export function ReviewCard({ scene, taskId, review }: OpenReview & { scene: Scene }) {
  const { t, readOnly, attempt } = useApp();
  const steering = useSteering(scene);
  const notes = useNotes(`${taskId} ${review.reviewId}`);
  /** Why a decision that is stored has had no effect yet. */
  const [delay, setDelay] = useState<string>();
  const back = sendBack(notes.message);
  const decide = (decision: Decision) =>
    attempt(async () => {
      setDelay((await steering.decide(taskId, review.reviewId, decision)).notResumed);
      if (decision !== back) keepAsDraft(scene.recording.rootId, notes.message);
      notes.clear();
    });
  return (
    <fieldset className="ask review" disabled={delay !== undefined} aria-label={`${t.doing.review}: ${taskId}`}>
      <header>
        <Status status="blocked" label={t.doing.review} />
        <a href={`#/tasks/${taskId}`}>{taskId}</a>
      </header>
      {readOnly ? (
        <ReviewRecord review={review} />
      ) : (
        <>
          <Markdown text={review.result} />
          <Check check={review.check} />
          <Patch route={path`tasks/${taskId}/diff`} annotate={notes.annotate} />
          <p className="why">{notes.count > 0 ? t.reviewing.comments(notes.count) : t.reviewing.hint}</p>
          <textarea
            aria-label={t.reviewing.reason}
            placeholder={t.reviewing.reason}
            value={notes.reason}
            onChange={({ target }) => notes.setReason(target.value)}
          />
          <footer>
            <Button ref={clickGuard} onClick={() => decide(DISCARD)}>
              {t.review.discard}
            </Button>
            <span className="spacer" />
            <Button ref={clickGuard} look={back && "primary"} disabled={!back} onClick={() => back && decide(back)}>
              {t.review.sendBack}
            </Button>
            <Button ref={clickGuard} look={back ? undefined : "primary"} onClick={() => decide(ACCEPT)}>
              {t.review.accept}
            </Button>
          </footer>
        </>
      )}
      {delay && <Banner>{t.ask.recorded(t.translate(delay))}</Banner>}
    </fieldset>
  );
}
