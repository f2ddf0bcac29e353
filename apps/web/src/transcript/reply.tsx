import { type Image, parentIdOf } from "@troupe/protocol";
import { waitsOf } from "@troupe/view";
import { useContext, useEffect } from "react";
import { Allow } from "../compose/choices.tsx";
import { Composer } from "../compose/composer.tsx";
import { useDraft, useText } from "../compose/draft.ts";
import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { clickGuard } from "../parts/click-guard.ts";
import { Banner } from "../parts/states.tsx";
import { AllowContext } from "../task/allow.ts";
import type { Scene } from "../task/scene.ts";
import { useSteering } from "../task/steering.ts";

/** The box for a message. A draft stays with the task that it was begun for, until its writer names another. */
export function Reply({ scene }: { scene: Scene }) {
  const { t, attempt } = useApp();
  const steering = useSteering(scene);
  const allow = useContext(AllowContext);
  const { task, held } = scene;
  const { rootId, head } = scene.recording;
  // A subtask that has ended can be continued only by its parent.
  const isClosed = (id: string) => id !== rootId && head.tasks.get(id)?.ending !== undefined;
  const inView = isClosed(task.id) ? rootId : task.id;
  const draft = useDraft(rootId);
  const [begunFor, setTo] = useText(`addressee ${rootId}`);
  const to = (draft.exists && begunFor) || inView;
  useEffect(() => {
    if (begunFor !== to) setTo(to);
  });
  // The journal shows a cancellation only once a run has read it from the inbox.
  const [cancelSent, setCancelSent] = useText(`cancel ${task.id} ${task.delegatedAt}`);
  const isCancelled = task.cancelled || cancelSent !== "";
  const isOpenSubtask = parentIdOf(task.id) !== undefined && !task.ending;

  const questions = waitsOf(head).filter(({ ask }) => ask.reason === "question");
  const question = questions.find(({ taskId }) => taskId === to);
  const otherAsker = question ? undefined : questions.find(({ taskId }) => !head.tasks.get(taskId)?.workflow)?.taskId;
  async function send(text: string, images: Image[]) {
    // A run takes a message as a message. A tree that is resumed with one takes it as the answer by itself.
    if (!question || !held || images.length > 0) await steering.say(to, text, images);
    if (question && held) await steering.decide(to, question.call.id, { type: "answer", text });
  }

  if (head.tasks.get(to)?.workflow && !draft.exists) {
    return (
      <div className="no-reply">
        <p className="note">{t.chat.noMessages}</p>
        <Allow {...allow} />
      </div>
    );
  }
  return (
    <>
      {isOpenSubtask && isCancelled && !held && <Banner>{t.chat.cancelWaits(task.id)}</Banner>}
      {to !== inView && (
        <Banner>
          {isClosed(to) ? t.chat.addresseeEnded(to) : t.chat.addressee(to)}
          <Button onClick={() => setTo(inView)}>{t.chat.readdress(inView)}</Button>
        </Banner>
      )}
      {draft.exists && otherAsker && to === inView && (
        <Banner>
          {t.chat.otherAsks(otherAsker)}
          <Button onClick={() => setTo(otherAsker)}>{t.chat.readdress(otherAsker)}</Button>
        </Banner>
      )}
      <div className="reply">
        <Composer
          label={question ? t.chat.answer(to) : t.chat.message(to)}
          action={t.chat.send}
          rootId={rootId}
          onSubmit={send}
        >
          <Allow {...allow} />
        </Composer>
        {isOpenSubtask && !isCancelled && (
          <Button
            key={task.id}
            ref={clickGuard}
            icon="stop"
            label={t.chat.cancel(task.id)}
            onClick={() => attempt(() => steering.cancel(task.id).then(() => setCancelSent("sent")))}
          />
        )}
      </div>
    </>
  );
}
