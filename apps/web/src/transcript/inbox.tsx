import { callOf, openReviewOf, type Summary, taskOf } from "@troupe/protocol";
import { plainLine } from "@troupe/view";
import { Fragment } from "react";
import { useApp } from "../context.ts";
import { Empty } from "../parts/states.tsx";
import { ReviewCard } from "../review/card.tsx";
import { CompareHeld, CompareReviews } from "../review/siblings.tsx";
import type { Scene } from "../task/scene.ts";
import { AskCard } from "./ask.tsx";

/** All that waits for a person in the whole tree, at present. */
export function Inbox({ scene, waiting }: { scene: Scene; waiting: Summary["waiting"] }) {
  const { t, readOnly } = useApp();
  const { head } = scene.recording;
  const parents = readOnly ? [] : [...head.tasks.values()].filter(({ childIds }) => childIds.length > 1);
  return (
    <div className="sheet inbox">
      {parents.map((parent) => (
        <Fragment key={parent.id}>
          <CompareReviews scene={scene} parent={parent} />
          <CompareHeld scene={scene} parent={parent} />
        </Fragment>
      ))}
      {waiting.length === 0 && (
        <Empty title={t.ask.none}>
          <p>{t.ask.noneHint}</p>
        </Empty>
      )}
      {waiting.map(({ taskId, callId }) => {
        const task = taskOf(head, taskId);
        const { call, ask } = callOf(task, callId) ?? {};
        const review = openReviewOf(task);
        return (
          <div key={`${taskId} ${callId}`}>
            <p className="subject">{plainLine(task.title)}</p>
            {call && ask && <AskCard {...{ scene, taskId, call, ask }} open />}
            {review?.reviewId === callId && <ReviewCard {...{ scene, taskId, review }} />}
          </div>
        );
      })}
    </div>
  );
}
