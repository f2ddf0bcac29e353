import { openReviewOf } from "@troupe/protocol";
import { type Entry, fatesOfMessages, isOnRecord, isRepeatedBy, stretchesOf, takenBackIn } from "@troupe/view";
import { useState } from "react";
import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { Fold } from "../parts/fold.tsx";
import { scrolling } from "../parts/scrolling.tsx";
import { Banner } from "../parts/states.tsx";
import { ReviewCard } from "../review/card.tsx";
import { CompareHeld, CompareReviews } from "../review/siblings.tsx";
import { Rewind } from "../task/rewind.tsx";
import type { Scene } from "../task/scene.ts";
import { TroubleCard } from "../task/trouble.tsx";
import { AskCard } from "./ask.tsx";
import { Todos } from "./call.tsx";
import { DraftView, EntryView, MessageView } from "./entry.tsx";
import { Reply } from "./reply.tsx";

/** A long transcript shows its end, and more when asked. */
const PAGE = 40;

function Entries({ scene, warnings }: { scene: Scene; warnings: ReadonlySet<string> }) {
  const { t, readOnly } = useApp();
  const [most, setMost] = useState(PAGE);
  const { recording, task, seq, root, atHead } = scene;
  const { entries, drafts } = recording.transcriptAt(task.id, seq);
  const first = Math.max(entries.length - most, 0);
  const running = root.status === "running";
  const fates = fatesOfMessages(task);
  const isTakenBack = takenBackIn(task);
  function viewOf(entry: Entry, key: number) {
    if (entry.type === "message.queued") return <MessageView key={key} message={entry} fate={fates.get(entry.seq)} />;
    if (entry.type === "review.asked" && atHead && entry.reviewId === openReviewOf(task)?.reviewId) {
      return <ReviewCard key={key} scene={scene} taskId={task.id} review={entry} />;
    }
    if (
      entry.type !== "call" ||
      !entry.ask ||
      entry.decision ||
      entry.started ||
      entry.outcome ||
      isTakenBack(entry.seq)
    ) {
      return (
        !isRepeatedBy(entry, entries[key + 1]) && (
          <EntryView key={key} entry={entry} running={running && !isTakenBack(entry.seq)} />
        )
      );
    }
    return <AskCard key={key} scene={scene} taskId={task.id} call={entry.call} ask={entry.ask} open={atHead} />;
  }
  const shown = stretchesOf(entries, first, isTakenBack).flatMap(({ from, entries, takenBack }) => {
    const views = entries.map((entry, offset) => viewOf(entry, from + offset));
    if (!takenBack) return views;
    return (
      <Fold key={from} className="aside taken-back" name={t.chat.takenBack} subject={t.chat.takenBackHint}>
        <div className="entries">{views}</div>
      </Fold>
    );
  });
  const news = atHead ? [...warnings].filter((warning) => !isOnRecord(warning, entries, fates)) : [];
  // Drafts go on from the entries' keys, so a block keeps its place when it is stored.
  const arriving = drafts.map((draft, offset) => {
    const key = entries.length + offset;
    return <DraftView key={key} draft={draft} />;
  });
  return (
    <div ref={scrolling} className="scroll-end">
      <div className="entries" role="log" aria-live="off">
        {first > 0 && <Button onClick={() => setMost(most + 5 * PAGE)}>{t.chat.earlier(first)}</Button>}
        {shown}
        {arriving}
        {atHead && !readOnly && <CompareReviews scene={scene} parent={task} />}
        {atHead && !readOnly && <CompareHeld scene={scene} parent={task} />}
        {news.map((warning) => (
          <Banner key={warning}>{t.translate(warning)}</Banner>
        ))}
        <TroubleCard scene={scene} />
      </div>
    </div>
  );
}

function Plan({ todos }: { todos: Scene["task"]["todos"] }) {
  const { t } = useApp();
  const current =
    todos.find(({ status }) => status === "in_progress") ?? todos.find(({ status }) => status === "pending");
  const done = todos.filter(({ status }) => status === "completed").length;
  return (
    <Fold className="plan" name={t.chat.todos(done, todos.length)} subject={current?.text}>
      <Todos todos={todos} />
    </Fold>
  );
}

interface Props {
  scene: Scene;
  warnings: ReadonlySet<string>;
  /** It stays mounted, so that an unsent message outlasts a look at another tab. */
  hidden: boolean;
  onPresent(): void;
}

export function Chat({ scene, warnings, hidden, onPresent }: Props) {
  const { readOnly } = useApp();
  const { task, atHead } = scene;
  return (
    <div className="chat" hidden={hidden}>
      {!hidden && <Entries key={task.id} scene={scene} warnings={warnings} />}
      {task.todos.length > 0 && <Plan todos={task.todos} />}
      {!atHead && <Rewind scene={scene} onPresent={onPresent} />}
      <div hidden={!atHead}>{!readOnly && <Reply scene={scene} />}</div>
    </div>
  );
}
